#!/usr/bin/env python3
"""Measures how close a sweep with a budget comes to an exhaustive one, with every cache cold. Needs a GPU.

A configuration's loss is read from the exhaustive sweep, so a search's own timings cannot flatter it. Prints a Markdown
table, and exits with 1 when a target is missed. Arguments after `--` go to both sweeps.
"""

import argparse
import json
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from tuning.bench import ROOT, Bench, BenchmarkError, Json, Run, median_ms, winner_of

WINNER_WITHIN, TABLE_WITHIN = 0.03, 0.07
SPECS = {
    "linear": ["--set", "m=1,2,4,8,16,24,32,48,64,96,128,256,512,1024,2048,4096"],
    "rmsnorm": [],
}


@dataclass(frozen=True)
class Problem:
    chosen: str
    verdicts: Json

    def loss_of(self, candidate_id: str) -> float:
        for candidate in self.verdicts["candidates"]:
            if candidate["id"] == candidate_id and candidate["status"] == "ok":
                return median_ms(candidate) / median_ms(winner_of(self.verdicts)) - 1
        return math.inf


def sweep(bench: Bench, spec: str, *flags: object) -> tuple[Run, list[Problem]]:
    output = bench.folder()
    path = ROOT / "plans" / f"{spec}.toml"
    run = bench.run("ptxtune", "tune", path, *SPECS[spec], *bench.options.tuning, *flags, "-o", output)
    listed = json.loads((output / "sweep.json").read_text())["problems"]
    return run, [Problem(one["chosen"], json.loads((output / one["verdicts"]).read_text())) for one in listed]


def report(bench: Bench, spec: str) -> bool:
    """Returns whether the means over the seeds meet both targets."""
    options = bench.options
    run, truth = sweep(bench, spec)
    print(f"| {spec}, {truth[0].verdicts['device']['name']} | exhaustive | {run.wall_s:.2f} s | | |", flush=True)
    winners, tables = [], []
    for seed in range(options.seeds):
        run, found = sweep(bench, spec, "--budget", options.budget, "--max-kernels", options.kernels, "--seed", seed)
        pairs = list(zip(truth, found, strict=True))
        winners.append(max(known.loss_of(one.verdicts["best"]) for known, one in pairs))
        tables.append(max(known.loss_of(one.chosen) for known, one in pairs))
        print(f"| | seed {seed} | {run.wall_s:.2f} s | {winners[-1]:.1%} | {tables[-1]:.1%} |", flush=True)
    print(f"| | mean | | {mean(winners):.1%} of {WINNER_WITHIN:.0%} | {mean(tables):.1%} of {TABLE_WITHIN:.0%} |")
    return mean(winners) <= WINNER_WITHIN and mean(tables) <= TABLE_WITHIN


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", choices=SPECS, help="only this one")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder that holds the programs")
    parser.add_argument("--budget", type=float, default=8, help="in seconds (default: 8)")
    parser.add_argument("--kernels", type=int, default=6, help="in the table (default: 6)")
    parser.add_argument("--seeds", type=int, default=5, help="(default: 5)")
    parser.add_argument("tuning", nargs="*", help=argparse.SUPPRESS)
    parser.set_defaults(measurements=None)
    arguments = parser.parse_args()
    if arguments.seeds < 1:
        parser.error("--seeds must be positive")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    print("| Spec | Run | Time | Worst loss of a winner | Worst loss of the table |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="ptxtune-benchmark-") as scratch:
        bench = Bench(arguments, Path(scratch))
        try:
            met = [report(bench, spec) for spec in ([arguments.spec] if arguments.spec else SPECS)]
        except (BenchmarkError, OSError) as error:
            print(error, file=sys.stderr)
            return 2
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
