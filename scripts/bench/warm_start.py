#!/usr/bin/env python3
"""Measures what `ptxtune tune --from` gains, and what a misleading file costs, by replaying recordings.

Each figure is the share of the optimum that a search reaches, as a mean over the seeds. Needs no GPU.
"""

import argparse
import csv
import gzip
import random
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from statistics import mean, quantiles

from harness import SHARE, Bench, BenchmarkError, Finding, Findings, at_least, at_most, count, main, median_ms
from support.recordings import optimum_ms, replay

EARLY, LATE = 10, 50
TARGET_BY_EVALS = {EARLY: 0.93, LATE: 0.97}
MOST_LOSS = 0.02

Table = list[list[str]]  # The header, then the rows. The time is last.
Shares = dict[int, list[float]]  # By the number of tries, one for each seed.


class Start(Enum):
    COLD = "cold"
    WARM = "warm"
    SHUFFLED = "shuffled"
    REVERSED = "reversed"


COLUMNS = [(Start.COLD, EARLY), (Start.WARM, EARLY), *((start, LATE) for start in Start)]


@dataclass(frozen=True)
class Case:
    recording: Path
    earlier: list[Path]

    @property
    def name(self) -> str:
        return self.recording.name.removesuffix(".csv.gz")


def read_table(path: Path) -> Table:
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.reader(file))


def write_table(path: Path, table: Table) -> Path:
    with gzip.open(path, "wt", newline="", compresslevel=1) as file:
        csv.writer(file).writerows(table)
    return path


def each_from_the_others(recordings: list[Path]) -> list[Case]:
    if len(recordings) < 2:
        return []
    return [Case(one, [other for other in recordings if other != one]) for one in recordings]


def gpu_cases(folder: Path) -> list[Case]:
    """Files named KERNEL_GPU.csv.gz, of kernels that were recorded on several GPUs."""
    kernels: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*_*.csv.gz")):
        kernels.setdefault(path.name.rpartition("_")[0], []).append(path)
    return [case for recordings in kernels.values() for case in each_from_the_others(recordings)]


def size_cases(path: Path, folder: Path) -> list[Case]:
    header, *rows = read_table(path)
    sizes: dict[str, Table] = {}
    for size, *rest in rows:
        sizes.setdefault(size, [header[1:]]).append(rest)
    return each_from_the_others([write_table(folder / f"{header[0]}={size}.csv.gz", sizes[size]) for size in sizes])


def shuffled(table: Table, generator: random.Random) -> Table:
    header, *rows = table
    times = [row[-1] for row in rows]
    generator.shuffle(times)
    return [header, *([*row[:-1], time] for row, time in zip(rows, times, strict=True))]


def reversed_times(table: Table) -> Table:
    """The slowest becomes the fastest. Failures stay."""
    header, *rows = table
    return [header, *([*row[:-1], str(1 / float(row[-1]))] if row[-1][0].isdigit() else row for row in rows)]


def earlier_files(case: Case, start: Start, seed: int, folder: Path) -> list[Path]:
    if start in (Start.COLD, Start.WARM):
        return case.earlier if start is Start.WARM else []
    generator = random.Random(seed)
    tables = [read_table(path) for path in case.earlier]
    altered = [shuffled(table, generator) if start is Start.SHUFFLED else reversed_times(table) for table in tables]
    return [write_table(folder / f"{number}.csv.gz", table) for number, table in enumerate(altered)]


def shares_of(bench: Bench, case: Case, start: Start) -> Shares:
    """A search does not plan by its limit, so its first tries are those of a shorter one."""
    optimum, folder = optimum_ms(case.recording), bench.folder()
    shares: Shares = {evals: [] for evals in TARGET_BY_EVALS}
    for seed in range(bench.options.seeds):
        flags = [flag for path in earlier_files(case, start, seed, folder) for flag in ("--from", path)]
        tried = replay(bench, case.recording, LATE, seed, *flags)[1].candidates
        for evals, found in shares.items():
            found.append(max((optimum / median_ms(one) for one in tried[:evals] if one["status"] == "ok"), default=0))
    return shares


def findings_of(name: str, results: list[dict[Start, Shares]], judged: bool = False) -> Findings:
    for start, evals in COLUMNS:
        samples = [result[start][evals] for result in results]
        tenth = mean(quantiles(sample, n=10, method="inclusive")[0] for sample in samples)
        target = at_least(TARGET_BY_EVALS[evals]) if judged and start is Start.WARM else None
        what = f"{name}: {start.value}, after {evals}"
        yield Finding(what, mean(map(mean, samples)), SHARE, target, f"tenth percentile {tenth:.2f}")


def measure(bench: Bench) -> Findings:
    options = bench.options
    cases = size_cases(options.sizes, bench.folder()) if options.sizes else gpu_cases(options.recordings)
    if not cases:
        raise BenchmarkError("there are no two recordings of one kernel")
    results = []
    for case in cases:
        results.append({start: shares_of(bench, case, start) for start in Start})
        yield from findings_of(case.name, results[-1:])
    yield from findings_of("mean", results, judged=True)
    for start in (Start.WARM, Start.SHUFFLED):
        loss = max(mean(result[Start.COLD][LATE]) - mean(result[start][LATE]) for result in results)
        yield Finding(f"{start.value}, the most below cold", loss, SHARE, at_most(MOST_LOSS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--recordings", type=Path, help="a folder of KERNEL_GPU.csv.gz files: each GPU from the others")
    source.add_argument("--sizes", type=Path, help="a *.csv.gz whose first column is a size: each from the others")
    parser.add_argument("--seeds", type=count(2), default=30, help="for each recording (default: 30)")
    main(measure, parser)
