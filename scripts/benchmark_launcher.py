#!/usr/bin/env python3
"""Measures how much more host time the launcher of plans/linear.toml takes than cuLaunchKernel. Needs a GPU.

Arguments after `--` go to `ptxtune tune`.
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

MOST_EXTRA_NS = 1000
DEFAULT_TUNING = ["--set", "m=1,16,256", "--evals", "40"]


def output_of(*command: object) -> str:
    run = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        raise SystemExit(f"{command[0]} exited with {run.returncode}: {run.stderr[-2000:]}")
    return run.stdout


def measure(folder: Path, problem: dict[str, int], kernel: dict[str, Any]) -> float:
    """Prints one row, and returns the launcher's extra nanoseconds."""
    (launch,) = kernel["launches"]
    dims = kernel["dims"]
    m, n, k = (problem[name] for name in "mnk")
    grid = (n // (dims["BLOCK_X"] * dims["TILE_X"]), -(-m // (dims["BLOCK_Y"] * dims["TILE_Y"])))
    code = (folder / launch["cubin"], launch["entry"])
    exported, direct = map(float, output_of(folder / "benchmark", *code, m, n, k, *grid, *launch["block"][:2]).split())
    print(f"| {m} | {exported:.0f} ns | {direct:.0f} ns | {exported - direct:.0f} ns |", flush=True)
    return exported - direct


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
        print(f"{table['gpu']}\n\n| m | `linear_launch` | `cuLaunchKernel` | Extra |\n|--:|--:|--:|--:|")
        extra = [measure(folder, row["problem"], table["kernels"][row["kernel"]]) for row in table["problems"]]
    if max(extra) >= MOST_EXTRA_NS:
        raise SystemExit(f"the launcher took {MOST_EXTRA_NS} ns more, or worse")


if __name__ == "__main__":
    main()
