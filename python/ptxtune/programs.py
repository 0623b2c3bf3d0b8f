"""Runs the `ptxtune` program, and turns its exit codes into exceptions."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib.metadata
import os
import re
import selectors
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ptxtune.errors import InputError, MachineError
from ptxtune.references import Reference
from ptxtune.scratch import Scratch

_ERASE = "\033[K"
_PATIENCE_S = 35  # The runner waits up to 30 s for a killed kernel to leave the GPU.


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


def _raise_for(code: int, log: str) -> None:
    if code in (0, 1):
        return
    if code == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    message = log[log.find("error: ") :].removeprefix("error: ") if "error: " in log else log
    raise (InputError if code == 2 else MachineError)(message.strip() or f"ptxtune ended with status {code}")


def _command(arguments: Iterable[object]) -> list[str]:
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:  # `subprocess` would report every exit code as 0.
        raise MachineError(
            "this process ignores SIGCHLD, so it cannot learn how ptxtune ended; "
            "call signal.signal(signal.SIGCHLD, signal.SIG_DFL) first"
        )
    return [_program(), *map(str, arguments)]


def output_of(*arguments: object) -> str:
    done = subprocess.run(_command(arguments), capture_output=True, text=True, check=False)
    _raise_for(done.returncode, done.stderr)
    return done.stdout


@functools.cache
def version() -> str:
    return output_of("--version").strip()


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


def _follow(chunks: Iterable[bytes], display: Display) -> str:
    """Redraws the progress line as it comes, and returns the rest."""
    log, shown = b"", ""
    try:
        for chunk in chunks:
            log += chunk
            for line in re.findall(f"\r([^\r\n]+){re.escape(_ERASE)}", chunk.decode(errors="replace"))[-1:]:
                shown = (display.label + line).ljust(len(shown))
                print(f"\r{shown}", end="", file=sys.stderr, flush=True)
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
    return re.sub(f"\r[^\r\n]*{re.escape(_ERASE)}", "", log.decode(errors="replace"))


def _stop(process: subprocess.Popen[bytes]) -> None:
    """The program ends its own children, and they die with it."""
    try:
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_PATIENCE_S)
    finally:
        process.kill()
        process.wait()


def _chunks(descriptor: int, reference: Reference | None) -> Iterator[bytes]:
    """What the program prints, to its end. Meanwhile the reference answers, on the caller's own thread."""
    with selectors.DefaultSelector() as waiting:
        for source in (descriptor,) if reference is None else (descriptor, reference):
            waiting.register(source, selectors.EVENT_READ)
        while True:
            for key, _ in waiting.select():
                if reference is not None and key.fileobj is reference:
                    reference.answer()
                elif chunk := os.read(descriptor, 1 << 16):
                    yield chunk
                else:
                    return


def run(
    arguments: Sequence[object],
    room: Scratch,
    display: Display,
    descriptors: Sequence[int] = (),
    reference: Reference | None = None,
) -> None:
    """Returns when the program has ended, also after an exception such as KeyboardInterrupt."""
    with subprocess.Popen(
        _command(arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(room.folder), **({"PTXTUNE_PROGRESS": "1"} if display.progress else {})},
        pass_fds=[room.lifeline, *descriptors, *([reference.descriptor] if reference else [])],
    ) as process:
        assert process.stderr is not None
        try:
            log = _follow(_chunks(process.stderr.fileno(), reference), display)
        except BaseException:
            _stop(process)
            raise
    _raise_for(process.returncode, log)
    if display.warnings or "PTXTUNE_LOG" in os.environ:
        print(log, end="", file=sys.stderr)
