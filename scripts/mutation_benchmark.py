#!/usr/bin/env python3
"""Tunes right and wrong variants of reductions, softmaxes, stencils and matrix products with the default tolerances.

Every fault is faster than every right variant, so it wins unless it is refused. Exits with 1 when a planted fault
is not `wrong_result`, or a right variant is not `ok` after an audit. The variants are in scripts/mutants.cu.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().with_name("mutants.cu")
VARIANTS = re.findall(r"^  k((?:Right|Fault)\w+),$", SOURCE.read_text(), re.MULTILINE)

# The C++ type, the default rtol, and magnitudes as far as the type reaches.
TYPES = {
    "f32": ("float", 1e-4, (1e-9, 1.0, 1e9)),
    "f16": ("__half", 1e-2, (1e-5, 1.0, 1e4)),
    "bf16": ("__nv_bfloat16", 5e-2, (1e-9, 1.0, 1e9)),
}
# The family in the source, and the terms of each sum.
FAMILIES = {
    "reduction": ("kReduction", 200),
    "long-reduction": ("kReduction", 16384),
    "softmax": ("kSoftmax", 200),
    "stencil": ("kStencil", 9),
    "product": ("kProduct", 200),
}


@dataclass(frozen=True)
class Case:
    family: str
    element: str
    magnitude: float
    signed: bool

    def __str__(self) -> str:
        return f"{self.family} {self.element} {self.magnitude:g} {'signed' if self.signed else 'positive'}"

    @property
    def terms(self) -> int:
        return FAMILIES[self.family][1]

    def shows_one_term(self) -> bool:
        """Whether a single term's share of the sum is beyond the type's tolerance. If not, its loss is no fault."""
        cancels = self.signed and self.family != "softmax"
        return (1 / math.sqrt(self.terms) if cancels else 1 / self.terms) > TYPES[self.element][1]

    def has_negative_inputs(self) -> bool:
        """Whether any may be. The reductions read only x, whose range is stated unless it is the default."""
        return self.signed or self.magnitude == 1 or FAMILIES[self.family][0] != "kReduction"

    def spec(self, seed: int) -> str:
        def init(size: float, offset: int) -> str:
            shape = f"normal = [0, {size!r}], " if self.signed else "" if size == 1 else f"random = [0, {size!r}], "
            return f"{{ {shape}seed = {2 * seed + offset} }}"

        # Scaled so that the outputs, too, are of about that magnitude.
        scale = 1 / (math.sqrt(self.terms) * 2 if self.signed else self.terms)
        if self.family == "softmax":
            scale = self.magnitude * 16
        return f"""
[kernel]
name = "mutant"
source = {json.dumps(str(SOURCE))}
options = ["-DELEMENT={TYPES[self.element][0]}", "-DFAMILY={FAMILIES[self.family][0]}"]
[space.dims]
VARIANT = {list(range(len(VARIANTS)))}
[buffers]
x = {{ type = "{self.element}", len = {256 * self.terms}, role = "in", init = {init(self.magnitude, 0)} }}
w = {{ type = "{self.element}", len = {16 * self.terms}, role = "in", init = {init(1.0, 1)} }}
y = {{ type = "{self.element}", len = 256, role = "out" }}
scratch = {{ type = "f32", len = 256, role = "scratch" }}
[[launch]]
grid = 2
block = 128
args = [
  "y", "x", "w", "scratch", {{ i32 = "VARIANT" }}, {{ i32 = {self.terms} }}, {{ f32 = {scale!r} }},
  {{ u32 = {200_000 + 400 * self.terms} }},
]
[check]
reference = {{ VARIANT = 0 }}
[measure]
repeats = 8
"""


def all_cases() -> list[Case]:
    return [
        Case(family, element, magnitude, signed)
        for family, element, signed in itertools.product(FAMILIES, TYPES, (False, True))
        for magnitude in TYPES[element][2]
    ]


def tune(case: Case, folder: Path, options: argparse.Namespace) -> dict[str, Any]:
    """The verdicts, with every variant that is still `ok` audited."""
    environment = dict(os.environ)
    if options.fake:
        environment["LD_LIBRARY_PATH"] = str(options.build / "tests/fake")

    def run(program: str, *arguments: object) -> dict[str, Any]:
        command = [str(options.build / program), *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"{case}: {program} exited with {done.returncode}:\n{done.stderr}")
        verdicts: dict[str, Any] = json.loads((folder / "verdicts.json").read_text())
        return verdicts

    folder.mkdir()
    (folder / "spec.toml").write_text(case.spec(options.seed))
    verdicts = run("ptxtune", "tune", folder / "spec.toml", "-o", folder)
    for candidate in list(verdicts["candidates"]):
        if candidate["status"] == "ok" and "audit" not in candidate:
            verdicts = run("ptxtune-runner", folder, "-o", folder / "verdicts.json", "--only", candidate["id"])
    return verdicts


def judge(case: Case, verdicts: dict[str, Any], counts: Counter[str]) -> None:
    for candidate in verdicts["candidates"]:
        name, status = VARIANTS[candidate["dims"]["VARIANT"]], candidate["status"]
        if name == "FaultDropsOneTerm" and not case.shows_one_term():
            counts["slight"] += 1
            counts["slight refused"] += status == "wrong_result"
            continue
        is_right = name.startswith("Right") or (name == "FaultLosesSigns" and not case.has_negative_inputs())
        kind, wanted = ("right", "ok") if is_right else ("fault", "wrong_result")
        counts[kind] += 1
        if status != wanted:
            counts[f"{kind} misjudged"] += 1
            print(f"{case}: {name} is {status} {candidate['detail'] or candidate.get('accuracy')}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=SOURCE.parent.parent / "build", help="the folder that holds the programs")
    add("--seed", type=int, default=1, help="of the inputs")
    add("--cases", default="", metavar="REGEX", help="only these, such as 'stencil bf16 1e-09 signed'")
    add("--jobs", type=int, default=1, help="cases at once")
    add("--fake", action="store_true", help="use the fake driver")
    options = parser.parse_args()
    options.build = options.build.resolve()
    cases = [case for case in all_cases() if re.search(options.cases, str(case))]
    if not cases:
        parser.error("--cases matches no case")

    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        runs = [pool.submit(tune, case, Path(scratch) / str(number), options) for number, case in enumerate(cases)]
        for case, run in zip(cases, runs, strict=True):
            judge(case, run.result(), counts)
    print(f"{runs[0].result()['device']['name']}, seed {options.seed}, {len(cases)} cases")
    print(f"{counts['fault']} faults planted, {counts['fault misjudged']} not refused")
    print(f"{counts['right']} right variants, {counts['right misjudged']} refused")
    print(f"{counts['slight']} sums that lack a term smaller than the tolerance, {counts['slight refused']} refused")
    return int(counts["fault misjudged"] + counts["right misjudged"] > 0)


if __name__ == "__main__":
    sys.exit(main())
