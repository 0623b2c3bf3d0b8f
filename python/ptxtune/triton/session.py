"""The one tuner and the compilers that serve the whole process. Both end when they have been idle for a moment."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator

import torch
import triton

from ptxtune.errors import InputError, MachineError
from ptxtune.server import Server
from ptxtune.triton.options import DeclinedError
from ptxtune.triton.pool import Pool

_IDLE_S = 1.5
_COMPILERS_IDLE_S = 5  # After that. They hold no GPU memory.
_BETWEEN_LOOKS_S = 0.01
_LEAST_FREE_SHARE = 0.25  # Below it, the program may need what the tuner's contexts hold.
_MOST_GROWTH = 0.25  # Of what was free. A program that takes so much may be about to take it all.


def _surroundings() -> object:
    """What the tuner and the forks took with them."""
    return dict(os.environ), os.getcwd(), triton.knobs.cache.dir


class Session:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        """One thread tunes at a time."""
        self.can_lend = True
        self.has_trimmed_runs = False
        self._server: Server | None = None
        self._pool: Pool | None = None
        self._started_in: object = None
        self._turns = 0

    def server(self, ordinal: int) -> Server:
        if self._server is not None and not self._server.is_running():
            self._close_server()
        if self._server is None:
            try:
                self._server = Server()
            except (InputError, MachineError) as error:
                raise DeclinedError(error) from error
            self._server.prepare(ordinal)
        return self._server

    def pool(self, ordinal: int) -> Pool:
        self._pool = self._pool or Pool(self.server(ordinal).terms.compile_timeout_s)
        return self._pool

    @contextlib.contextmanager
    def turn(self, ordinal: int) -> Iterator[None]:
        """Starts the tuner's contexts at once, since they take longer than most compilations."""
        process = os.getpid()
        with self.lock:
            self._turns += 1
            if self._started_in != (surroundings := _surroundings()):
                self.close()
                self._started_in = surroundings
            try:
                self.server(ordinal)
                yield
            except KeyboardInterrupt:
                self.close()
                raise
            finally:
                if os.getpid() == process:
                    self._begin_idling(ordinal)

    def _begin_idling(self, ordinal: int) -> None:
        free, total = torch.cuda.mem_get_info(ordinal)
        most_reserved = torch.cuda.memory_reserved(ordinal) + min(_MOST_GROWTH * free, free - _LEAST_FREE_SHARE * total)
        if free < _LEAST_FREE_SHARE * total:
            self._close_server()
        watching = (self._turns, ordinal, most_reserved)
        threading.Thread(target=self._idle, args=watching, name="ptxtune", daemon=True).start()

    def _idle(self, turn: int, ordinal: int, most_reserved: float) -> None:
        """It asks only PyTorch's allocator, since a call of CUDA from here could spoil the capture of a graph."""
        end = time.monotonic() + _IDLE_S
        while self._turns == turn and time.monotonic() < end:
            if self._server and torch.cuda.memory_reserved(ordinal) > most_reserved:
                break
            time.sleep(_BETWEEN_LOOKS_S)
        self._close_unless_used(turn, self._close_server)
        end = time.monotonic() + _COMPILERS_IDLE_S
        while self._turns == turn and (time.monotonic() < end or (self._pool and self._pool.is_compiling())):
            time.sleep(_BETWEEN_LOOKS_S)
        self._close_unless_used(turn, self.close)

    def _close_unless_used(self, turn: int, close: Callable[[], None]) -> None:
        if self._turns == turn:
            with self.lock:
                if self._turns == turn:
                    close()

    def _close_server(self) -> None:
        server, self._server = self._server, None
        if server:
            server.close()

    def close(self) -> None:
        with self.lock:
            pool, self._pool = self._pool, None
            try:
                self._close_server()
            finally:
                if pool:
                    pool.close()


session = Session()
_inherited: list[object] = []


def _start_anew() -> None:
    """A fork leaves its parent's processes alone."""
    _inherited.append(dict(vars(session)))
    vars(session).update(vars(Session()))


os.register_at_fork(after_in_child=_start_anew)
