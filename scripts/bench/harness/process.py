"""Runs one command, and measures its time and memory."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class BenchmarkError(Exception):
    """The benchmark cannot go on."""


@dataclass(frozen=True)
class Run:
    code: int
    output: str
    errors: str
    wall_s: float
    cpu_s: float  # With its children.
    peak_bytes: int  # Of the largest among it and its children.
    own_peak_bytes: int  # 0 if it ended before the first look.


class MemoryWatch(threading.Thread):
    """Polls a process's own high-water mark, because the kernel's usage figures include its children."""

    def __init__(self, pid: int) -> None:
        super().__init__()
        self.status = Path(f"/proc/{pid}/status")
        self.stop = threading.Event()
        self.peak_bytes = 0

    def run(self) -> None:
        while not self.stop.wait(0.005):
            with contextlib.suppress(OSError, IndexError):
                self.peak_bytes = int(self.status.read_text().split("VmHWM:")[1].split()[0]) * 1024


def run_measured(command: Sequence[str], environment: Mapping[str, str], allowed: Container[int]) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=err, env=environment)
        watch = MemoryWatch(process.pid)
        watch.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - start
        finally:
            watch.stop.set()
            watch.join()
        code = process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        output, errors = out.read(), err.read()
    if code not in allowed:
        raise BenchmarkError(f"{' '.join(command)} exited with {code}:\n{output[-1000:]}{errors[-3000:]}")
    return Run(code, output, errors, wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, watch.peak_bytes)
