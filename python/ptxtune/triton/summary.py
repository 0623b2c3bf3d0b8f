"""What became of the process's kernels, for a few lines at its exit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ptxtune.triton.options import log


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class Summary:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.tuned: Counter[str] = Counter()
        """Keys by kernel, as is the next."""
        self.reused: Counter[str] = Counter()
        self.checks = 0
        self.refused: Counter[str] = Counter()
        self.left: dict[str, str] = {}
        self.unchecked: dict[str, str] = {}
        self._unstored: Counter[str] = Counter()

    def leave(self, kernel: str, reason: object, warns: bool = True) -> None:
        if warns and kernel not in self.left:
            log.warning("ptxtune: %s is left to Triton's autotuner: %s", kernel, reason)
        self.left.setdefault(kernel, str(reason).partition("\n")[0][:160])

    def doubt(self, kernel: str, reason: str) -> None:
        if reason not in self._unstored:
            log.warning("ptxtune: %s: %s, so the winner is not stored", kernel, reason)
        self._unstored[reason] += 1

    def lines(self, unused_settings: Iterable[str]) -> list[str]:
        details = [f"{kernel}: refused {_count(count, 'configuration')}" for kernel, count in self.refused.items()]
        details += [f"{kernel}: left to Triton: {reason}" for kernel, reason in self.left.items()]
        details += [f"{kernel}: {reason}" for kernel, reason in self.unchecked.items()]
        details += [f"{_count(count, 'winner')} not stored: {reason}" for reason, count in self._unstored.items()]
        details += [f"[{name}] of the settings names no kernel that ran" for name in sorted(unused_settings)]
        if not (self.tuned or self.reused or details):
            return []
        head = (
            f"ptxtune: tuned {_count(len(self.tuned), 'kernel')} ({_count(self.tuned.total(), 'key')}), "
            f"reused {_count(self.reused.total(), 'winner')}, checked {self.checks} again, "
            f"refused {_count(self.refused.total(), 'configuration')}, "
            f"left {_count(len(self.left), 'kernel')} to Triton, in {self.seconds:.1f} s"
        )
        return [head, *(f"  {detail}" for detail in details)]


summary = Summary()
