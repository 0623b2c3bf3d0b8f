#!/usr/bin/env python3
"""Measures whether `ptxtune diff` tells a changed answer from a sum in another order. Needs a GPU.

Each version of scripts/sum_orders.cu is tuned alone, with no reference and the default tolerance. Times are not judged.
Exits 1 when a right version is taken for a change, or when half of the terms can go unnoticed.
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

from diff_benchmark import call

SCRIPTS = Path(__file__).resolve().parent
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
source = {json.dumps(str(SCRIPTS / "sum_orders.cu"))}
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


def tally(program: Path, case: Case) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        runs = {order: Path(scratch, str(order)) for order in (*RIGHT, *WRONG)}
        for order, run in runs.items():
            run.with_suffix(".toml").write_text(case.spec(order))
            call(program, "tune", run.with_suffix(".toml"), "-o", run)

        def fails(old: int, new: int) -> int:
            return call(program, "diff", runs[old], runs[new], "--threshold", "1000000", allowed=(0, 1))

        found = Counter({name: fails(0, order) for order, name in WRONG.items()})
        found["false"] = sum(itertools.starmap(fails, itertools.combinations(RIGHT, 2)))
    missed = [name for name in WRONG.values() if not found[name]]
    if found["false"] or missed:
        print(f"{case}: {found['false']} false changes; missed: {', '.join(missed) or 'none'}", flush=True)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SCRIPTS.parent / "build", help="the folder with the two programs")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1))
    args = parser.parse_args()
    cases = [Case(name, init, *shape) for name in TYPES for init in ("random", "normal") for shape in SHAPES]
    with ThreadPoolExecutor(args.jobs) as pool:
        found = sum(pool.map(lambda case: tally(args.build / "ptxtune", case), cases), Counter[str]())
    print(f"false changes: {found['false']} in {len(cases) * len(RIGHT) * (len(RIGHT) - 1) // 2} pairs of orders")
    for name in WRONG.values():
        print(f"{name}: caught {found[name]} of {len(cases)}")
    return 0 if found["false"] == 0 and found[WRONG[5]] == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
