#!/usr/bin/env python3
"""Calls the exported launcher of plans/linear.toml at tuned and untuned sizes. Needs a GPU.

It compares the answers with the CPU's, the GPU's time with the verdicts, and the host's time with cuLaunchKernel's.
Exits with 1 when a target is missed. Arguments after `--` go to `ptxtune tune`.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tuning_run import PLANS, parse_benchmark_arguments

MOST_EXTRA_NS, MOST_DIFFERENCE = 1000, 0.02
UNTUNED_M = (3, 17, 100, 300)
DEFAULT_TUNING = ["--set", "m=1,16,256", "--evals", "40"]


def output_of(*command: object) -> str:
    run = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        raise SystemExit(f"{command[0]} exited with {run.returncode}: {run.stderr[-2000:]}")
    return run.stdout


def measure_tuned(folder: Path, row: dict[str, Any], kernel: dict[str, Any]) -> bool:
    """Prints one row, and returns whether it meets the targets."""
    candidates = json.loads((folder / row["verdicts"]).read_text())["candidates"]
    verdict = next(one for one in candidates if one["id"] == row["chosen"])
    (launch,) = kernel["launches"]
    dims = kernel["dims"]
    m, n, k = (row["problem"][name] for name in "mnk")
    grid = (n // (dims["BLOCK_X"] * dims["TILE_X"]), -(-m // (dims["BLOCK_Y"] * dims["TILE_Y"])))
    direct_launch = (folder / launch["cubin"], launch["entry"], *grid, *launch["block"][:2])
    printed = output_of(folder / "benchmark", m, n, k, verdict["batch"], *direct_launch)
    wrong, gpu_ms, exported_ns, direct_ns = map(float, printed.split())
    difference: float = gpu_ms / verdict["summary"]["median_ms"] - 1
    times = f"{gpu_ms:.4f} ms | {difference:+.1%} | {exported_ns:.0f} ns | {exported_ns - direct_ns:+.0f} ns"
    print(f"| {m} | {wrong:.0f} | {times} |", flush=True)
    return wrong == 0 and abs(difference) <= MOST_DIFFERENCE and exported_ns - direct_ns < MOST_EXTRA_NS


def measure_untuned(folder: Path, m: int, tuned: dict[str, int]) -> bool:
    wrong = int(output_of(folder / "benchmark", m, tuned["n"], tuned["k"]))
    print(f"| {m}, untuned | {wrong} | | | | |", flush=True)
    return wrong == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", type=Path, default=os.environ.get("CUDA_HOME", "/usr/local/cuda"), help="for cuda.h")
    options, tuning = parse_benchmark_arguments(parser)
    with tempfile.TemporaryDirectory() as temporary:
        folder: Path = (options.output or Path(temporary)).resolve()
        output_of(options.ptxtune, "tune", PLANS / "linear.toml", "-o", folder, *(tuning or DEFAULT_TUNING))
        output_of(options.ptxtune, "export", folder, "--format", "launcher", "-o", folder / "linear.h")
        table = json.loads(output_of(options.ptxtune, "export", folder, "--format", "json"))
        flags = ["-std=c++17", "-O2", f"-I{folder}", f"-I{options.cuda}/include", "-o", folder / "benchmark"]
        output_of("c++", Path(__file__).with_suffix(".cc"), *flags, "-l:libcuda.so.1")
        print(f"{table['gpu']}\n\n| m | Wrong elements | GPU | Against the verdict | Host | Against `cuLaunchKernel` |")
        print("|--:|--:|--:|--:|--:|--:|")
        rows = json.loads((folder / "sweep.json").read_text())["problems"]
        kernels = [table["kernels"][row["kernel"]] for row in table["problems"]]
        met = [measure_tuned(folder, row, kernel) for row, kernel in zip(rows, kernels, strict=True)]
        met += [measure_untuned(folder, m, rows[0]["problem"]) for m in UNTUNED_M]
    if not all(met):
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    main()
