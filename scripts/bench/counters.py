#!/usr/bin/env python3
"""Compares --counters with Nsight Compute on three kernels, and times what it adds. Needs a GPU, CUPTI and ncu."""

import argparse
import csv
import statistics
from pathlib import Path

from harness import SECONDS, Bench, BenchmarkError, Finding, Findings, Verdicts, at_most, count, main

SPEC = """kernel = {{ name = "{entry}", source = "{source}" }}
space = {{ dims = {{ BLOCK = [32, 128, 256] }}, start = {{ BLOCK = 32 }} }}
buffers.x = {{ type = "f32", len = {inputs}, role = "in", init = "random" }}
buffers.y = {{ type = "f32", len = {outputs}, role = "out" }}
launch = [{{ entry = "{entry}", grid = "{threads} / BLOCK", block = "BLOCK", args = ["y", "x"] }}]
"""
KERNELS = {
    "memory_bound": {"threads": 2**24, "inputs": 2**26, "outputs": 2**26},
    "compute_bound": {"threads": 2**22, "inputs": 2**22, "outputs": 2**22},
    "latency_bound": {"threads": 2**12, "inputs": 2**20, "outputs": 2**12},
}
NCU_NAMES = {
    "dram_percent": "DRAM Throughput",
    "l2_percent": "L2 Cache Throughput",
    "l1_percent": "L1/TEX Cache Throughput",
    "sm_percent": "Compute (SM) Throughput",
    "occupancy_percent": "Achieved Occupancy",
}
MOST_POINTS, MOST_SECONDS = 3, 1.5


def ncu_figures(bench: Bench, verdicts: Verdicts, entry: str) -> dict[str, float]:
    """Of the winner's third launch in the runner, with clocks and caches left alone.

    ncu starts the runner again for each pass. If it replayed the kernel alone, restoring memory would empty L2.
    """
    folder = bench.folder()
    flags = ["--replay-mode=application", "--clock-control=none", "--cache-control=none"]
    flags += ["--section=SpeedOfLight", "--section=Occupancy", "--csv"]
    flags += [f"--kernel-name={entry}", "--launch-skip=2", "--launch-count=1", f"--log-file={folder / 'ncu.csv'}"]
    runner = (bench.program("ptxtune-runner"), verdicts.path.with_name("plan.json"), "--only", verdicts.winner["id"])
    bench.command("ncu", *flags, *runner, "-o", folder / "out.json", "--fresh", variables=bench.warm)
    rows = csv.DictReader(line for line in (folder / "ncu.csv").read_text().splitlines() if line.startswith('"'))
    return {row["Metric Name"]: float(row["Metric Value"]) for row in rows if row["Metric Name"] in NCU_NAMES.values()}


def measure(bench: Bench) -> Findings:
    for entry in bench.options.kernels:
        sizes = KERNELS[entry]
        spec = bench.folder() / "spec.toml"
        spec.write_text(SPEC.format(entry=entry, source=Path(__file__).resolve().with_suffix(".cu"), **sizes))
        added = []
        for _ in range(bench.options.runs):
            plain, _ = bench.tune(spec)
            counted, verdicts = bench.tune(spec, "--counters", keep_as=entry)
            added.append(counted.wall_s - plain.wall_s)
        ours = verdicts.winner["metrics"]
        if "limit_percent" not in ours:
            raise BenchmarkError(counted.errors)
        note = f"the median; at most {max(added):.2f} s"
        yield Finding(f"{entry}, time added", statistics.median(added), SECONDS, at_most(MOST_SECONDS), note)
        theirs = ncu_figures(bench, verdicts, entry)
        for metric, name in NCU_NAMES.items():
            gap, note = abs(ours[metric] - theirs[name]), f"{ours[metric]} against {theirs[name]}"
            yield Finding(f"{entry}, {metric} off ncu's", gap, "{:.1f} points", at_most(MOST_POINTS), note)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=count(), default=3, help="pairs of tunes for each kernel (default 3)")
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=list(KERNELS))
    main(measure, parser)
