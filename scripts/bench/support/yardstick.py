"""A yardstick's spec, for the tools that do not read specs."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from harness import PLANS, Json


def spec_path(kernel: str) -> Path:
    return PLANS / f"{kernel}.toml"


def config_text(dims: Json) -> str:
    return " ".join(f"{name}={dims[name]}" for name in sorted(dims))


@dataclass(frozen=True)
class Yardstick:
    source: Path
    n: int
    dims: dict[str, list[int]]
    constraints: list[str]

    @staticmethod
    def read(kernel: str) -> "Yardstick":
        spec = tomllib.loads(spec_path(kernel).read_text())
        source = spec_path(kernel).parent / spec["kernel"]["source"]
        return Yardstick(source, spec["problem"]["n"], spec["space"]["dims"], spec["space"]["constraints"])
