"""What the drills share: the kernels in tests/failure/mischief.cu, and a folder whose processes can be found."""

import argparse
import contextlib
import time
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Bench, BenchmarkError

ELEMENTS = 1024

STATUS_OF_KERNEL = {
    "good": "ok",
    "spins": "timeout",
    "null_store": "fault",
    "writes_half": "wrong_result",
    "spins_on_launch_5": "timeout",
    "misaligned_load": "fault",
    "nan_at_7": "wrong_result",
    "traps": "fault",
    "writes_past_end": "wrong_result",
    "faults_on_launch_20": "fault",
    "writes_input": "wrong_result",
    "right_once": "wrong_result",
}


def add_drill_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--seed", type=int, default=1)


@dataclass(frozen=True)
class Drill:
    """A folder with the compiled kernels."""

    bench: Bench
    folder: Path

    @staticmethod
    def compiled(bench: Bench) -> "Drill":
        folder, flags = bench.folder(), ("-ptx", "-arch=compute_75", "-allow-unsupported-compiler")
        bench.command(bench.options.nvcc, *flags, ROOT / "tests/failure/mischief.cu", "-o", folder / "mischief.ptx")
        return Drill(bench, folder)

    @property
    def variables(self) -> dict[str, str]:
        return self.bench.caches_in(self.folder)

    def processes(self) -> list[int]:
        """The live programs that were started with `variables`, and their children."""
        marker = f"XDG_CACHE_HOME={self.variables['XDG_CACHE_HOME']}".encode()
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_ours = (process / "comm").read_text().startswith("ptxtune")
                if is_ours and marker in (process / "environ").read_bytes():
                    found.append(int(process.name))
        return found

    def check_no_strays(self) -> None:
        deadline = time.monotonic() + 10
        while strays := self.processes():
            if time.monotonic() > deadline:
                raise BenchmarkError(f"stray processes: {strays}")
            time.sleep(0.01)
