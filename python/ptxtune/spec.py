"""Writes a spec and its data into a temporary folder, and tunes it. The plan that results needs neither."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from numpy.typing import NDArray

from ptxtune.errors import InputError
from ptxtune.results import Results
from ptxtune.server import Answerers, Display, Server


def _plain(value: Any) -> Any:
    """In the types that TOML has."""
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if isinstance(value, bool | float | str):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Mapping):
        return {name: _plain(member) for name, member in value.items() if member is not None}
    if isinstance(value, Sequence):
        return [_plain(element) for element in value]
    raise InputError(f"{value!r} cannot stand in a spec; give a number, a string, or a list or dict of those")


def _statement_at(text: str, line: int) -> str:
    """The key and value that a line belongs to, on one line. Only the lines of a list start with a blank or `]`."""
    for statement in re.split(r"\n(?![ \]])", text):
        line -= statement.count("\n") + 1
        if line <= 0:
            break
    return re.sub(r"\n *", " ", re.sub(r"(?<=\[)\n *|,\n *(?=\])", "", statement))


class Workspace:
    def __init__(self, server: Server, folder: Path) -> None:
        self.folder = folder
        self._server = server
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
        display: Display,
        answerers: Answerers,
    ) -> Results:
        """A member or a flag that is None is left out. A flag whose value is a list is repeated, and one
        whose value is True stands alone.

        A table whose name is in brackets, as "[launch]", is the only one of a list.
        """
        text = tomli_w.dumps({name.strip("[]"): _plain([one] if "[" in name else one) for name, one in tables.items()})
        spec = self.folder / "spec.toml"
        spec.write_text(text, encoding="utf-8")
        arguments: list[object] = [spec, "-o", output]
        for flag, given in flags.items():
            values = given if isinstance(given, list) else [given]
            arguments += [f"--{flag}" if one is True else f"--{flag}={one}" for one in values if one is not None]

        def quoted(place: re.Match[str]) -> str:
            return f"in `{_statement_at(text, int(place[1]))[:200]}`: " if place[1] else ""

        try:
            self._server.tune(arguments, display, answerers)
        except InputError as error:
            # The spec will be gone when the message is read.
            raise InputError(re.sub(rf"{re.escape(str(spec))}(?::(\d+):\d+)?: ", quoted, str(error))) from None
        return Results(output)


@contextlib.contextmanager
def workspace(server: Server) -> Iterator[Workspace]:
    folder = tempfile.mkdtemp(dir=server.room.folder)
    try:
        yield Workspace(server, Path(folder))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
