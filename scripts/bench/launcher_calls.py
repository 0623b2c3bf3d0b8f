#!/usr/bin/env python3
"""Calls exported launchers at random sizes and offsets, inside and outside the tuned range. Needs a GPU.

For each case it tunes a sweep, exports the launcher, and compares every element of every answer with the CPU's. A call
may be refused, unless the spec's `start` is right there, or it is a tuned problem with aligned pointers.

The cases are plans/linear.toml and plans/rmsnorm.toml, or folders that hold:

  spec.toml   the spec, whose buffers are all f32
  case.cc     the sizes, the buffers with their reference, and where `start` is right; see launcher_calls/driver.h
  flags       optional: flags for `ptxtune tune`, such as `--set n=256,4096 --evals 20`

Arguments after `--` replace a case's flags.
"""

import argparse
import itertools
import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import NONE, PLANS, SECONDS, Bench, BenchmarkError, Finding, Findings, Json, at_least, count, exactly, main

SOURCES = Path(__file__).resolve().with_suffix("")
FAILURES = {
    "wrong": "wrong elements",
    "canaries": "changed canaries",
    "faults": "faults",
    "refusals": "refusals where `start` is right",
    "touched": "refused calls that changed an output",
    "sizes": "served calls with wrong `get_sizes`",
}


@dataclass(frozen=True)
class Case:
    name: str
    spec: Path
    source: Path
    flags: str

    @staticmethod
    def shipped(name: str, flags: str) -> "Case":
        return Case(name, PLANS / f"{name}.toml", SOURCES / f"{name}.cc", flags)

    @staticmethod
    def read(folder: Path) -> "Case":
        for name in ("spec.toml", "case.cc"):
            if not (folder / name).is_file():
                raise BenchmarkError(f"{folder} holds no {name}")
        flags = (folder / "flags").read_text() if (folder / "flags").exists() else ""
        return Case(folder.resolve().name, folder / "spec.toml", folder / "case.cc", flags)


SHIPPED = (
    Case.shipped("linear", "--set m=1,16,256 --evals 30"),
    Case.shipped("rmsnorm", "--set rows=1,32,1024 --set cols=256,1024,4096 --evals 30"),
)


def text_of(problem: Json) -> str:
    return " ".join(f"{name}={value}" for name, value in problem.items() if isinstance(value, int))


def friendly_between(low: int, high: int) -> list[int]:
    """2, 3, 4, 6, 8, 12 and so on times the lower size."""
    sizes = (low * factor << doublings for doublings in range(high.bit_length()) for factor in (2, 3))
    return [size for size in sizes if size < high]


def friendly_problems(rows: list[Json]) -> Iterator[tuple[Json, set[str]]]:
    """Each untuned problem of friendly sizes, with the kernels that were chosen for its neighbours."""
    tuned = [row["problem"] for row in rows]
    axes = []
    for name in tuned[0]:
        values = sorted({problem[name] for problem in tuned})
        sides = {value: {value} for value in values}
        if isinstance(values[0], int):
            for low, high in itertools.pairwise(values):
                sides |= {size: {low, high} for size in friendly_between(low, high)}
        axes.append([(name, size, around) for size, around in sides.items()])
    for point in itertools.product(*axes):
        if (problem := {name: size for name, size, _ in point}) not in tuned:
            near = (row for row in rows if all(row["problem"][name] in around for name, _, around in point))
            yield problem, {row["chosen"] for row in near}


def measure_case(bench: Bench, case: Case) -> Findings:
    options, folder, warm = bench.options, bench.folder(), bench.warm
    tune = bench.ptxtune("tune", case.spec, "-o", folder, *(options.tuning or shlex.split(case.flags)), variables=warm)
    if not (folder / "sweep.json").exists():
        raise BenchmarkError(f"{case.name} is no sweep; give a constant several values")
    export = ("export", folder, "--prefix", "exported", "--format", "launcher", "-o", folder / "exported.h")
    bench.ptxtune(*export, variables=warm)
    table = json.loads(bench.ptxtune("export", folder, "--format", "json", variables=warm).output)
    includes = [f"-I{path}" for path in (folder, SOURCES, options.cuda / "include")]
    bench.command(
        "c++", "-std=c++17", "-O2", "-pthread", case.source, *includes, "-o", folder / "calls", "-l:libcuda.so.1"
    )

    rows = [row for row, _ in bench.sweep(folder)]
    friendly = list(friendly_problems(rows))
    lines = [f"tuned {text_of(row['problem'])}\n" for row in rows]
    (folder / "problems").write_text("".join(lines + [f"friendly {text_of(problem)}\n" for problem, _ in friendly]))
    run = bench.command(folder / "calls", options.calls, options.seed, folder / "problems", variables=warm)
    result = json.loads(run.output)

    for key, what in FAILURES.items():
        tally = result[key]
        note = f"in {tally['calls']:,} of the calls, first {tally['first']}" if tally["count"] else ""
        yield Finding(f"{case.name}: {what}", tally["count"], target=NONE, note=note)
    note = f"of {result['calls']:,}; {result['unaligned']:,} with offsets; {result['owed']:,} had to be"
    yield Finding(f"{case.name}: calls served", result["served"], target=at_least(1), note=note)
    yield Finding(f"{case.name}: kernels that served aligned calls", result["kernels"])

    # `start` is a tuned kernel only beside a problem that chose it. Elsewhere it is the fallback.
    fast = {row["chosen"] for row in rows} - {kernel["id"] for kernel in table["kernels"] if kernel.get("start")}
    choices = zip(friendly, result["friendly"], strict=True)
    slow = [(problem, choice) for (problem, near), choice in choices if choice not in fast | near]
    note = f"{text_of(slow[0][0])} takes {slow[0][1] or 'none'}" if slow else ""
    what = f"{case.name}: friendly sizes that take a tuned kernel"
    yield Finding(what, len(friendly) - len(slow), target=exactly(len(friendly)), note=note)
    yield Finding(f"{case.name}: time to tune", tune.wall_s, SECONDS, note=f"the calls took {run.wall_s:.1f} s")


def measure(bench: Bench) -> Findings:
    cases = [Case.read(folder) for folder in bench.options.case] or list(SHIPPED)
    chosen = [case for case in cases if bench.options.only in (None, case.name)]
    if not chosen:
        raise BenchmarkError(f"there is no case '{bench.options.only}', only {', '.join(case.name for case in cases)}")
    for case in chosen:
        yield from measure_case(bench, case)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--case", type=Path, action="append", default=[], metavar="FOLDER", help="run this instead; may be repeated")
    add("--only", metavar="NAME", help="run one of the cases")
    add("--calls", type=count(), default=1000, help="for each case (default: 1000)")
    add("--seed", type=count(0), default=0, help="seeds the calls (default: 0)")
    add("--cuda", type=Path, default=os.environ.get("CUDA_HOME", "/usr/local/cuda"), help="for cuda.h")
    main(measure, parser, tuning=True)
