"""A private temporary folder that goes away however its owner ends."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ptxtune.errors import MachineError


@dataclass(frozen=True)
class Scratch:
    folder: Path
    lifeline: int
    """A program that uses the folder must inherit it. Once no process has it open, the folder is removed."""


@contextlib.contextmanager
def scratch() -> Iterator[Scratch]:
    with contextlib.ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ptxtune-"))
            watched, lifeline = os.pipe()
            stack.callback(os.close, lifeline)
            with open(watched, "rb") as end:
                # In a session of its own, so that a signal to the caller's group spares it.
                cleaner = subprocess.Popen(
                    ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', folder],
                    stdin=end,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
        except OSError as error:
            raise MachineError(f"cannot make a temporary folder: {error}; set TMPDIR to a usable one") from error
        stack.callback(cleaner.wait)
        stack.callback(cleaner.kill)
        yield Scratch(Path(folder), lifeline)
