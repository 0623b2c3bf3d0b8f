"""Winners on disk: in the user's cache, and in a file of pins that a project commits."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ptxtune import runs
from ptxtune.errors import InputError
from ptxtune.results import Value

_PINS_SCHEMA = "ptxtune.pins.v1"
_PIN_FIELDS = ("kernel", "gpu", "key", "source", "config")
_MOST_EARLIER = 8


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _replace(path: Path, text: str) -> None:
    """A reader sees the old file or the new one."""
    written = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        written.touch(path.stat().st_mode & 0o666 | 0o200 if path.exists() else 0o666)
        written.write_text(text, encoding="utf-8")
        written.replace(path)
    finally:
        written.unlink(missing_ok=True)


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # Closing would not do, if a fork still has the file open.


class Store:
    """The winner for one key. `kernel` holds all that it depends on, but the key."""

    def __init__(self, name: str, kernel: object, key: object) -> None:
        self._folder = runs.cache_folder() / "triton" / f"{runs.file_name(name)}-{digest(kernel)}"
        self._file = self._folder / f"{digest(key)}.json"

    def turn(self) -> contextlib.AbstractContextManager[None]:
        """Of several ranks that meet a key at once, one tunes and the others then read its winner."""
        return _locked(self._file.with_suffix(".lock"))

    @staticmethod
    def _read(file: Path) -> dict[str, Any] | None:
        try:
            stored = json.loads(file.read_bytes())
            return {name: stored[name] for name in ("winner", "timings", "run")}
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def get(self) -> dict[str, Any] | None:
        return self._read(self._file)

    def put(self, winner: int, timings: list[list[float]], run: Path) -> dict[str, Any]:
        stored = {"winner": winner, "timings": timings, "run": str(run)}
        _replace(self._file, json.dumps(stored))
        return stored

    def earlier_runs(self) -> list[Path]:
        newest = sorted(self._folder.glob("*.json"), key=os.path.getmtime, reverse=True)[:_MOST_EARLIER]
        verdicts = [Path(stored["run"], "verdicts.json") for stored in map(self._read, newest) if stored]
        return [file for file in verdicts if file.exists()]


@dataclass(frozen=True)
class Pin:
    """One line of a file of pins."""

    file: Path
    kernel: str
    gpu: str
    key: str
    source: str

    def _read(self) -> list[dict[str, Any]]:
        if not self.file.exists():
            return []
        try:
            whole = json.loads(self.file.read_bytes())
        except ValueError as error:
            raise InputError(f"{self.file}: {error}; mend the file, or remove it to tune again") from None
        if (
            not isinstance(whole, dict)
            or whole.get("schema") != _PINS_SCHEMA
            or not isinstance(whole.get("pins"), list)
        ):
            raise InputError(f"{self.file} is not a {_PINS_SCHEMA} file and is left as it is; name another")
        for number, pin in enumerate(whole["pins"]):
            for name in _PIN_FIELDS:
                if not isinstance(pin, dict) or not isinstance(pin.get(name), dict if name == "config" else str):
                    raise InputError(f"{self.file}: pins[{number}] lacks its '{name}'; mend that line, or remove it")
        return list(whole["pins"])

    def _is_mine(self, pin: dict[str, Any]) -> bool:
        return (pin["kernel"], pin["gpu"], pin["key"]) == (self.kernel, self.gpu, self.key)

    def get(self) -> dict[str, Value] | None:
        return next(
            (pin["config"] for pin in self._read() if self._is_mine(pin) and pin["source"] == self.source), None
        )

    def put(self, config: dict[str, Value]) -> None:
        with _locked(runs.cache_folder() / "triton" / f"{digest(str(self.file))}.lock"):
            mine = dict(zip(_PIN_FIELDS, (self.kernel, self.gpu, self.key, self.source, config), strict=True))
            lines = sorted(json.dumps(pin) for pin in [*(pin for pin in self._read() if not self._is_mine(pin)), mine])
            pins = ",\n    ".join(lines)
            _replace(self.file, f'{{\n  "schema": "{_PINS_SCHEMA}",\n  "pins": [\n    {pins}\n  ]\n}}\n')
