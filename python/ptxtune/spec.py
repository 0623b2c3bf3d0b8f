"""Writes a spec and its data into a temporary folder, and tunes it. The plan that results needs neither."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxtune import programs
from ptxtune.errors import InputError
from ptxtune.references import Reference
from ptxtune.results import Results
from ptxtune.scratch import Scratch, scratch


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else _toml(name)


def _members(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(name)} = {_toml(value)}" for name, value in table.items() if value is not None]


def _toml(value: Any) -> str:
    if isinstance(value, np.generic | np.ndarray):
        return _toml(value.tolist())
    if isinstance(value, os.PathLike):
        return _toml(os.path.abspath(value))
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, int | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_members(value))} }}"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_toml, value))}]"
    raise InputError(f"{value!r} cannot stand in a spec; give a number, a string, or a list or dict of those")


class Workspace:
    def __init__(self, room: Scratch) -> None:
        self.folder = room.folder
        self._room = room
        self._stored = 0

    def store(self, elements: NDArray[Any]) -> str:
        self._stored += 1
        path = self.folder / f"{self._stored}.npy"
        np.save(path, elements.reshape(-1))
        path.chmod(0o600)  # What is made of it gets no more readers.
        return str(path)

    def tune(
        self,
        tables: Mapping[str, Mapping[str, Any]],
        output: Path,
        flags: Mapping[str, Any],
        display: programs.Display,
        descriptors: Sequence[int] = (),
        reference: Reference | None = None,
    ) -> Results:
        """A member or a flag that is None is left out. A flag whose value is a list is repeated."""
        lines = [line for name, table in tables.items() for line in (f"[{name}]", *_members(table))]
        spec = self.folder / "spec.toml"
        spec.write_text("\n".join(lines) + "\n", encoding="utf-8")
        arguments: list[object] = ["tune", spec, "-o", output, "--caller", os.getpid()]
        for flag, given in flags.items():
            arguments += [
                f"--{flag}={one}" for one in (given if isinstance(given, list) else [given]) if one is not None
            ]

        def quoted(place: re.Match[str]) -> str:
            return f"in `{lines[int(place[1]) - 1][:200]}`: " if place[1] else ""

        try:
            programs.run(arguments, self._room, display, descriptors, reference)
        except InputError as error:
            # The spec will be gone when the message is read.
            raise InputError(re.sub(rf"{re.escape(str(spec))}(?::(\d+):\d+)?: ", quoted, str(error))) from None
        return Results(output)


@contextlib.contextmanager
def workspace() -> Iterator[Workspace]:
    with scratch() as room:
        yield Workspace(room)
