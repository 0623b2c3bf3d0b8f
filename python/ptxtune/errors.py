"""The exceptions, one for each of the programs' exit codes."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ptxtune.results import Results


class Error(Exception):
    """The base of ptxtune's exceptions."""


class InputError(Error, ValueError):
    """The description of the work is at fault. The message says where."""


class MachineError(Error, RuntimeError):
    """This machine cannot do it: there is no GPU, no compiler or no room."""


class NoWinnerError(Error, RuntimeError):
    """No configuration is right. `results` says what became of each."""

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self.results = results

    def __str__(self) -> str:
        return f"no configuration of {self.results.kernel} is right: {self.results.failures()}"
