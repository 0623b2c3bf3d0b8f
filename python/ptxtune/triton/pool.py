"""Compiles on all cores, in forks that serve one key after another. A crash or a hang costs one configuration."""

from __future__ import annotations

import functools
import io
import itertools
import os
import pickle
import signal
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from triton.runtime.jit import JITCallable

from ptxtune.triton import compiler, forks
from ptxtune.triton.compiler import Compiled, Failure, Source

_STARTED_EARLY = 4  # Of each foreseen key, since a slow one that starts late leaves all other cores waiting.
Outcome = Compiled | Failure
kernels: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
"""By `id`. A fork knows those that were here when it was made, so one fork can serve them all."""


@dataclass(frozen=True)
class Order:
    key: str
    work: bytes
    """A function and its source, pickled."""


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, known: Mapping[int, Any]) -> None:
        super().__init__(file)
        self._known = known

    def persistent_id(self, value: Any) -> int | None:
        if self._known.get(id(value), self) is value:
            return id(value)
        if isinstance(value, JITCallable):
            raise pickle.PicklingError(f"the forks do not know {value}")
        return None


def _order(key: str, work: Callable[[Source], object], source: Source, known: Mapping[int, Any]) -> Order:
    file = io.BytesIO()
    _Pickler(file, known).dump((work, source))
    return Order(key, file.getvalue())


def orders_for(sources: Sequence[Source], known: Mapping[int, Any] = kernels) -> list[Order]:
    """The first, which the others are checked against; Triton's launcher; and then the slowest first."""
    first, *rest = sources
    rest.sort(key=Source.effort, reverse=True)
    orders = [_order(source.key(), compiler.compiled, source, known) for source in (first, *rest)]
    if "tensordesc" not in (signature := repr(first.ast.signature)):
        orders.insert(1, _order(signature, compiler.build_launcher, first, known))
    return orders


def _work(known: Mapping[int, Any], timeout_s: float, channel: Connection) -> None:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return known[number]

    while True:
        order = channel.recv_bytes()
        signal.setitimer(signal.ITIMER_REAL, timeout_s)
        try:
            work, source = Unpickler(io.BytesIO(order)).load()
        except Exception as error:
            channel.send(Failure("stale", repr(error)))
        else:
            channel.send(work(source))
        signal.setitimer(signal.ITIMER_REAL, 0)


@dataclass(eq=False)
class _Task:
    order: Order
    place: tuple[bool, bool, int]
    """Whether it is only foreseen; whether it is also none of its key's slowest; and when it was asked for."""
    outcome: Future[Outcome] = field(default_factory=Future)

    def is_usable(self) -> bool:
        outcome = self.outcome.result() if self.outcome.done() else None
        if isinstance(outcome, Compiled):
            return os.path.exists(outcome.files["cubin"])
        return not isinstance(outcome, Failure) or outcome.kind != "stale"


class Pool:
    """What is needed now never waits for what is only foreseen, though it may share a core with it."""

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._cores = len(os.sched_getaffinity(0))
        self._changed = threading.Condition()
        self._tasks: dict[str, _Task] = {}
        self._waiting: list[_Task] = []
        self._running: list[_Task] = []
        self._turns = itertools.count()
        self._threads: list[threading.Thread] = []
        self._nurseries: list[forks.Nursery] = []
        self._known: dict[int, Any] = {}
        self._is_closed = False

    def compile(self, sources: Sequence[Source], afresh: bool = False) -> list[Future[Outcome]]:
        try:
            orders = None if afresh else orders_for(sources, self._known)
        except (pickle.PicklingError, TypeError, AttributeError):
            orders = None
        if orders is None:
            compiler.prepare_for_forks(sources[0].device)
            # What cannot be pickled is inherited.
            self._known = dict(kernels) | {id(source): source for source in sources}
            self._known |= {id(source.ast.fn): source.ast.fn for source in sources}
            self._nurseries.append(forks.Nursery(functools.partial(_work, self._known, self._timeout_s)))
            orders = orders_for(sources, self._known)
        self._queue(orders, is_foreseen=False)
        return [self._tasks[source.key()].outcome for source in sources]

    def is_compiling(self) -> bool:
        return bool(self._waiting or self._running)

    def foresee(self, orders: Iterable[Order]) -> None:
        self._queue(orders, is_foreseen=True)

    def _queue(self, orders: Iterable[Order], is_foreseen: bool) -> None:
        with self._changed:
            for rank, order in enumerate(() if self._is_closed else orders):
                task = self._tasks.get(order.key)
                place = is_foreseen, is_foreseen and rank >= _STARTED_EARLY, next(self._turns)
                if task is None or not task.is_usable():
                    self._tasks[order.key] = _Task(order, place)
                    self._waiting.append(self._tasks[order.key])
                elif not is_foreseen:
                    task.order, task.place = order, place
            needed = sum(not task.place[0] for task in self._waiting)
            wanted = max(len(self._running) + min(needed, self._cores), min(len(self._waiting), self._cores))
            while len(self._threads) < min(wanted, 2 * self._cores):
                self._threads.append(threading.Thread(target=self._serve, name="ptxtune", daemon=True))
                self._threads[-1].start()
            self._changed.notify_all()

    def _next(self) -> _Task | None:
        with self._changed:
            while not self._is_closed:
                task = min(self._waiting, key=lambda one: one.place, default=None)
                if task and sum(task.place[0] or not one.place[0] for one in self._running) < self._cores:
                    self._waiting.remove(task)
                    self._running.append(task)
                    return task
                self._changed.wait()
        return None

    def _serve(self) -> None:
        """Keeps one worker busy."""
        worker, nursery = None, None
        while task := self._next():
            try:
                if worker is None or nursery is not self._nurseries[-1]:
                    nursery = self._nurseries[-1]
                    worker = nursery.worker()
                worker.send_bytes(task.order.work)
                outcome = worker.recv()
            except (EOFError, OSError):
                worker, outcome = None, Failure("error", "the compiler crashed or hung")
            with self._changed:
                self._running.remove(task)
                self._changed.notify_all()
            task.outcome.set_result(outcome)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for nursery in self._nurseries:
            nursery.close()
        for thread in self._threads:
            thread.join()
