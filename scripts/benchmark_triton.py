#!/usr/bin/env python3
"""Runs examples/triton/matmul.py with Triton's autotuner and with ptxtune's, each with every cache cold.

Needs a GPU, PyTorch, Triton and the installed package. Prints a table, and exits with 1 when a target is missed.
"""

import argparse
import functools
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import torch
import triton

import ptxtune.triton

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/triton/matmul.py"
LEAST_SPEED_UP, MOST_LOSS, MOST_HOST_TIME = 7, 0.02, 1.02  # The last allows for the clock's noise.


@dataclass(frozen=True)
class FirstCall:
    m: int
    seconds: float
    winner: str


def first_calls(caches: Path, *python_flags: str) -> list[FirstCall]:
    names = ("TRITON_CACHE_DIR", "XDG_CACHE_HOME", "CUDA_CACHE_PATH")
    environment = {**os.environ, **{name: str(caches / name) for name in names}}
    run = subprocess.run([sys.executable, *python_flags, EXAMPLE], env=environment, capture_output=True, text=True)
    if run.returncode != 0 or "left to Triton" in run.stderr:
        raise SystemExit(run.stderr)
    print(run.stderr, end="", file=sys.stderr)
    return [FirstCall(int(m), float(s), winner) for m, s, winner in re.findall(r"m=(\d+): (\S+) s, (.*)", run.stdout)]


def in_turns(rounds: int, measure: Callable[[Any], float], subjects: Sequence[Any]) -> list[float]:
    rows = [[measure(subject) for subject in subjects] for _ in range(rounds)]
    return [median(column) for column in zip(*rows, strict=True)]


def launcher(example: dict[str, Any], m: int) -> Callable[..., object]:
    """Calls a kernel as the example does, on tensors of its own."""
    n, k = example["N"], example["K"]
    y, x, w = (torch.randn(shape, dtype=torch.float16, device="cuda") for shape in ((m, n), (m, k), (k, n)))

    def launch(kernel: Any, **config: object) -> object:
        return kernel[lambda c: (triton.cdiv(m, c["BM"]), n // c["BN"])](y, x, w, m, n, k, **config)

    return launch


def winners_ms(example: dict[str, Any], calls: Sequence[FirstCall]) -> list[float]:
    configs = {str(config): config for config in example["CONFIGS"]}
    launch = functools.partial(launcher(example, calls[0].m), example["matmul"].fn)
    launches = [functools.partial(launch, **configs[call.winner].all_kwargs()) for call in calls]
    return in_turns(7, functools.partial(triton.testing.do_bench, return_mode="median"), launches)


def host_us(example: dict[str, Any]) -> list[float]:
    """Too few calls at a time to fill the queue, so the host never waits for the GPU."""
    calls, launch = 100, launcher(example, 16)

    def measure(kernel: Any) -> float:
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(calls):
            launch(kernel)
        return (time.perf_counter() - began) / calls * 1e6

    tuners = (triton.autotune, ptxtune.triton.autotune)
    return in_turns(
        201, measure, [tuner(example["CONFIGS"][:2], ["m", "n", "k"])(example["matmul"].fn) for tuner in tuners]
    )


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory(prefix="ptxtune-benchmark-") as scratch:
        theirs = first_calls(Path(scratch, "triton"))
        ours = first_calls(Path(scratch, "ptxtune"), "-m", "ptxtune.triton")
        runs = set(Path(scratch).glob("ptxtune/XDG_CACHE_HOME/ptxtune/runs/*"))
        again = first_calls(Path(scratch, "ptxtune"), "-m", "ptxtune.triton")
        tuned_again = set(Path(scratch).glob("ptxtune/XDG_CACHE_HOME/ptxtune/runs/*")) - runs

    example = runpy.run_path(str(EXAMPLE))
    print(f"{torch.cuda.get_device_name()}, {len(os.sched_getaffinity(0))} cores, Triton {triton.__version__}\n")
    print("| m | Triton | ptxtune | A second process | Triton's winner | ptxtune's |\n|--:|--:|--:|--:|--:|--:|")
    losses = []
    for calls in zip(theirs, ours, again, strict=True):
        their_ms, our_ms = winners_ms(example, calls[:2])
        losses.append(our_ms / their_ms - 1)
        seconds = " | ".join(f"{call.seconds:.1f} s" for call in calls)
        print(f"| {calls[0].m} | {seconds} | {their_ms:.4f} ms | {our_ms:.4f} ms |", flush=True)
    speed_up = sum(call.seconds for call in theirs) / sum(call.seconds for call in ours)
    their_us, our_us = host_us(example)
    print(f"\n{speed_up:.1f} times sooner. A second process tuned {len(tuned_again)} of {len(runs)} keys.")
    print(f"A tuned call takes {our_us:.2f} us of the host's time, and Triton's {their_us:.2f} us.")
    is_fast = speed_up >= LEAST_SPEED_UP and max(losses) <= MOST_LOSS and our_us <= MOST_HOST_TIME * their_us
    return 0 if is_fast and not tuned_again else 1


if __name__ == "__main__":
    sys.exit(main())
