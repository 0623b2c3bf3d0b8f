#!/usr/bin/env python3
"""Runs a plan in which a fifth of the candidates hang, fault or are wrong, and checks every status.

The cost of a failure is how much longer the plan takes than one of only good candidates, less the time limits that the
hanging ones use up, divided by the number of faults and timeouts.
"""

import argparse
import itertools
import json
import random
from collections import Counter
from collections.abc import Sequence

from harness import SECONDS, Bench, BenchmarkError, Finding, Findings, count, main
from support.drill import ELEMENTS, STATUS_OF_KERNEL, Drill, add_drill_flags

BAD_KERNELS = [kernel for kernel in STATUS_OF_KERNEL if kernel != "good"]


def mixed_kernels(size: int, seed: int) -> list[str]:
    rest = list(itertools.islice(itertools.cycle(BAD_KERNELS), size // 5))
    rest += ["good"] * (size - 1 - len(rest))
    random.Random(seed).shuffle(rest)
    return ["good", *rest]


def plan_of(kernels: Sequence[str], timeout: float) -> str:
    """The first kernel is the reference. Bad kernels are the fastest, so that the race keeps them."""
    candidates = [
        {
            "dims": {"N": number},
            "ptx": "mischief.ptx",
            "entry": kernel,
            "grid": ELEMENTS // 128,
            "block": 128,
            "args": [
                "out",
                "in",
                {"kind": "i32", "value": ELEMENTS},
                {"kind": "u32", "value": 2000 + 500 * number if kernel == "good" else 0},
            ],
        }
        for number, kernel in enumerate(kernels)
    ]
    plan = {
        "schema": "ptxtune.plan.v1",
        "kernel": "drill",
        "measure": {"timeout": timeout},
        "buffers": [
            {"name": "out", "type": "f32", "len": ELEMENTS, "role": "out"},
            {"name": "in", "type": "f32", "len": ELEMENTS, "role": "in", "init": "random"},
        ],
        "checks": [{"buffer": "out"}],
        "reference": "first",
        "candidates": candidates,
    }
    return json.dumps(plan)


def timed_run(drill: Drill, kernels: Sequence[str]) -> float:
    """Each candidate must be there once, with its kernel's status."""
    (drill.folder / "plan.json").write_text(plan_of(kernels, drill.bench.options.timeout))
    run, verdicts = drill.bench.run_plan(drill.folder, "--fresh", variables=drill.variables)
    found = [(candidate["dims"]["N"], candidate["status"]) for candidate in verdicts.candidates]
    expected = [(number, STATUS_OF_KERNEL[kernel]) for number, kernel in enumerate(kernels)]
    if sorted(found) != expected or not verdicts.complete:
        wrong = [(number, kernels[number], status) for number, status in set(found) - set(expected)]
        raise BenchmarkError(f"{len(found)} verdicts for {len(expected)} candidates; wrong: {wrong}")
    drill.check_no_strays()
    return run.wall_s


def measure(bench: Bench) -> Findings:
    options, drill = bench.options, Drill.compiled(bench)
    kernels = mixed_kernels(options.candidates, options.seed)
    counts = Counter(STATUS_OF_KERNEL[kernel] for kernel in kernels)
    mixed_s = timed_run(drill, kernels)
    statuses = "every status right: " + ", ".join(f"{number} {status}" for status, number in counts.items())
    yield Finding(f"{len(kernels)} candidates, with a limit of {options.timeout} s", mixed_s, SECONDS, note=statuses)
    good_s = timed_run(drill, ["good"] * len(kernels))
    yield Finding("only good candidates", good_s, SECONDS)
    cost_s = (mixed_s - good_s - counts["timeout"] * options.timeout) / (counts["timeout"] + counts["fault"])
    yield Finding("a fault or timeout, beyond its limit", cost_s, "{:.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_drill_flags(parser)
    parser.add_argument("--candidates", type=count(5), default=200)
    parser.add_argument("--timeout", type=float, default=1.0, help="seconds for one launch")
    main(measure, parser)
