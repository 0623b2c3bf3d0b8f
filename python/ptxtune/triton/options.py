"""What ptxtune adds to the arguments of `triton.autotune`, and how it hands a kernel back."""

from __future__ import annotations

import dataclasses
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ptxtune.errors import InputError

log = logging.getLogger("ptxtune")

Tolerance = float | Mapping[str, float]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _names(option: str, given: object) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else given
    if not isinstance(names, list | tuple | set) or not all(isinstance(name, str) for name in names):
        raise InputError(f"`{option}` takes names of the kernel's arguments, not {given!r}")
    return tuple(names)


@dataclasses.dataclass
class Options:
    """What is None is left to the options below these."""

    reference: Callable[..., Any] | None = None
    rtol: Tolerance | None = None
    atol: Tolerance | None = None
    scratch: Sequence[str] | None = None
    any_order: Sequence[Sequence[str]] | None = None
    config: Mapping[str, Any] | None = None
    leave_to_triton: bool | None = None
    evals: int | None = None
    timeout: float | None = None
    pins: Path | None = None
    keep_inputs: bool | None = None
    look_ahead: bool | None = None

    def __post_init__(self) -> None:
        for name, value in (("evals", self.evals), ("timeout", self.timeout)):
            if value is not None and not (_is_number(value) and value > 0):
                raise InputError(f"`{name}` must be above 0, not {value!r}")
        if not isinstance(self.evals, int | None):
            raise InputError(f"`evals` takes a whole number, not {self.evals!r}")
        for name, given in (("rtol", self.rtol), ("atol", self.atol)):
            for bound in given.values() if isinstance(given, Mapping) else [given]:
                if bound is not None and not (_is_number(bound) and bound >= 0):
                    raise InputError(f"`{name}` must be 0 or more, not {bound!r}")
        if not isinstance(self.config, Mapping | None):
            raise InputError(f"`config` takes a table such as {{ BLOCK = 128, num_warps = 4 }}, not {self.config!r}")
        if not isinstance(self.leave_to_triton, bool | None):
            raise InputError(f"`leave_to_triton` takes true or false, not {self.leave_to_triton!r}")
        if self.scratch is not None:
            self.scratch = _names("scratch", self.scratch)
        if self.any_order is not None:
            rows = self.any_order if isinstance(self.any_order, list | tuple) else [self.any_order]
            self.any_order = [_names("any_order", row) for row in rows]

    def over(self, below: Options) -> Options:
        return dataclasses.replace(below, **{name: value for name, value in vars(self).items() if value is not None})

    def require_names_among(self, arguments: Sequence[str]) -> None:
        named: dict[str, Any] = {"scratch": self.scratch, "any_order": sum(map(list, self.any_order or ()), [])}
        named |= {name: one for name, one in (("rtol", self.rtol), ("atol", self.atol)) if isinstance(one, Mapping)}
        for option, names in named.items():
            if unknown := [name for name in names or () if name not in arguments]:
                raise InputError(f"`{option}` names {unknown}, but the kernel's arguments are {list(arguments)}")


class DeclinedError(Exception):
    """Why this kernel is left to Triton's autotuner."""


class PostponedError(DeclinedError):
    """The reason lies in this call or this moment, so a later call is tried again."""


class ScoutingError(BaseException):
    """Takes the fork of scout.py back to the program, without a launch."""
