#!/usr/bin/env python3
"""Measures what `ptxtune tune --from` gains, and what a misleading file costs, by replaying recordings.

Prints a Markdown table of the share of the optimum that a search reaches: the mean over the seeds, and in brackets the
tenth percentile. Exits with 1 when a target is missed. Needs Python 3.11 and no GPU.
"""

import argparse
import csv
import gzip
import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from statistics import mean, quantiles

from tuning.bench import ROOT, Bench, BenchmarkError, Finding, median_ms
from tuning.search_rows import optimum_ms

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


def measure(bench: Bench, case: Case, start: Start) -> Shares:
    """A search does not plan by its limit, so its first tries are those of a shorter one."""
    optimum, folder = optimum_ms(case.recording), bench.folder()
    shares: Shares = {evals: [] for evals in TARGET_BY_EVALS}
    for seed in range(bench.options.seeds):
        flags = [flag for path in earlier_files(case, start, seed, folder) for flag in ("--from", path)]
        _, verdicts = bench.tune("--replay", case.recording, "--evals", LATE, "--seed", seed, *flags)
        tried = verdicts["candidates"]
        if len(tried) > LATE:
            raise BenchmarkError(f"a replay of {case.recording} reported more than {LATE} configurations")
        for evals, found in shares.items():
            found.append(max((optimum / median_ms(one) for one in tried[:evals] if one["status"] == "ok"), default=0))
    return shares


def print_row(name: str, results: list[dict[Start, Shares]]) -> None:
    cells = []
    for start, evals in COLUMNS:
        samples = [result[start][evals] for result in results]
        tenth = mean(quantiles(sample, n=10, method="inclusive")[0] for sample in samples)
        cells.append(f"{mean(map(mean, samples)):.3f} ({tenth:.2f})")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def findings_of(results: list[dict[Start, Shares]]) -> Iterator[Finding]:
    for evals, target in TARGET_BY_EVALS.items():
        share = mean(mean(result[Start.WARM][evals]) for result in results)
        yield Finding(f"warm, after {evals}", f"{share:.3f}", str(target), share >= target)
    for start in (Start.WARM, Start.SHUFFLED):
        loss = max(mean(result[Start.COLD][LATE]) - mean(result[start][LATE]) for result in results)
        yield Finding(f"{start.value}, the most below cold", f"{loss:.3f}", str(MOST_LOSS), loss <= MOST_LOSS)


def report(bench: Bench, cases: list[Case]) -> bool:
    """Returns whether every target is met."""
    if not cases:
        raise BenchmarkError("there are no two recordings of one kernel")
    titles = " | ".join(f"{start.value.capitalize()}, {evals}" for start, evals in COLUMNS)
    print(f"| Recording | {titles} |\n|---|{'--:|' * len(COLUMNS)}")
    results = []
    for case in cases:
        results.append({start: measure(bench, case, start) for start in Start})
        print_row(case.name, results[-1:])
    print_row("Mean", results)
    findings = list(findings_of(results))
    print("\n| What | Measured | Target | Met |\n|---|---|---|---|")
    for finding in findings:
        print(f"| {finding.what} | {finding.measured} | {finding.target} | {'yes' if finding.met else 'NO'} |")
    return all(finding.met for finding in findings)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--recordings", type=Path, help="a folder of KERNEL_GPU.csv.gz files: each GPU from the others")
    source.add_argument("--sizes", type=Path, help="a *.csv.gz whose first column is a size: each from the others")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder that holds the programs")
    parser.add_argument("--seeds", type=int, default=30, help="for each recording (default: 30)")
    parser.set_defaults(measurements=None)
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("--seeds must be 2 or more")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="ptxtune-benchmark-") as scratch:
        bench = Bench(arguments, Path(scratch))
        try:
            cases = size_cases(arguments.sizes, bench.folder()) if arguments.sizes else gpu_cases(arguments.recordings)
            return 0 if report(bench, cases) else 1
        except (BenchmarkError, OSError) as error:
            print(error, file=sys.stderr)
            return 2


if __name__ == "__main__":
    sys.exit(main())
