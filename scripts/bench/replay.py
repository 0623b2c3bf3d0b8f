#!/usr/bin/env python3
"""Replays recorded tunes, and measures the share of the optimum that the model's search finds. Needs no GPU."""

import argparse
from pathlib import Path
from statistics import mean, median

from harness import SECONDS, SHARE, Bench, BenchmarkError, Finding, Findings, at_least, below, count, main
from support.recordings import optimum_ms, replay

SHARE_BY_EVALS = {50: 0.92, 100: 0.97, 200: 0.995}


def measure(bench: Bench) -> Findings:
    recordings = sorted(bench.options.recordings.glob("*.csv.gz"))
    if not recordings:
        raise BenchmarkError(f"{bench.options.recordings} holds no *.csv.gz files")
    shares: dict[int, list[float]] = {evals: [] for evals in SHARE_BY_EVALS}
    slowest_s = 0.0
    for recording in recordings:
        optimum = optimum_ms(recording)
        for evals, medians in shares.items():
            runs = [replay(bench, recording, evals, seed, "--strategy", "model") for seed in range(bench.options.seeds)]
            medians.append(median(optimum / verdicts.best_ms for _, verdicts in runs))
            slowest_s = max(slowest_s, *(run.cpu_s for run, _ in runs))
            yield Finding(f"{recording.name}, median after {evals}", medians[-1], SHARE)
    for evals, target in SHARE_BY_EVALS.items():
        yield Finding(f"mean after {evals}", mean(shares[evals]), SHARE, at_least(target))
    yield Finding("CPU time of the slowest replay", slowest_s, SECONDS, below(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, help="a folder of *.csv.gz files")
    parser.add_argument("--seeds", type=count(), default=30, help="for each recording (default: 30)")
    main(measure, parser)
