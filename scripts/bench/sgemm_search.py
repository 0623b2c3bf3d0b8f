#!/usr/bin/env python3
"""Tunes sgemm with `--evals 60` for five seeds, with every cache cold, and judges the winners by an exhaustive tune.

Needs a GPU. Kernel Tuner takes most of the time, and needs what sgemm.py says; --no-peer leaves it out.
"""

import argparse
from statistics import median

from harness import PERCENT, SECONDS, Bench, BenchmarkError, Finding, Findings, Run, Verdicts, at_most, in_turns, main
from support.tuning import add_peer_flags, exhaustive_sgemm, sooner_than_peer, tune_checked

SEEDS = 5


def measure(bench: Bench) -> Findings:
    def search(seed: int) -> tuple[Run, Verdicts]:
        flags = ("--strategy", "model", "--evals", 60, "--seed", seed)
        return tune_checked(bench, "sgemm", f"sgemm-search-{seed}", *flags)

    runs = yield from in_turns(search, range(SEEDS))
    seconds = [run.wall_s for run, _ in runs]
    yield Finding(
        f"median of {SEEDS} seeds", median(seconds), SECONDS, at_most(2), ", ".join(map("{:.2f}".format, seconds))
    )

    # Both times come from the exhaustive run, so that drift between runs does not count as a worse choice.
    card = runs[0][1].card
    exhaustive = exhaustive_sgemm(bench, card)
    times, best = exhaustive["times_ms"], exhaustive["winner"]
    winners = [verdicts.winner["config"] for _, verdicts in runs]
    if unknown := set(winners) - set(times):
        raise BenchmarkError(f"the exhaustive tune has no time for the winner {unknown.pop()}")
    excesses = [times[winner] / times[best] - 1 for winner in winners]
    yield Finding("seeds that found the exhaustive winner", winners.count(best), note=best)
    each = ", ".join(map(PERCENT.format, excesses))
    yield Finding("slower than the exhaustive winner", median(excesses), PERCENT, at_most(0.02), each)
    yield sooner_than_peer(bench, card, median(seconds), 30)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_flags(parser)
    main(measure, parser, tuning=True)
