"""A running `ptxtune serve`: gives it jobs, follows its events and answers its questions."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, fields
from typing import Any

from ptxtune import programs
from ptxtune.errors import InputError, MachineError
from ptxtune.scratch import Scratch

Event = dict[str, Any]
Reply = Callable[[Mapping[str, Any]], None]
Answerers = Mapping[str, Callable[[Mapping[str, Any], Reply], None]]
"""By the kind of question. Each is called on the job's thread, and may reply later from any."""


@dataclass(frozen=True)
class Display:
    """What a run shows on standard error."""

    progress: bool = False
    warnings: bool = False
    label: str = ""


@dataclass(frozen=True)
class Terms:
    """What the tuner says of itself in its `ready` event."""

    version: str
    compile_timeout_s: float
    stop_timeout_s: float
    gpu_bytes: int
    gpu_copies: int
    float_poison: int
    integer_poison: int


class _Follower:
    """Shows a job's events as they come."""

    def __init__(self, display: Display) -> None:
        self.messages: list[str] = []
        self._display = display
        self._shown = ""

    def take(self, event: Event) -> None:
        if event["event"] == "message":
            self.messages.append(event["text"] if event["level"] == "info" else f"{event['level']}: {event['text']}")
        elif event["event"] == "progress" and event["text"] and self._display.progress:
            self._shown = (self._display.label + event["text"]).ljust(len(self._shown))
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)

    def wipe_progress(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)


def _words(arguments: Sequence[object]) -> list[str]:
    words = list(map(str, arguments))
    for word in words:
        if word.encode(errors="replace").decode() != word:
            raise InputError(f"the path {os.fsencode(word)!r} is not UTF-8; rename it, or choose another")
    return words


class Server:
    """It ends with this process. After an exception other than InputError, it is closed."""

    def __init__(self) -> None:
        command = programs.command(["serve", "--caller", os.getpid()])
        self.room = Scratch()
        self.is_closed = False
        self._printed = tempfile.TemporaryFile(dir=self.room.folder)  # noqa: SIM115
        self._printed_bytes = 0
        self._channel, theirs = socket.socketpair()
        self._channel.setblocking(True)
        theirs.setblocking(True)
        self._lines = self._channel.makefile("rb")
        self._sending = threading.Lock()
        self._unfinished = 0
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=self._keep, args=(command, theirs, started), name="ptxtune", daemon=True).start()
        self._process = started.result()
        try:
            ready = self._next()
        except BaseException:
            self._end(0)
            raise
        self.terms = Terms(**{field.name: ready[field.name] for field in fields(Terms)})

    def _keep(self, command: list[str], channel: socket.socket, started: Future[subprocess.Popen[bytes]]) -> None:
        """The program ends with the thread that started it, and the caller's may be short-lived."""
        try:
            with channel:
                process = subprocess.Popen(
                    command,
                    stdin=channel.fileno(),
                    stdout=channel.fileno(),
                    stderr=self._printed,
                    env={**os.environ, "TMPDIR": str(self.room.folder)},
                    pass_fds=[self.room.lifeline],
                )
        except OSError as error:
            started.set_exception(MachineError(f"cannot start {command[0]}: {error.strerror}"))
        else:
            started.set_result(process)
            process.wait()

    def is_running(self) -> bool:
        return not self.is_closed and self._process.returncode is None

    def _send(self, message: Mapping[str, Any]) -> None:
        with self._sending, contextlib.suppress(OSError):  # The reader learns why it has gone.
            self._channel.sendall(json.dumps(message).encode() + b"\n", socket.MSG_NOSIGNAL)

    def _reply(self, question: int, answer: Mapping[str, Any]) -> None:
        self._send({"answer": question, **answer})

    def _newly_printed(self) -> str:
        """By kernels and commands, or for debugging."""
        descriptor = self._printed.fileno()
        text = os.pread(descriptor, os.fstat(descriptor).st_size - self._printed_bytes, self._printed_bytes)
        self._printed_bytes += len(text)
        return text.decode(errors="replace")

    def _next(self) -> Event:
        line = b""
        with contextlib.suppress(ConnectionResetError):
            line = self._lines.readline()
        if not line.endswith(b"\n"):
            programs.raise_for(self._process.wait() or 3, self._newly_printed().removeprefix("error: "))
        return dict(json.loads(line))

    def prepare(self, device: int) -> None:
        """Has the GPU's workers started, and does not wait for them."""
        self._unfinished += 1
        self._send({"prepare": device})

    def tune(self, arguments: Sequence[object], display: Display, answerers: Answerers) -> None:
        follower = _Follower(display)
        self._send({"tune": _words(arguments)})
        self._unfinished += 1
        try:
            while self._unfinished > 0:
                event = self._next()
                follower.take(event)
                self._unfinished -= event["event"] == "done"
                for kind in answerers.keys() & event.keys() if event["event"] == "question" else ():
                    answerers[kind](event[kind], functools.partial(self._reply, event["question"]))
            if event["exit_code"] != 2:
                programs.raise_for(event["exit_code"], event.get("error", ""))
        except BaseException:
            self._process.send_signal(signal.SIGINT)
            self.close()
            raise
        finally:
            follower.wipe_progress()
        printed = self._newly_printed()
        programs.raise_for(event["exit_code"], event.get("error", ""))
        if display.warnings or "PTXTUNE_LOG" in os.environ:
            print(printed, *(f"{message}\n" for message in follower.messages), sep="", end="", file=sys.stderr)

    def close(self) -> None:
        """Returns when the program has ended. It ends its own children, and they die with it."""
        if not self.is_closed:
            self._end(self.terms.stop_timeout_s)

    def _end(self, patience_s: float) -> None:
        self.is_closed = True
        try:
            with contextlib.suppress(OSError):
                self._channel.shutdown(socket.SHUT_WR)
                self._channel.settimeout(patience_s)
                while self._channel.recv(1 << 16):
                    pass
        finally:
            self._process.kill()
            self._process.wait()
            for opened in (self._lines, self._channel, self._printed, self.room):
                opened.close()
