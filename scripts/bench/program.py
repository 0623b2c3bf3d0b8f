#!/usr/bin/env python3
"""Tunes 16 configurations of the stencil example as a whole program, with every cache cold. Needs a GPU and nvcc."""

import argparse
import contextlib

from harness import ROOT, SECONDS, TIMES, Bench, BenchmarkError, Finding, Findings, at_most, main

KNOBS = ("--dim", "TILE=4,8,16,32", "--dim", "kRows=1,2,4,8")
MOST_SECONDS, MOST_ERROR = 15, 0.05


def measure(bench: Bench) -> Findings:
    ptxtune, output = bench.program("ptxtune"), bench.folder()
    with contextlib.chdir(ROOT / "examples/stencil"):
        run = bench.command(ptxtune, "tune", "stencil.cu", *KNOBS, "-o", output, "--", bench.options.size, 100)
    verdicts = bench.verdicts(output / "verdicts.json")
    if len(verdicts.right) != 16:
        raise BenchmarkError(f"not every configuration was right:\n{run.output}")
    written_ms, winner_ms = (verdicts.json["program"][key] for key in ("written_ms", "winner_ms"))
    yield Finding("the whole command", run.wall_s, SECONDS, at_most(MOST_SECONDS), f"{run.cpu_s:.0f} CPU-seconds")
    note = f"{written_ms:.4g} ms as written, {winner_ms:.4g} ms with {verdicts.winner['config']}"
    yield Finding("the program's own kernels are faster", written_ms / winner_ms, TIMES, note=note)
    error = abs(winner_ms / verdicts.best_ms - 1)
    note = f"{verdicts.best_ms:.4g} ms was predicted"
    yield Finding("their time, off the predicted one", error, "{:.1%}", at_most(MOST_ERROR), note)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2048, metavar="N", help="the plate's side (default 2048)")
    main(measure, parser)
