"""The configurations of one job, each as it begins and as it is compiled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future

from triton.runtime.jit import JITCallable

from ptxtune.triton.calls import Call, Request
from ptxtune.triton.compiler import Compiled, Device, Failure, Source, source_of
from ptxtune.triton.hooks import start_of
from ptxtune.triton.identity import has_loops
from ptxtune.triton.memory import Memory
from ptxtune.triton.options import DeclinedError, PostponedError
from ptxtune.triton.pool import Outcome, Pool

_MOST_TRIED_IN_FULL = 256
_EVALS_OF_A_SEARCH = 128


def evals_for(count: int, given: int | None) -> int | None:
    """None where all are tried."""
    evals = given or (_EVALS_OF_A_SEARCH if count > _MOST_TRIED_IN_FULL else count)
    return evals if evals < count else None


def first_alike(request: Request, calls: dict[int, Call], sources: dict[int, Source]) -> dict[int, int]:
    """For each configuration, the first with the same code and launch."""
    passed = [value for call in calls.values() for value in call.bound.values() if isinstance(value, JITCallable)]
    idle = "" if passed or has_loops(request.kernel) else "num_stages"
    firsts: dict[object, int] = {}
    alike = {}
    for index, call in calls.items():
        numbers = [value for value in call.bound.values() if isinstance(value, int | float)]
        hook = id(request.configs[index].pre_hook)
        alike[index] = firsts.setdefault((sources[index].key(idle), call.grid, hook, *numbers), index)
    return alike


class Entrants:
    """Compiling begins at once, unless a search will choose what to compile."""

    def __init__(
        self, request: Request, indexes: Sequence[int], memory: Memory, device: Device, pool: Pool, evals: int | None
    ) -> None:
        self._pool = pool
        self.starts = {index: start_of(request, index, memory) for index in indexes}
        calls = {index: start.call for index, start in self.starts.items()}
        if any(0 in call.grid for call in calls.values()):
            raise PostponedError("its grid is empty")
        self.sources = {index: source_of(request.kernel, call, device) for index, call in calls.items()}
        self.alike = first_alike(request, calls, self.sources)
        self.indexes = list(dict.fromkeys(self.alike.values()))
        self.evals = evals_for(len(self.indexes), evals)
        self._outcomes: dict[int, Future[Outcome]] = {}
        self._compile(self.indexes[:1] if self.evals else self.indexes)

    def _compile(self, indexes: Sequence[int], afresh: bool = False) -> None:
        outcomes = self._pool.compile([self.sources[index] for index in indexes], afresh)
        self._outcomes |= zip(indexes, outcomes, strict=True)

    def outcome(self, index: int) -> Future[Outcome]:
        if index not in self._outcomes:
            self._compile([index])
        return self._outcomes[index]

    def compiled(self) -> Iterator[tuple[int, Compiled]]:
        """Those that are ready."""
        for index in (index for index in self.indexes if index in self._outcomes):
            if (outcome := self._outcomes[index]).done() and isinstance(kernel := outcome.result(), Compiled):
                yield index, kernel

    def await_a_writer(self) -> None:
        """Until one is compiled that writes anything."""
        reason = "it writes none of its tensors"
        for index in self.indexes:
            outcome = self.outcome(index).result()
            if isinstance(outcome, Failure) and outcome.kind == "stale":
                for asked in self._outcomes.values():
                    asked.result()
                self._compile(list(self._outcomes), afresh=True)
                outcome = self.outcome(index).result()
            if isinstance(outcome, Failure):
                reason = f"no configuration compiles: {outcome.detail}"
            elif outcome.effects.written or outcome.effects.follows_loaded_addresses:
                return
        raise DeclinedError(reason)
