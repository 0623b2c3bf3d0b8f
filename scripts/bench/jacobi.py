#!/usr/bin/env python3
"""Tunes a kernel of three microseconds ten times, and judges the winners by times that are measured without ptxtune.

Needs a GPU and cupy, and for the peer what sgemm.py says, unless --measurements holds their results.
"""

import argparse
from statistics import median

from harness import PERCENT, SECONDS, Bench, Finding, Findings, at_most, in_turns, main, median_ms
from support.tuning import add_peer_flags, independent, tune_checked

RUNS = 10


def measure(bench: Bench) -> Findings:
    runs = yield from in_turns(lambda number: tune_checked(bench, "jacobi", f"jacobi-{number}"), range(RUNS))
    winners, card = [verdicts.winner for _, verdicts in runs], runs[0][1].card
    distinct = f"{len({winner['id'] for winner in winners})} distinct winners"
    yield Finding(f"median of {RUNS} runs", median(run.wall_s for run, _ in runs), SECONDS, note=distinct)
    true_ms = independent(bench, "truth", "jacobi", card)["times_ms"]
    best = min(true_ms, key=true_ms.get)
    yield Finding("the true best", true_ms[best] * 1000, "{:.3f} us", note=best)
    excess = max(true_ms[winner["config"]] / true_ms[best] - 1 for winner in winners)
    yield Finding("worst winner, slower than the true best", excess, PERCENT, at_most(0.02))
    error = max(abs(median_ms(winner) / true_ms[winner["config"]] - 1) for winner in winners)
    yield Finding("worst error of the reported time", error, PERCENT, at_most(0.1))
    for peer in [] if bench.options.no_peer else independent(bench, "peer", "jacobi", card)["runs"]:
        note = (
            f"winner {true_ms[peer['winner']] / true_ms[best] - 1:.1%} slower than the true best, "
            f"reported as {peer['winner_ms'] * 1000:.1f} us"
        )
        yield Finding(f"Kernel Tuner {peer['version']}, unchecked", peer["seconds"], SECONDS, note=note)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_flags(parser)
    main(measure, parser, tuning=True)
