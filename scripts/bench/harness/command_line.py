"""The flags that all benchmarks take, the turns of two builds, and the exit code."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from harness.bench import ROOT, Bench
from harness.findings import Finding, Findings
from harness.process import BenchmarkError
from harness.table import Table
from harness.verdicts import Json

EXIT_CODES = "Exits with 1 when a target is missed, and with 2 when it cannot go on."


def count(least: int = 1) -> Callable[[str], int]:
    """The type of a flag that counts something."""

    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return int(text)

    return number


def parse(parser: argparse.ArgumentParser, tuning: bool, built: bool) -> argparse.Namespace:
    parser.epilog = f"Arguments after `--` go to `ptxtune tune`. {EXIT_CODES}" if tuning else EXIT_CODES
    parser.set_defaults(build=ROOT / "build", beside=None, fake=False, keep=None)
    if built:
        add = parser.add_argument_group("flags of every benchmark").add_argument
        add("--build", type=Path, metavar="DIR", help="the folder that holds the programs (default: build)")
        add("--beside", type=Path, metavar="DIR", help="also measure these programs, in turns, and print both")
        add("--fake", action="store_true", help="use the fake driver of --build in place of a GPU")
        add("--keep", type=Path, metavar="DIR", help="keep the measured verdicts here, gzipped")
    words = sys.argv[1:]
    split = words.index("--") if tuning and "--" in words else len(words)
    return parser.parse_args(words[:split], argparse.Namespace(tuning=words[split + 1 :]))


def rows_of(builds: Sequence[Findings]) -> Iterator[list[Finding]]:
    """Each build's finding. The builds go first in turn."""
    order = list(builds)
    while True:
        order.reverse()
        try:
            step = {id(build): next(build) for build in order}
        except StopIteration:
            return
        if row := [finding for build in builds if (finding := step[id(build)])]:
            yield row


def run(measure: Callable[[Bench], Findings], options: argparse.Namespace, scratch: Path) -> int:
    shared: Json = {}
    benches = [Bench(options, options.build, Path(tempfile.mkdtemp(dir=scratch)), options.keep, shared)]
    if options.beside:
        kept = options.keep and options.keep / "beside"
        benches.append(Bench(options, options.beside, Path(tempfile.mkdtemp(dir=scratch)), kept, shared))
    table = Table(beside=len(benches) > 1)
    try:
        for row in rows_of([measure(bench) for bench in benches]):
            table.add(*row)
    except (BenchmarkError, OSError) as error:
        table.add_stop()
        print(error, file=sys.stderr)
        return 2
    finally:
        cards = sorted({card for bench in benches for card in bench.cards})
        print(f"\n{' and '.join(cards) or 'No GPU'}, {len(os.sched_getaffinity(0))} CPU cores.", flush=True)
    return int(table.missed > 0)


def main(
    measure: Callable[[Bench], Findings], parser: argparse.ArgumentParser, *, tuning: bool = False, built: bool = True
) -> NoReturn:
    """With `tuning`, `options.tuning` is what follows `--`. Without `built`, the benchmark uses no build folder."""
    options = parse(parser, tuning, built)
    with tempfile.TemporaryDirectory(prefix="ptxtune-bench-") as scratch:
        sys.exit(run(measure, options, Path(scratch)))
