#!/usr/bin/env python3
"""Plans and runs thousands of launch shapes of one tiny kernel. Needs a GPU."""

import argparse
import math

from harness import SECONDS, TIMES, Bench, BenchmarkError, Finding, Findings, Run, at_most, below, count, in_turns, main
from support.tiny_spec import write_tiny_spec

BLOCK_SIZES = 100
STATED_SHAPES = 10_000  # The limits on time and memory are for this size.


def plan_and_run(bench: Bench, shapes: int) -> tuple[Run, Run]:
    folder = bench.folder()
    spec = write_tiny_spec(folder, {"GRID": range(1, shapes // BLOCK_SIZES + 1), "BLOCK": range(1, BLOCK_SIZES + 1)})
    planning = bench.ptxtune("plan", spec, "-o", folder / "plan")
    running, verdicts = bench.run_plan(folder / "plan")
    measured = sum(len(candidate["times_ms"]) == 5 for candidate in verdicts.right)
    if measured != shapes:
        raise BenchmarkError(f"only {measured} of {shapes} shapes are ok with 5 samples")
    return planning, running


def measure(bench: Bench) -> Findings:
    shapes = bench.options.shapes
    if shapes % 1000:
        raise BenchmarkError("--shapes must be a multiple of 1,000")
    (_, tenth), (planning, running) = yield from in_turns(lambda n: plan_and_run(bench, n), (shapes // 10, shapes))
    stated = shapes == STATED_SHAPES
    yield Finding(f"planning {shapes:,} shapes", planning.wall_s, SECONDS)
    yield Finding("running them", running.wall_s, SECONDS, at_most(10) if stated else None)
    megabytes = running.own_peak_bytes / 1e6 or math.nan
    yield Finding("the supervisor's peak memory", megabytes, "{:.0f} MB", below(200) if stated else None)
    growth = running.wall_s / tenth.wall_s
    yield Finding(f"against {shapes // 10:,} shapes", growth, TIMES, at_most(12), f"those took {tenth.wall_s:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=count(), default=STATED_SHAPES, help="a multiple of 1,000 (default: 10,000)")
    main(measure, parser)
