#!/usr/bin/env python3
"""Times repeated exhaustive tunes of the yardsticks, with every cache cold. Needs a GPU.

With --beside, the target is to be no slower than the other build.
"""

import argparse
from functools import partial
from statistics import median

from harness import SECONDS, Bench, Finding, Findings, Slack, in_turns, main
from support.tuning import tune_checked

# Starting CUDA varies by about as much as jacobi may differ.
RUNS_AND_SLACK = {"sgemm": (5, Slack(share=0.08)), "jacobi": (21, Slack(amount=0.15))}


def seconds_of(bench: Bench, kernel: str, number: int) -> float:
    return tune_checked(bench, kernel, f"{kernel}-{number}", "--strategy", "exhaustive")[0].wall_s


def measure(bench: Bench) -> Findings:
    for kernel in [bench.options.only] if bench.options.only else RUNS_AND_SLACK:
        runs, slack = RUNS_AND_SLACK[kernel]
        seconds = yield from in_turns(partial(seconds_of, bench, kernel), range(runs))
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        yield Finding(f"{kernel}, median of {runs} runs", median(seconds), SECONDS, slack, spread)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=RUNS_AND_SLACK)
    main(measure, parser, tuning=True)
