"""One build's programs, and the surroundings in which they run."""

import argparse
import gzip
import itertools
import json
import os
import tempfile
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.process import BenchmarkError, Run, run_measured
from harness.verdicts import Json, Verdicts

ROOT = Path(__file__).resolve().parents[3]
PLANS = ROOT / "plans"
CACHES = ("XDG_CACHE_HOME", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "TRITON_CACHE_DIR")

Variables = Mapping[str, str]


@dataclass
class Bench:
    """A command finds every cache cold, unless its `variables` include `warm` or `caches_in()`."""

    options: argparse.Namespace
    build: Path
    scratch: Path
    kept: Path | None
    shared: Json
    """Measurements that serve both builds."""
    cards: set[str] = field(default_factory=set)
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @staticmethod
    def caches_in(folder: Path) -> dict[str, str]:
        return {name: str(folder / name) for name in CACHES} | {"CUDA_CACHE_DISABLE": "0"}

    @property
    def warm(self) -> dict[str, str]:
        """Caches that last as long as the benchmark, for commands whose own time is not what it measures."""
        return self.caches_in(self.scratch / "caches")

    @property
    def fake_driver(self) -> dict[str, str]:
        folder = self.options.build.resolve() / "tests/fake"
        if not (folder / "libcuda.so.1").exists():
            raise BenchmarkError(f"{folder} holds no fake driver; build the target fake_driver")
        return {"LD_LIBRARY_PATH": str(folder)}

    def environment(self, variables: Variables) -> dict[str, str]:
        return {**os.environ, **(self.fake_driver if self.options.fake else {}), **variables}

    def program(self, name: str) -> Path:
        path = self.build.resolve() / name
        if not path.is_file():
            raise BenchmarkError(f"{self.build} holds no {name}; build it, or name the folder that holds it")
        return path

    def command(self, *words: object, variables: Variables | None = None, allowed: Container[int] = (0,)) -> Run:
        with tempfile.TemporaryDirectory(dir=self.scratch) as caches:
            cold = self.caches_in(Path(caches)) | {"CUDA_CACHE_DISABLE": "1"}
            return run_measured([str(word) for word in words], self.environment({**cold, **(variables or {})}), allowed)

    def ptxtune(self, *words: object, variables: Variables | None = None, allowed: Container[int] = (0,)) -> Run:
        return self.command(self.program("ptxtune"), *words, variables=variables, allowed=allowed)

    def tune(
        self, *words: object, keep_as: str = "", variables: Variables | None = None, allowed: Container[int] = (0,)
    ) -> tuple[Run, Verdicts]:
        """Tunes one problem, into a new folder."""
        output = self.folder()
        run = self.ptxtune("tune", *words, "-o", output, variables=variables, allowed=allowed)
        if not (output / "verdicts.json").exists():
            raise BenchmarkError(f"the tune wrote no verdicts:\n{run.errors[-3000:]}")
        if "--replay" in words:  # Nothing was measured, and the card is the recording's.
            return run, Verdicts.read(output / "verdicts.json")
        return run, self.verdicts(output / "verdicts.json", keep_as)

    def run_plan(
        self,
        plan: Path,
        *flags: object,
        keep_as: str = "",
        variables: Variables | None = None,
        allowed: Container[int] = (0,),
    ) -> tuple[Run, Verdicts]:
        """Runs the plan in that folder, and writes the verdicts beside it."""
        words = (self.program("ptxtune-runner"), plan / "plan.json", "-o", plan / "verdicts.json", *flags)
        run = self.command(*words, variables=variables, allowed=allowed)
        return run, self.verdicts(plan / "verdicts.json", keep_as)

    def verdicts(self, path: Path, keep_as: str = "") -> Verdicts:
        """Reads verdicts that were measured here, notes their card, and keeps them under that name or a number."""
        verdicts = Verdicts.read(path)
        self.cards.add(verdicts.card)
        if self.kept:
            self.kept.mkdir(parents=True, exist_ok=True)
            (self.kept / f"{keep_as or next(self.numbers)}.json.gz").write_bytes(gzip.compress(path.read_bytes()))
        return verdicts

    def sweep(self, folder: Path) -> list[tuple[Json, Verdicts]]:
        """Each problem's entry in sweep.json, with its verdicts."""
        problems = json.loads((folder / "sweep.json").read_text())["problems"]
        return [(problem, self.verdicts(folder / problem["verdicts"])) for problem in problems]
