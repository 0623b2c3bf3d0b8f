#!/usr/bin/env python3
"""Tunes sgemm exhaustively, from source to checked winner with every cache cold, and so does Kernel Tuner.

Needs a GPU. The peer needs kernel_tuner 1.5.0, cuda-bindings and cupy, unless --measurements holds its results.
"""

import argparse

from harness import MILLISECONDS, SECONDS, Bench, Finding, Findings, main
from support.tuning import add_peer_flags, exhaustive_sgemm, sooner_than_peer, tune_checked


def measure(bench: Bench) -> Findings:
    run, verdicts = tune_checked(bench, "sgemm", "sgemm", "--strategy", "exhaustive")
    exhaustive_sgemm(bench, verdicts.card, verdicts)  # For sgemm_search.py, with the same --measurements.
    yield Finding("the whole command", run.wall_s, SECONDS, note=f"{len(verdicts.right)} right")
    yield Finding("the winner", verdicts.best_ms, MILLISECONDS, note=verdicts.winner["config"])
    yield sooner_than_peer(bench, verdicts.card, run.wall_s, 10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_flags(parser)
    main(measure, parser, tuning=True)
