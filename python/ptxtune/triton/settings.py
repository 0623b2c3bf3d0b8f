"""A file of options for kernels that the user cannot edit, by name."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ptxtune.errors import InputError
from ptxtune.triton.options import Options

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_KEYS = ("scratch", "rtol", "atol", "any_order", "config", "leave_to_triton", "evals", "timeout")


def _kernels_in(table: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A name with dots is a table within tables."""
    inner = {name: one for name, one in table.items() if isinstance(one, dict) and not (path and name in _KEYS)}
    if own := {name: value for name, value in table.items() if name not in inner}:
        yield ".".join(path), own
    for name, one in inner.items():
        yield from _kernels_in(one, (*path, name))


class Settings:
    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        self._kernels: dict[str, Options] = {}
        self.unused: set[str] = set()
        if file is None:
            return
        try:
            whole = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read the settings {file}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"{file}: {error}; settings are a TOML file, saved as UTF-8") from None
        for name, table in _kernels_in(whole, ()):
            self._kernels[name] = self._options(name, table)
        self.unused = set(self._kernels)

    def _options(self, kernel: str, table: Mapping[str, Any]) -> Options:
        if not kernel:
            raise InputError(f"{self.file}: put `{next(iter(table))}` under a kernel's name, as in [my_kernel]")
        try:
            for key in table.keys() - _KEYS:
                known = difflib.get_close_matches(key.lower(), _KEYS, 1) or _KEYS
                raise InputError(f"there is no setting `{key}`; write {' or '.join(known)}")
            return Options(**table)
        except InputError as error:
            raise InputError(f"{self.file}: [{kernel}]: {error}") from None

    def of(self, module: str, kernel: str, arguments: list[str]) -> Options:
        """Those under the kernel's full name go over those under its own."""
        options = Options()
        for name in (name for name in (kernel, f"{module}.{kernel}") if name in self._kernels):
            self.unused.discard(name)
            try:
                self._kernels[name].require_names_among(arguments)
            except InputError as error:
                raise InputError(f"{self.file}: [{name}]: {error}") from None
            options = self._kernels[name].over(options)
        return options
