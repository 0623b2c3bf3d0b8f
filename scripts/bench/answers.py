#!/usr/bin/env python3
"""Measures whether `ptxtune diff` tells a changed answer from a sum in another order. Needs a GPU.

Each version of answers.cu is tuned alone, with no reference and the default tolerance. Times are not judged.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import NONE, Bench, Finding, Findings, count, exactly, main

SOURCE = Path(__file__).resolve().with_suffix(".cu")
TYPES = {"f16": ("__half", "float"), "bf16": ("__nv_bfloat16", "float"), "f32": ("float",) * 2, "f64": ("double",) * 2}
SHAPES = ((1, 65536), (200, 4096), (262144, 64))
RIGHT = range(5)
WRONG = {5: "half of the terms dropped", 6: "one element's sign flipped"}


@dataclass(frozen=True)
class Case:
    type: str
    init: str
    rows: int
    terms: int

    def spec(self, order: int) -> str:
        element, total = TYPES[self.type]
        return f"""[kernel]
name = "rows_dot"
source = {json.dumps(str(SOURCE))}
options = ["-DORDER={order}", "-DELEMENT={element}", "-DSUM={total}"]
[buffers]
y = {{ type = "{self.type}", len = {self.rows}, role = "out" }}
a = {{ type = "{self.type}", len = {self.rows * self.terms}, role = "in", init = "{self.init}" }}
x = {{ type = "{self.type}", len = {self.terms}, role = "in", init = "{self.init}" }}
[[launch]]
grid = {self.rows}
block = 32
args = ["y", "a", "x", {{ i32 = {self.terms} }}]
[measure]
repeats = 5
"""


def tally(bench: Bench, case: Case) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        runs = {order: Path(scratch, str(order)) for order in (*RIGHT, *WRONG)}
        for order, run in runs.items():
            run.with_suffix(".toml").write_text(case.spec(order))
            bench.ptxtune("tune", run.with_suffix(".toml"), "-o", run, variables=bench.warm)
            bench.verdicts(run / "verdicts.json")

        def fails(old: int, new: int) -> int:
            return bench.ptxtune("diff", runs[old], runs[new], "--threshold", "1000000", allowed=(0, 1)).code

        found = Counter({name: fails(0, order) for order, name in WRONG.items()})
        found["false"] = sum(itertools.starmap(fails, itertools.combinations(RIGHT, 2)))
    missed = [name for name in WRONG.values() if not found[name]]
    if found["false"] or missed:
        print(f"{case}: {found['false']} false changes; missed: {', '.join(missed) or 'none'}", file=sys.stderr)
    return found


def measure(bench: Bench) -> Findings:
    cases = [Case(name, init, *shape) for name in TYPES for init in ("random", "normal") for shape in SHAPES]
    with ThreadPoolExecutor(bench.options.jobs) as pool:
        found = sum(pool.map(lambda case: tally(bench, case), cases), Counter[str]())
    pairs = len(cases) * len(RIGHT) * (len(RIGHT) - 1) // 2
    yield Finding("false changes", found["false"], target=NONE, note=f"in {pairs} pairs of orders")
    yield Finding(f"{WRONG[5]}, caught", found[WRONG[5]], target=exactly(len(cases)))
    yield Finding(f"{WRONG[6]}, caught", found[WRONG[6]], note=f"of {len(cases)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=count(), default=min(8, os.cpu_count() or 1), help="cases at once")
    main(measure, parser)
