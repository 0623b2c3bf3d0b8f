#!/usr/bin/env python3
"""Measures the CPU time of counting, listing and searching large spaces. Needs the fake driver, and no GPU."""

import argparse
from pathlib import Path

from harness import SECONDS, Bench, BenchmarkError, Finding, Findings, below, main
from support.tiny_spec import write_tiny_spec

EVALS = 32

STENCIL_DIMS = {
    "BX": range(8, 321, 8),
    "BY": [1, 2, 4, 8, 16],
    "TX": range(1, 11),
    "TY": range(1, 11),
    "STEPS": range(1, 11),
    "UNROLL": range(1, 11),
    "PAD": [0, 1],
}
STENCIL_CONSTRAINTS = [
    "32 <= BX * BY and BX * BY <= 1024",
    "STEPS % UNROLL == 0",
    "(BX * TX + 2 * STEPS + PAD) * (BY * TY + 2 * STEPS) * 8 <= 49152",
]

LETTERS = "ABCDEFGHIJKL"
TRILLION_CONSTRAINTS = {
    "loosely constrained": ["A * B <= 64", "C % D == 0"],
    "a fixed product": [f"{' * '.join(LETTERS)} == 5040"],
    "a small sum": [f"{' + '.join(LETTERS)} <= 20"],
    "equal pairs": [f"{a} == {b}" for a, b in zip(LETTERS[:6], reversed(LETTERS), strict=False)],
}


def build_space(bench: Bench, spec: Path, name: str) -> Findings:
    counting = bench.ptxtune("space", spec, "--count")
    legal = int(counting.output)
    yield Finding(f"{name}: counted", counting.cpu_s, "{:.3f} s", below(0.1), f"{legal:,} legal")
    listing = bench.ptxtune("space", spec)
    if len(set(listing.output.splitlines())) != legal:
        raise BenchmarkError(f"the listing of {spec} does not have {legal} distinct lines")
    yield Finding(f"{name}: each one printed", listing.cpu_s, "{:.3f} s")


def measure(bench: Bench) -> Findings:
    stencil = write_tiny_spec(bench.folder(), STENCIL_DIMS, STENCIL_CONSTRAINTS)
    yield from build_space(bench, stencil, "4,000,000 points")
    if bench.options.t1:
        yield from build_space(bench, bench.options.t1, bench.options.t1.name)
    # A whole run bounds the time to its first proposals.
    for name, constraints in TRILLION_CONSTRAINTS.items():
        spec = write_tiny_spec(bench.folder(), dict.fromkeys(LETTERS, range(1, 11)), constraints)
        run, verdicts = bench.tune(spec, "--strategy", "model", "--evals", EVALS, variables=bench.fake_driver)
        if len(verdicts.candidates) != EVALS:
            raise BenchmarkError(f"{name}: the tune tried {len(verdicts.candidates)} configurations, not {EVALS}")
        yield Finding(f"10^12 points, {name}: a whole tune of {EVALS}", run.cpu_s, SECONDS, below(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--t1", type=Path, help="a T1 file whose space is also built")
    main(measure, parser)
