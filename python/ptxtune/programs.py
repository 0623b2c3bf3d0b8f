"""Runs the `ptxtune` program, follows its events, and turns its exit codes into exceptions."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib.metadata
import json
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ptxtune.errors import InputError, MachineError
from ptxtune.references import Reference
from ptxtune.scratch import Scratch

Event = dict[str, Any]


@dataclass(frozen=True)
class Display:
    """What a run shows on standard error."""

    progress: bool = False
    warnings: bool = False
    label: str = ""


@functools.cache
def _program() -> str:
    """The one that was installed with this package, also where its environment is not on PATH."""
    for distribution in importlib.metadata.distributions(name="ptxtune"):
        for file in distribution.files or ():
            if file.name == "ptxtune" and os.path.isfile(path := str(file.locate())):
                return os.path.abspath(path)
    # `pip install --target` puts it beside the package, and lists it elsewhere.
    if found := shutil.which("ptxtune", path=Path(__file__).parent.with_name("bin")) or shutil.which("ptxtune"):
        return found
    raise MachineError("the program `ptxtune` is missing; install the package with pip, or put the program on PATH")


@dataclass(frozen=True)
class Terms:
    """What the tuner says of itself in its `ready` event."""

    compile_timeout_s: float
    stop_timeout_s: float
    gpu_bytes: int
    gpu_copies: int
    float_poison: int
    integer_poison: int

    @staticmethod
    def of(ready: Event) -> Terms:
        return Terms(**{field.name: ready[field.name] for field in fields(Terms)})


def _raise_for(code: int, message: str) -> None:
    if code in (0, 1):
        return
    if code == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    raise (InputError if code == 2 else MachineError)(message.strip() or f"ptxtune ended with status {code}")


def _command(arguments: Iterable[object]) -> list[str]:
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:  # `subprocess` would report every exit code as 0.
        raise MachineError(
            "this process ignores SIGCHLD, so it cannot learn how ptxtune ended; "
            "call signal.signal(signal.SIGCHLD, signal.SIG_DFL) first"
        )
    return [_program(), *map(str, arguments)]


def output_of(*arguments: object) -> str:
    done = subprocess.run(_command(arguments), input="", capture_output=True, text=True, check=False)
    _raise_for(done.returncode, done.stderr.removeprefix("error: "))
    return done.stdout


@functools.cache
def version() -> str:
    return output_of("--version").strip()


def terms() -> Terms:
    return Terms.of(json.loads(output_of("serve")))


def device_flags(ordinal: int) -> dict[str, int]:
    """A context of this process is idle while it waits for the run, so it must not count as another user's."""
    flags, active = ctypes.c_uint(), ctypes.c_int()
    with contextlib.suppress(OSError):
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        driver.cuDevicePrimaryCtxGetState(ordinal, ctypes.byref(flags), ctypes.byref(active))
    return {"device": ordinal, "idle-processes": active.value}


def is_watched() -> bool:
    """Whether standard error can redraw a line: a terminal or a notebook."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class _Follower:
    """Takes a job's events as they come."""

    def __init__(self, display: Display) -> None:
        self.terms: Terms | None = None
        self.messages: list[str] = []
        self.done: Event | None = None
        self._display = display
        self._shown = ""

    def take(self, event: Event) -> None:
        if event["event"] == "ready":
            self.terms = Terms.of(event)
        elif event["event"] == "message":
            self.messages.append(event["text"] if event["level"] == "info" else f"{event['level']}: {event['text']}")
        elif event["event"] == "progress" and event["text"] and self._display.progress:
            self._shown = (self._display.label + event["text"]).ljust(len(self._shown))
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)
        elif event["event"] == "done":
            self.done = event

    def wipe_progress(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)


def _stop(process: subprocess.Popen[bytes], terms: Terms | None) -> None:
    """The program ends its own children, and they die with it. Until it is ready, it has none."""
    try:
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=terms.stop_timeout_s if terms else 0)
    finally:
        process.kill()
        process.wait()


def _events(descriptor: int, reference: Reference | None) -> Iterator[Event]:
    """To the program's end. Meanwhile the reference answers, on the caller's own thread."""
    unread = b""
    with selectors.DefaultSelector() as waiting:
        for source in (descriptor,) if reference is None else (descriptor, reference):
            waiting.register(source, selectors.EVENT_READ)
        while True:
            for key, _ in waiting.select():
                if reference is not None and key.fileobj is reference:
                    reference.answer()
                elif chunk := os.read(descriptor, 1 << 16):
                    *lines, unread = (unread + chunk).split(b"\n")
                    yield from map(json.loads, lines)
                else:
                    return


def _request(arguments: Sequence[object]) -> bytes:
    words = list(map(str, arguments))
    for word in words:
        if word.encode(errors="replace").decode() != word:
            raise InputError(f"the path {os.fsencode(word)!r} is not UTF-8; rename it, or choose another")
    return json.dumps({"tune": words}).encode()


def tune(
    arguments: Sequence[object],
    room: Scratch,
    display: Display,
    descriptors: Sequence[int] = (),
    reference: Reference | None = None,
) -> None:
    """Returns when the program has ended, also after an exception such as KeyboardInterrupt."""
    follower = _Follower(display)
    with tempfile.TemporaryFile(dir=room.folder) as request, tempfile.TemporaryFile(dir=room.folder) as printed:
        request.write(_request(arguments))
        request.seek(0)
        with subprocess.Popen(
            _command(["serve", "--caller", os.getpid()]),
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=printed,
            env={**os.environ, "TMPDIR": str(room.folder)},
            pass_fds=[room.lifeline, *descriptors, *([reference.descriptor] if reference else [])],
        ) as process:
            assert process.stdout is not None
            try:
                for event in _events(process.stdout.fileno(), reference):
                    follower.take(event)
            except BaseException:
                _stop(process, follower.terms)
                raise
            finally:
                follower.wipe_progress()
        printed.seek(0)
        others = printed.read().decode(errors="replace")  # By kernels and commands, or for debugging.
    if follower.done is None:
        _raise_for(process.returncode or 3, others.removeprefix("error: "))
    else:
        _raise_for(follower.done["exit_code"], follower.done.get("error", ""))
    if display.warnings or "PTXTUNE_LOG" in os.environ:
        print(others, *(f"{message}\n" for message in follower.messages), sep="", end="", file=sys.stderr)
