#!/usr/bin/env python3
"""Tunes the epistemic pipeline on generated problems, and sets it against this card's copy bandwidth. Needs a GPU."""

import argparse

from harness import PLANS, Bench, Finding, Findings, main
from support.workload import findings_of

COPY_KERNEL = """
extern "C" __global__ void copy(uint4* to, const uint4* from) {
  const unsigned first = blockIdx.x * blockDim.x * ITEMS + threadIdx.x;
  uint4 held[ITEMS];
  for (int i = 0; i < ITEMS; ++i) held[i] = from[first + i * blockDim.x];
  for (int i = 0; i < ITEMS; ++i) to[first + i * blockDim.x] = held[i];
}
"""
COPY_BYTES = 1 << 30
COPY_SPEC = f"""
kernel = {{ name = "copy", source = "copy.cu" }}
space.dims = {{ BLOCK = [128, 256, 512], ITEMS = [1, 4] }}
buffers.from = {{ type = "u32", len = {COPY_BYTES // 4}, role = "in", init = "iota" }}
buffers.to = {{ type = "u32", len = {COPY_BYTES // 4}, role = "out" }}

[[launch]]
entry = "copy"
grid = ["{COPY_BYTES // 16} / BLOCK / ITEMS"]
block = ["BLOCK"]
args = ["to", "from"]
"""

CASES = {
    "all-stages": [],
    "validation": ["random_membership=1", "last_stage=5", "SOURCE=hash"],
    "1024-slots": ["literals=10", "models=1024", "bound=2"],
}


def copy_bandwidth(bench: Bench) -> float:
    """GB/s read plus written by the best of a few copy kernels."""
    folder = bench.folder()
    (folder / "copy.cu").write_text(COPY_KERNEL)
    (folder / "copy.toml").write_text(COPY_SPEC)
    return 2 * COPY_BYTES / bench.tune(folder / "copy.toml", variables=bench.warm)[1].best_ms / 1e6


def measure_case(bench: Bench, case: str, bandwidth: float) -> Findings:
    flags = [f"--set={setting}" for setting in CASES[case]] + bench.options.tuning
    _, verdicts = bench.tune(PLANS / "epistemic.toml", *flags, keep_as=case, variables=bench.warm)
    yield from findings_of(case, verdicts)
    membership = verdicts.winner["trace"]["model_membership"]["model_membership_bytes_written"]
    rate = membership / verdicts.best_ms / 1e6
    note = f"{membership / 1e6:.0f} MB at {rate:.0f} GB/s"
    yield Finding(f"{case}, rate of membership", rate / bandwidth, "{:.0%} of copy", note=note)


def measure(bench: Bench) -> Findings:
    bandwidth = copy_bandwidth(bench)
    yield Finding("copy of 1 GiB", bandwidth, "{:,.0f} GB/s")
    for case in bench.options.case or CASES:
        yield from measure_case(bench, case, bandwidth)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="default: all of them")
    main(measure, parser, tuning=True)
