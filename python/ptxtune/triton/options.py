"""What ptxtune adds to the arguments of `triton.autotune`, and how it hands a kernel back."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ptxtune.errors import InputError

log = logging.getLogger("ptxtune")


@dataclass(frozen=True)
class Options:
    reference: Callable[..., Any] | None = None
    rtol: float | None = None
    atol: float | None = None
    scratch: Sequence[str] = ()
    evals: int | None = None
    timeout: float | None = None
    pins: Path | None = None

    def __post_init__(self) -> None:
        for name, value in (("evals", self.evals), ("timeout", self.timeout)):
            if value is not None and not value > 0:
                raise InputError(f"`{name}` must be above 0, not {value}")
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not value >= 0:
                raise InputError(f"`{name}` must be 0 or more, not {value}")


class DeclinedError(Exception):
    """Why this kernel is left to Triton's autotuner."""
