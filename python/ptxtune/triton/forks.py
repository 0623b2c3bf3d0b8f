"""Copies of the caller's process.

Only a fork has a kernel as the caller does, with its closures and constants, and it starts without importing anything.
"""

from __future__ import annotations

import contextlib
import contextvars
import faulthandler
import gc
import os
import resource
import select
import signal
import socket
import sys
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection

_BETWEEN_LOOKS_S = 0.2
_streams: list[object] = []


def _detach(kept: int) -> None:
    """Leaves the caller's handlers, files and garbage alone. Freeing one of its tensors could call CUDA."""
    gc.freeze()
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGCHLD, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    _streams.extend((sys.stdout, sys.stderr))  # Held, so that they are not flushed again.
    sys.stdout = sys.stderr = open(os.devnull, "w+")  # noqa: SIM115
    for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {kept, sys.stdout.fileno()}:
        os.dup2(sys.stdout.fileno(), descriptor, inheritable=descriptor <= 2)


def fork(kept: int) -> int:
    """As `os.fork`. In the child, every descriptor but `kept` leads nowhere."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of the caller's threads, whose locks the compiler does not take.
        child = os.fork()
    if child == 0:
        try:
            _detach(kept)
        except BaseException:
            os._exit(1)
    return child


def end(child: int) -> None:
    with contextlib.suppress(ProcessLookupError, ChildProcessError):  # The caller may ignore SIGCHLD.
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _fork_workers(door: socket.socket, caller: int, work: Callable[[Connection], None]) -> None:
    os.nice(10)  # As the planner's compilers, so that the runner never waits for a core.
    waiting = select.poll()
    waiting.register(door, select.POLLIN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while os.getppid() == caller:
        if not waiting.poll(1000 * _BETWEEN_LOOKS_S):
            continue
        if not (descriptors := socket.recv_fds(door, 1, 1)[1]):
            return
        if os.fork() == 0:
            try:
                door.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.set_inheritable(descriptors[0], False)
                contextvars.Context().run(work, Connection(descriptors[0]))
            finally:
                os._exit(0)
        os.close(descriptors[0])


class Nursery:
    """A fork that forks workers, so that each starts from the same state. All end with the caller."""

    def __init__(self, work: Callable[[Connection], None]) -> None:
        self._door, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        caller = os.getpid()
        with theirs:
            self._process = fork(theirs.fileno())
            if self._process == 0:
                try:
                    os.setpgid(0, 0)
                    theirs.setblocking(True)
                    _fork_workers(theirs, caller, work)
                finally:
                    os.killpg(os.getpid(), signal.SIGKILL)
        os.setpgid(self._process, self._process)

    def worker(self) -> Connection:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            for one in (ours, theirs):
                one.setblocking(True)
            socket.send_fds(self._door, [b"w"], [theirs.fileno()], socket.MSG_NOSIGNAL)
            return Connection(ours.detach())

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process, signal.SIGKILL)
        end(self._process)
        self._door.close()
