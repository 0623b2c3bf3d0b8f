#!/usr/bin/env python3
"""Measures how close a sweep with a budget comes to an exhaustive one, with every cache cold. Needs a GPU.

A configuration's loss is read from the exhaustive sweep, so a search's own timings cannot flatter it.
"""

import argparse
import math
from statistics import mean

from harness import (
    PERCENT,
    PLANS,
    SECONDS,
    Bench,
    Finding,
    Findings,
    Json,
    Run,
    Verdicts,
    at_most,
    count,
    main,
    median_ms,
)

WINNER_WITHIN, TABLE_WITHIN = 0.03, 0.07
SPECS = {
    "linear": ["--set", "m=1,2,4,8,16,24,32,48,64,96,128,256,512,1024,2048,4096"],
    "rmsnorm": [],
}


def loss_of(candidate_id: str, truth: Verdicts) -> float:
    times = {candidate["id"]: median_ms(candidate) for candidate in truth.right}
    return times[candidate_id] / truth.best_ms - 1 if candidate_id in times else math.inf


def sweep(bench: Bench, spec: str, *flags: object) -> tuple[Run, list[tuple[Json, Verdicts]]]:
    output = bench.folder()
    run = bench.ptxtune("tune", PLANS / f"{spec}.toml", *SPECS[spec], *bench.options.tuning, *flags, "-o", output)
    return run, bench.sweep(output)


def measure_spec(bench: Bench, spec: str) -> Findings:
    options = bench.options
    run, whole = sweep(bench, spec)
    yield Finding(f"{spec}, exhaustive", run.wall_s, SECONDS)
    winners, tables = [], []
    for seed in range(options.seeds):
        run, found = sweep(bench, spec, "--budget", options.budget, "--max-kernels", options.kernels, "--seed", seed)
        pairs = list(zip(found, (truth for _, truth in whole), strict=True))
        winners.append(max(loss_of(verdicts.json["best"], truth) for (_, verdicts), truth in pairs))
        tables.append(max(loss_of(row["chosen"], truth) for (row, _), truth in pairs))
        note = f"worst loss of a winner {winners[-1]:.1%}, of the table {tables[-1]:.1%}"
        yield Finding(f"{spec}, seed {seed}", run.wall_s, SECONDS, note=note)
    yield Finding(f"{spec}, worst loss of a winner, mean", mean(winners), PERCENT, at_most(WINNER_WITHIN))
    yield Finding(f"{spec}, worst loss of the table, mean", mean(tables), PERCENT, at_most(TABLE_WITHIN))


def measure(bench: Bench) -> Findings:
    for spec in [bench.options.spec] if bench.options.spec else SPECS:
        yield from measure_spec(bench, spec)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", choices=SPECS, help="only this one")
    parser.add_argument("--budget", type=float, default=8, help="in seconds (default: 8)")
    parser.add_argument("--kernels", type=count(), default=6, help="in the table (default: 6)")
    parser.add_argument("--seeds", type=count(), default=5, help="(default: 5)")
    main(measure, parser, tuning=True)
