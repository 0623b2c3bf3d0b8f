"""A private temporary folder that goes away however its owner ends."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ptxtune.errors import MachineError


class Scratch:
    """A program that uses the folder must inherit `lifeline`. Once no process has that open, the folder is removed."""

    def __init__(self) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="ptxtune-"))
            watched, self.lifeline = os.pipe()
            with open(watched, "rb") as end:
                # In a session of its own, so that a signal to the caller's group spares it.
                self._cleaner = subprocess.Popen(
                    ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', self.folder],
                    stdin=end,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
        except OSError as error:
            raise MachineError(f"cannot make a temporary folder: {error}; set TMPDIR to a usable one") from error

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self._cleaner.kill()
        self._cleaner.wait()
        os.close(self.lifeline)
