#!/usr/bin/env python3
"""Calls the exported launcher of plans/linear.toml at tuned and untuned sizes. Needs a GPU.

It compares the answers with the CPU's, the GPU's time with the verdicts, and the host's time with cuLaunchKernel's.
"""

import argparse
import json
import os
from pathlib import Path

from harness import NONE, PERCENT, PLANS, Bench, Finding, Findings, Json, Verdicts, at_most, below, main, median_ms

MOST_EXTRA_NS, MOST_DIFFERENCE = 200, 0.02
UNTUNED_M = (3, 17, 100, 300)
DEFAULT_TUNING = ["--set", "m=1,16,256,1024", "--evals", "40"]


def host_time(calls: str, exported_ns: float, direct_ns: float) -> Finding:
    extra_ns, note = exported_ns - direct_ns, f"{exported_ns:.0f} ns in all"
    return Finding(f"{calls}: host time, more than cuLaunchKernel", extra_ns, "{:.0f} ns", below(MOST_EXTRA_NS), note)


def measure_tuned(bench: Bench, folder: Path, row: Json, verdicts: Verdicts, kernel: Json, cycle: bool) -> Findings:
    verdict = verdicts.candidate(row["chosen"])
    (launch,) = kernel["launches"]
    dims = kernel["dims"]
    m, n, k = (row["problem"][name] for name in "mnk")
    grid = (n // (dims["BLOCK_X"] * dims["TILE_X"]), -(-m // (dims["BLOCK_Y"] * dims["TILE_Y"])))
    direct_launch = (folder / launch["cubin"], launch["entry"], *grid, *launch["block"][:2])
    run = bench.command(folder / "benchmark", m, n, k, verdict["batch"], *direct_launch, variables=bench.warm)
    wrong, gpu_ms, exported_ns, direct_ns, cycling_ns, direct_cycling_ns = map(float, run.output.split())
    yield Finding(f"m={m}: wrong elements", int(wrong), target=NONE)
    difference = gpu_ms / median_ms(verdict) - 1
    note = f"{gpu_ms:.4f} ms, {difference:+.1%}"
    yield Finding(f"m={m}: GPU time, off the verdict by", abs(difference), PERCENT, at_most(MOST_DIFFERENCE), note)
    yield host_time(f"m={m}", exported_ns, direct_ns)
    if cycle:  # No cache of recent choices helps here.
        yield host_time(f"m cycling from 1 to {m}", cycling_ns, direct_cycling_ns)


def measure(bench: Bench) -> Findings:
    options, folder = bench.options, bench.folder()
    bench.ptxtune(
        "tune", PLANS / "linear.toml", "-o", folder, *(options.tuning or DEFAULT_TUNING), variables=bench.warm
    )
    bench.ptxtune("export", folder, "--format", "launcher", "-o", folder / "linear.h", variables=bench.warm)
    table = json.loads(bench.ptxtune("export", folder, "--format", "json", variables=bench.warm).output)
    flags = ["-std=c++17", "-O2", f"-I{folder}", f"-I{options.cuda}/include", "-o", folder / "benchmark"]
    bench.command("c++", Path(__file__).with_suffix(".cc"), *flags, "-l:libcuda.so.1")
    problems = bench.sweep(folder)
    largest_m = max(row["problem"]["m"] for row, _ in problems)
    for (row, verdicts), exported in zip(problems, table["problems"], strict=True):
        kernel = table["kernels"][exported["kernel"]]
        yield from measure_tuned(bench, folder, row, verdicts, kernel, cycle=row["problem"]["m"] == largest_m)
    tuned = problems[0][0]["problem"]
    for m in (m for m in UNTUNED_M if m < largest_m):
        run = bench.command(folder / "benchmark", m, tuned["n"], tuned["k"], variables=bench.warm)
        yield Finding(f"m={m}, untuned: wrong elements", int(run.output), target=NONE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", type=Path, default=os.environ.get("CUDA_HOME", "/usr/local/cuda"), help="for cuda.h")
    main(measure, parser, tuning=True)
