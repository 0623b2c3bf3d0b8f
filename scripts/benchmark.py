#!/usr/bin/env python3
"""Measures how soon ptxtune answers and whether the answer holds, with Kernel Tuner beside it.

Prints a Markdown table, and exits with 1 when a target is missed. Needs Python 3.11. The GPU rows
also need kernel_tuner 1.5.0, cuda-bindings and cupy, unless --measurements holds their results.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from tuning import search_rows, shapes_row, yardstick_rows
from tuning.bench import ROOT, Bench, BenchmarkError, Finding

ROWS: dict[str, Callable[[Bench], Iterator[Finding]]] = {
    "sgemm": yardstick_rows.sgemm,
    "sgemm-model": yardstick_rows.sgemm_model,
    "sgemm-nvcc": yardstick_rows.sgemm_nvcc,
    "beside": yardstick_rows.beside,
    "jacobi": yardstick_rows.jacobi,
    "shapes": shapes_row.shapes,
    "replay": search_rows.replay,
    "space": search_rows.space,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    add("--build", type=Path, default=ROOT / "build", help="the folder that holds the programs")
    add("--other-build", type=Path, help="another release's programs; the beside row needs it")
    add("--measurements", type=Path, help="saves, and later reuses, Kernel Tuner's runs and the true times")
    add("--keep", type=Path, help="a folder in which to keep the GPU rows' verdicts, gzipped")
    add("--recordings", type=Path, help="a folder of *.csv.gz recordings; the replay row needs it")
    add("--t1", type=Path, help="a T1 file whose space the space row also builds")
    add("--seeds", type=int, default=30, help="for each recording (default: 30)")
    add("--shapes", type=int, default=10_000, help="launch shapes, a multiple of 1,000 (default: 10,000)")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"unknown row '{unknown[0]}'; choose from {', '.join(ROWS)}")
    if arguments.seeds < 1 or arguments.shapes < 1 or arguments.shapes % 1000:
        parser.error("--seeds must be positive, and --shapes a positive multiple of 1,000")
    return arguments


def findings_of(row: str, bench: Bench) -> Iterator[Finding]:
    """A row that cannot run is a miss, and the others still run."""
    try:
        yield from ROWS[row](bench)
    except (BenchmarkError, OSError) as error:
        print(f"{row}: {error}", file=sys.stderr)
        yield Finding("the whole row", "did not run", "", met=False)


def main() -> int:
    arguments = parse_arguments()
    missed = False
    print("| Row | What | Measured | Target | Met |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="ptxtune-benchmark-") as scratch:
        bench = Bench(arguments, Path(scratch))
        for row in arguments.rows or [name for name in ROWS if name != "beside" or arguments.other_build]:
            for finding in findings_of(row, bench):
                met = {None: "", True: "yes", False: "NO"}[finding.met]
                print(f"| {row} | {finding.what} | {finding.measured} | {finding.target} | {met} |", flush=True)
                missed |= finding.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
