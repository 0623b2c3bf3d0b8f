"""The exceptions, one for each of the programs' exit codes."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ptxtune.results import Results

_FROM_PYTHON = (
    "\nFrom Python, pass `reference=`, a function that gives the right outputs, or leave the wrong configurations out. "
    "If that array may differ between configurations, as partial sums do, name it in `scratch`."
)


class Error(Exception):
    """The base of ptxtune's exceptions."""


class InputError(Error, ValueError):
    """The description of the work is at fault. The message says where."""


class MachineError(Error, RuntimeError):
    """This machine cannot do it: there is no GPU, no compiler or no room."""


class NoWinnerError(Error, RuntimeError):
    """No configuration is known to be right. `results` says what became of each."""

    def __init__(self, results: Results, text: str | None = None) -> None:
        super().__init__(results, text)
        self.results, self._text = results, text

    def __str__(self) -> str:
        if self._text:
            return self._text
        if doubt := self.results.verdicts.get("doubt"):
            advice = _FROM_PYTHON if doubt["kind"] == "disagreement" else ""
            return f"{self.results.kernel} has no winner: {doubt['detail']}{advice}"
        if self.results.objective != "time_ms" and any(one.time_ms for one in self.results.candidates):
            return f"{self.results.kernel}: {'; '.join(self.results.verdicts.get('notes', ['no energy was measured']))}"
        return f"no configuration of {self.results.kernel} is right: {self.results.failures()}"
