"""What a benchmark reports, and the targets that it is held to."""

import operator
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

SECONDS, MILLISECONDS, PERCENT, SHARE, TIMES = "{:.2f} s", "{:.4f} ms", "{:.1%}", "{:.3f}", "{:.1f}x"

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Target:
    words: str
    holds: Callable[[float, float], bool]
    limit: float


def at_most(limit: float) -> Target:
    return Target("at most", operator.le, limit)


def below(limit: float) -> Target:
    return Target("below", operator.lt, limit)


def at_least(limit: float) -> Target:
    return Target("at least", operator.ge, limit)


def exactly(limit: float) -> Target:
    return Target("exactly", operator.eq, limit)


NONE = exactly(0)


@dataclass(frozen=True)
class Slack:
    """How far a value may lie above the other build's."""

    share: float = 0
    amount: float = 0

    def over(self, other: float) -> Target:
        return at_most(other * (1 + self.share) + self.amount)


@dataclass(frozen=True)
class Finding:
    what: str
    value: float
    """NaN, for what could not be measured, misses any target."""
    form: str = "{:,}"
    target: Target | Slack | None = None
    note: str = ""


Findings = Iterator[Finding | None]
"""After each item the other build has its turn; None only ends a turn. Both builds must yield the same sequence."""


def in_turns(measure: Callable[[Item], Result], items: Iterable[Item]) -> Generator[None, None, list[Result]]:
    """Use as `results = yield from in_turns(...)`."""
    results = []
    for item in items:
        results.append(measure(item))
        yield None
    return results
