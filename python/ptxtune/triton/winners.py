"""Winners on disk: in the user's cache, and in a file of pins that a project commits."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ptxtune import runs
from ptxtune.errors import InputError
from ptxtune.results import Value
from ptxtune.triton.identity import digest

_PINS_SCHEMA = "ptxtune.pins.v1"
_PIN_FIELDS = ("kernel", "gpu", "key", "source", "config")
_MOST_EARLIER = 8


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
        holder = os.getpid()
        try:
            yield
        finally:
            if os.getpid() == holder:
                fcntl.flock(file, fcntl.LOCK_UN)  # Closing would not do, if a fork still has the file open.


@dataclass(frozen=True)
class Winner:
    """A configuration, and how far it was checked."""

    config: dict[str, Value]
    facts: frozenset[str] = frozenset()
    """Of the calls that it was checked on; see kinds.py."""
    constant: frozenset[str] = frozenset()
    """The tensors that held one value throughout in those calls, each with the class of that value."""
    is_passing: bool = False
    """It serves this process only."""
    is_blind: bool = False
    """Its check could not have failed."""

    def entry(self) -> dict[str, Any]:
        return {"config": self.config, "checked": " ".join(sorted(self.facts)), "constant": sorted(self.constant)}

    @staticmethod
    def of(entry: Mapping[str, Any]) -> Winner:
        return Winner(dict(entry["config"]), frozenset(entry["checked"].split()), frozenset(entry["constant"]))


@dataclass
class Record:
    """What is known for one key."""

    winners: list[Winner] = field(default_factory=list)
    """The latest first. Other kinds of call may have other winners."""
    timings: list[list[float]] = field(default_factory=list)
    run: str = ""

    def lasting(self) -> list[Winner]:
        return [winner for winner in self.winners if not winner.is_passing]


class Refusals:
    """The configurations of one kernel that were found wrong, for any key."""

    def __init__(self, name: str, identity: str) -> None:
        self._file = runs.cache_folder() / "triton" / f"{runs.file_name(name)}-{identity}.refused"

    def get(self) -> set[str]:
        try:
            return set(self._file.read_text(encoding="utf-8").splitlines())
        except (OSError, ValueError):
            return set()

    def add(self, configs: Iterable[str]) -> None:
        with _locked(self._file.with_suffix(".lock")):
            _replace(self._file, "".join(f"{config}\n" for config in sorted(self.get().union(configs))))


class Store:
    """The record of one key. `kernel` holds all that it depends on, but the key."""

    def __init__(self, name: str, kernel: object, key: object) -> None:
        self._folder = runs.cache_folder() / "triton" / f"{runs.file_name(name)}-{digest(kernel)}"
        self._file = self._folder / f"{digest(key)}.json"

    def turn(self) -> contextlib.AbstractContextManager[None]:
        """Of several ranks that meet a key at once, one tunes and the others then read its winner."""
        return _locked(self._file.with_suffix(".lock"))

    @staticmethod
    def _read(file: Path) -> Record:
        try:
            stored = json.loads(file.read_bytes())
            return Record(list(map(Winner.of, stored["winners"])), stored["timings"], stored["run"])
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return Record()

    def get(self) -> Record:
        return self._read(self._file)

    def put(self, record: Record) -> None:
        _replace(self._file, json.dumps({**vars(record), "winners": [winner.entry() for winner in record.lasting()]}))

    def earlier_runs(self) -> list[Path]:
        newest = sorted(self._folder.glob("*.json"), key=os.path.getmtime, reverse=True)[:_MOST_EARLIER]
        verdicts = [Path(record.run, "verdicts.json") for record in map(self._read, newest) if record.run]
        return [file for file in verdicts if file.exists()]


@dataclass(frozen=True)
class Pin:
    """The lines for one key in a file of pins."""

    file: Path
    kernel: str
    gpu: str
    key: str
    source: str
    identity: str
    """Of all else that a check depends on. A pin with another one is checked again."""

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

    def _winner(self, pin: dict[str, Any]) -> Winner:
        """What it was checked on counts only for the configuration that was, since the file may be edited."""
        with contextlib.suppress(KeyError, TypeError, AttributeError):
            if pin["checked_as"] == digest([self.identity, sorted(pin["config"].items())]):
                return Winner.of(pin)
        return Winner(pin["config"])

    def get(self) -> list[Winner]:
        return [self._winner(pin) for pin in self._read() if self._is_mine(pin) and pin["source"] == self.source]

    def put(self, winners: Iterable[Winner]) -> None:
        head = {"kernel": self.kernel, "gpu": self.gpu, "key": self.key, "source": self.source}
        mine = [
            {**head, **one.entry(), "checked_as": digest([self.identity, sorted(one.config.items())])}
            for one in winners
        ]
        with _locked(runs.cache_folder() / "triton" / f"{digest(str(self.file))}.lock"):
            pins = [*(pin for pin in self._read() if not self._is_mine(pin)), *mine]
            pins.sort(key=lambda pin: (pin["kernel"], pin["gpu"], pin["key"]))
            lines = ",\n    ".join(map(json.dumps, pins))
            _replace(self.file, f'{{\n  "schema": "{_PINS_SCHEMA}",\n  "pins": [\n    {lines}\n  ]\n}}\n')
