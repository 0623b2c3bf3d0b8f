#!/usr/bin/env python3
"""Runs examples/triton/matmul.py with Triton's autotuner and with ptxtune's, each with every cache cold.

Needs a GPU, PyTorch, Triton and the installed package.
"""

import argparse
import functools
import re
import runpy
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import torch
import triton

import ptxtune.triton
from harness import NONE, ROOT, SECONDS, TIMES, Bench, BenchmarkError, Finding, Findings, at_least, at_most, main

EXAMPLE = ROOT / "examples/triton/matmul.py"
LEAST_SPEED_UP, MOST_LOSS, MOST_HOST_TIME = 7, 0.02, 1.1


@dataclass(frozen=True)
class FirstCall:
    m: int
    seconds: float
    winner: str


def first_calls(bench: Bench, caches: Path, *python_flags: str) -> list[FirstCall]:
    run = bench.command(sys.executable, *python_flags, EXAMPLE, variables=bench.caches_in(caches))
    if "left to Triton" in run.errors:
        raise BenchmarkError(run.errors)
    print(run.errors, end="", file=sys.stderr)
    return [FirstCall(int(m), float(s), winner) for m, s, winner in re.findall(r"m=(\d+): (\S+) s, (.*)", run.output)]


def interleaved(rounds: int, measure: Callable[[Any], float], subjects: Sequence[Any]) -> list[float]:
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
    return interleaved(7, functools.partial(triton.testing.do_bench, return_mode="median"), launches)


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
    return interleaved(
        201, measure, [tuner(example["CONFIGS"][:2], ["m", "n", "k"])(example["matmul"].fn) for tuner in tuners]
    )


def measure(bench: Bench) -> Findings:
    theirs, caches = first_calls(bench, bench.folder()), bench.folder()
    stored = Path(bench.caches_in(caches)["XDG_CACHE_HOME"], "ptxtune/runs")
    ours = first_calls(bench, caches, "-m", "ptxtune.triton")
    runs = set(stored.glob("*"))
    again = first_calls(bench, caches, "-m", "ptxtune.triton")
    tuned_again = set(stored.glob("*")) - runs

    example = runpy.run_path(str(EXAMPLE))
    bench.cards.add(torch.cuda.get_device_name())
    for their, our, second in zip(theirs, ours, again, strict=True):
        note = f"Triton {their.seconds:.1f} s; a second process {second.seconds:.1f} s"
        yield Finding(f"m={our.m}: the first call", our.seconds, SECONDS, note=note)
        their_ms, our_ms = winners_ms(example, [their, our])
        loss, note = our_ms / their_ms - 1, f"{our_ms:.4f} ms against {their_ms:.4f} ms"
        yield Finding(f"m={our.m}: the winner, slower than Triton's", loss, "{:+.1%}", at_most(MOST_LOSS), note)
    speed_up = sum(call.seconds for call in theirs) / sum(call.seconds for call in ours)
    yield Finding(f"sooner than Triton {triton.__version__}", speed_up, TIMES, at_least(LEAST_SPEED_UP))
    yield Finding("keys that a second process tuned", len(tuned_again), target=NONE, note=f"of {len(runs)}")
    their_us, our_us = host_us(example)
    note = f"Triton's takes {their_us:.2f} us"
    yield Finding("host time of a tuned call", our_us, "{:.2f} us", at_most(MOST_HOST_TIME * their_us), note)


if __name__ == "__main__":
    main(measure, argparse.ArgumentParser(description=__doc__), built=False)
