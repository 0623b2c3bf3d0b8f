#!/usr/bin/env python3
"""Tunes sgemm exhaustively with `--compiler nvcc`, with every cache cold. Needs a GPU and nvcc."""

import argparse

from harness import MILLISECONDS, SECONDS, Bench, BenchmarkError, Finding, Findings, at_most, main
from support.tuning import tune_checked


def measure(bench: Bench) -> Findings:
    run, verdicts = tune_checked(bench, "sgemm", "sgemm-nvcc", "--strategy", "exhaustive", "--compiler", "nvcc")
    if verdicts.winner["code"] != "cubin":
        raise BenchmarkError("the winner did not run nvcc's machine code")
    note = f"{verdicts.json['compiler']}, {len(verdicts.right)} right, {run.cpu_s:.0f} CPU-seconds"
    yield Finding("the whole command", run.wall_s, SECONDS, at_most(22), note)
    yield Finding("the winner", verdicts.best_ms, MILLISECONDS, note=verdicts.winner["config"])


if __name__ == "__main__":
    main(measure, argparse.ArgumentParser(description=__doc__), tuning=True)
