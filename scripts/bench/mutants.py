#!/usr/bin/env python3
"""Tunes right and wrong variants of reductions, softmaxes, stencils and matrix products with the default tolerances.

Every fault is faster than every right variant, so it wins unless it is refused. A planted fault must be
`wrong_result`, and a right variant `ok` after an audit. The variants are in mutants.cu.
"""

import argparse
import itertools
import json
import math
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import NONE, Bench, BenchmarkError, Finding, Findings, Verdicts, count, main

SOURCE = Path(__file__).resolve().with_suffix(".cu")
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


def tune(bench: Bench, case: Case) -> Verdicts:
    """The verdicts, with every variant that is still `ok` audited."""
    spec = bench.folder() / "spec.toml"
    spec.write_text(case.spec(bench.options.seed))
    _, verdicts = bench.tune(spec, variables=bench.warm, allowed=(0, 1))
    for candidate in verdicts.right:
        if "audit" not in candidate:
            only = ("--only", candidate["id"])
            _, verdicts = bench.run_plan(verdicts.path.parent, *only, variables=bench.warm, allowed=(0, 1))
    return verdicts


def judge(case: Case, verdicts: Verdicts, counts: Counter[str]) -> None:
    for candidate in verdicts.candidates:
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
            print(f"{case}: {name} is {status} {candidate['detail'] or candidate.get('accuracy')}", file=sys.stderr)


def measure(bench: Bench) -> Findings:
    cases = [case for case in all_cases() if re.search(bench.options.cases, str(case))]
    if not cases:
        raise BenchmarkError("--cases matches no case")
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(bench.options.jobs) as pool:
        for case, verdicts in zip(cases, pool.map(lambda case: tune(bench, case), cases), strict=True):
            judge(case, verdicts, counts)
    yield Finding("cases", len(cases), note=f"seed {bench.options.seed}")
    yield Finding("planted faults not refused", counts["fault misjudged"], target=NONE, note=f"of {counts['fault']}")
    yield Finding("right variants refused", counts["right misjudged"], target=NONE, note=f"of {counts['right']}")
    slight = "sums that lack a term smaller than the tolerance, refused"
    yield Finding(slight, counts["slight refused"], note=f"of {counts['slight']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="of the inputs")
    add("--cases", default="", metavar="REGEX", help="only these, such as 'stencil bf16 1e-09 signed'")
    add("--jobs", type=count(), default=1, help="cases at once")
    main(measure, parser)
