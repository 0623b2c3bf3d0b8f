"""Compiles in copies of the caller's process.

Only a fork has the kernel as the caller does, with its closures, constants and tensors' addresses, and it starts
without importing anything. A crash or a hang there costs one configuration.

The planner starts relay.py as its compile command, once for each core. Each relay hands its standard input to a server
here, which forks a worker to answer on it. The worker joins the relay's process group, so the planner kills it, and
its ptxas, as it would any compiler.
"""

from __future__ import annotations

import contextlib
import contextvars
import faulthandler
import gc
import json
import os
import resource
import signal
import socket
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Answer = Callable[[dict[str, Any]], dict[str, Any]]


def _detach() -> None:
    """Leaves the caller's handlers, output and garbage alone. Freeing one of its tensors could call CUDA."""
    gc.freeze()
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGCHLD, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    for descriptor in (1, 2):
        os.dup2(sys.stdout.fileno(), descriptor)


def _fork(work: Callable[[], object]) -> int:
    streams = sys.stdout, sys.stderr  # Held, so that the child does not free them and flush them again.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of the caller's threads, whose locks the compiler does not take.
        child = os.fork()
    if child == 0:
        try:
            _detach()
            contextvars.Context().run(work)
        finally:
            os._exit(0)
    del streams
    return child


def _end(child: int) -> None:
    with contextlib.suppress(ProcessLookupError, ChildProcessError):  # The caller may ignore SIGCHLD.
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _outcome(work: Callable[[], dict[str, Any]]) -> str:
    try:
        return json.dumps(work()) + "\n"
    except Exception as error:
        while error.__cause__ and isinstance(error.__cause__, Exception):
            error = error.__cause__
        return json.dumps({"error": f"{type(error).__name__}: {error}"}) + "\n"


def in_child(work: Callable[[], dict[str, Any]], timeout_s: float) -> dict[str, Any]:
    """What `work` returns, or an "error"."""
    ours, theirs = socket.socketpair()

    def report() -> None:
        signal.setitimer(signal.ITIMER_REAL, timeout_s)
        theirs.sendall(_outcome(work).encode())

    with ours, ours.makefile() as lines:
        with theirs:
            child = _fork(report)
        try:
            return dict(json.loads(lines.readline() or '{"error": "the compiler crashed or hung"}'))
        finally:
            _end(child)


def _work(channel: int, group: int, answer: Answer) -> None:
    os.setpgid(0, group)
    os.nice(10)  # As the planner's compilers, so that the runner never waits for a core.
    with socket.socket(fileno=channel) as planner:
        planner.setblocking(True)
        for line in planner.makefile():
            planner.sendall(_outcome(lambda: answer(json.loads(line))).encode())  # noqa: B023


def _serve(door: socket.socket, answer: Answer) -> None:
    workers = []
    try:
        while (received := socket.recv_fds(door, 32, 2))[0]:
            group, descriptors = int(received[0]), received[1]
            workers.append(_fork(lambda: _work(descriptors[0], group, answer)))  # noqa: B023
            for descriptor in descriptors:
                os.close(descriptor)
    finally:
        for worker in workers:
            _end(worker)


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    descriptor: int
    """The planner must inherit it."""


@contextlib.contextmanager
def compile_command(answer: Answer) -> Iterator[Command]:
    door, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)

    def serve() -> None:
        theirs.close()
        door.setblocking(True)
        _serve(door, answer)

    with theirs:
        with door:
            server = _fork(serve)
        try:
            relay = str(Path(__file__).with_name("relay.py"))
            yield Command([sys.executable, "-I", "-S", relay, str(theirs.fileno())], theirs.fileno())
        finally:
            theirs.shutdown(socket.SHUT_WR)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(server, 0)
