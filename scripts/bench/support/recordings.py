"""Recorded tunes, as gzipped tables whose last column is the time."""

import csv
import gzip
from pathlib import Path

from harness import Bench, BenchmarkError, Run, Verdicts


def optimum_ms(recording: Path) -> float:
    with gzip.open(recording, "rt", newline="") as file:
        return min(float(row["time_ms"]) for row in csv.DictReader(file) if row["time_ms"][0].isdigit())


def replay(bench: Bench, recording: Path, evals: int, seed: int, *flags: object) -> tuple[Run, Verdicts]:
    run, verdicts = bench.tune("--replay", recording, "--evals", evals, "--seed", seed, *flags)
    if len(verdicts.candidates) > evals:
        raise BenchmarkError(f"a replay of {recording} tried more than {evals} configurations")
    return run, verdicts
