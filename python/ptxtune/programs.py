"""Finds and runs the `ptxtune` program, and turns its exit codes into exceptions."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib.metadata
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from ptxtune.errors import InputError, MachineError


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


def raise_for(code: int, message: str) -> None:
    if code in (0, 1):
        return
    if code == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    raise (InputError if code == 2 else MachineError)(message.strip() or f"ptxtune ended with status {code}")


def command(arguments: Iterable[object]) -> list[str]:
    if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:  # `subprocess` would report every exit code as 0.
        raise MachineError(
            "this process ignores SIGCHLD, so it cannot learn how ptxtune ended; "
            "call signal.signal(signal.SIGCHLD, signal.SIG_DFL) first"
        )
    return [_program(), *map(str, arguments)]


def output_of(*arguments: object) -> str:
    done = subprocess.run(command(arguments), input="", capture_output=True, text=True, check=False)
    raise_for(done.returncode, done.stderr.removeprefix("error: "))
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
