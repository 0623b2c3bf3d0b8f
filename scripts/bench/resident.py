#!/usr/bin/env python3
"""Tunes the shipped Datalog queries on a folder of graphs, and compares the winners with other engines' times.

The folder holds edge lists and an expected.json with each one's file and, for `tc` and `sg`, the size, iterations and
checksum. `doubling` is the closure again, by a non-linear rule. For `cspa`, it holds a folder for each program, and
expected.json has each head's rows and checksum. Every candidate is checked against those. The other engines' times
are for an H100; see docs/performance.md.
"""

import argparse
import json
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import (
    NONE,
    PLANS,
    SECONDS,
    TIMES,
    Bench,
    BenchmarkError,
    Finding,
    Findings,
    Json,
    at_least,
    count,
    main,
    median_ms,
)


@dataclass(frozen=True)
class Target:
    engine: str
    engine_ms: float
    speedup: float


TARGETS = {
    "tc:chain360": Target("xlog", 725, 30),
    "tc:tree4095": Target("xlog", 30.5, 30),
    "tc:random250": Target("xlog", 34.5, 30),
    "tc:grid21": Target("xlog", 100, 30),
    "tc:OL.cedge": Target("GPUlog", 38, 2),
    "tc:p2p-Gnutella04": Target("GPUlog", 200, 2),
    "tc:SF.cedge": Target("GPUlog", 764, 2),
    "tc:fe_body": Target("GPUlog", 1064, 2),
    "sg:ego-Facebook": Target("GPUlog", 551, 2),
    "sg:fe_sphere": Target("GPUlog", 1837, 2),
    "cspa:lbm": Target("unfused", 4.87, 4),
    "cspa:xz": Target("unfused", 7.91, 4),
    "cspa:nab": Target("unfused", 10.2, 4),
    "cspa:mcf": Target("unfused", 118, 4),
    "cspa:cactus": Target("unfused", 202, 4),
    "cspa:povray": Target("unfused", 552, 4),
}
DOUBLING = """[workload]
kind = "resident"
input = "edges.tsv"
rules = "tc(x, y) :- edge(x, y). tc(x, z) :- tc(x, y), tc(y, z)."

"""
# The entry of expected.json that says whether a graph has an answer for the query.
ANSWER_KEYS = {"tc": "tc", "sg": "sg", "doubling": "tc", "cspa": "value_flow"}


def spec_with_answer(query: str, graph: Path, answers: Json) -> str:
    """The shipped spec, reading `graph` and expecting the query's answer."""
    text = (PLANS / f"resident-{'cspa' if query == 'doubling' else query}.toml").read_text()
    if query == "doubling":
        text = DOUBLING + text[text.index("[problem]") :]
    text = re.sub(r"(?m)^input = .*$", lambda _: f"input = {json.dumps(str(graph.resolve()))}", text)
    text += "\n[workload.expect]\n"
    if query in ("tc", "sg"):
        text += f"iterations = {answers[query]['iterations']}\n"
    for head in answers if query == "cspa" else [ANSWER_KEYS[query]]:
        rows = answers[head]["rows" if query == "cspa" else "size"]
        text += f'heads.{head} = {{ rows = {rows}, checksum = "{answers[head]["checksum"]}" }}\n'
    return text


def describe(candidate: Json) -> str:
    if candidate["status"] != "ok":
        return f"{candidate['status']}: {candidate['config']}: {candidate['detail']}"
    profile = candidate["trace"]["profile"]
    phases = " ".join(f"{key[:-3]} {int(value) / 1e6:.3f}" for key, value in profile.items() if key.endswith("_ns"))
    return f"{median_ms(candidate):.3f} ms, {candidate['config']} [{phases}] {profile['fallback']}"


def measure_case(bench: Bench, case: str, known: Json) -> Findings:
    options, (query, graph) = bench.options, case.split(":")
    spec = bench.scratch / f"{query}-{graph}.toml"
    spec.write_text(spec_with_answer(query, options.graphs / known[graph].get("file", graph), known[graph]))
    flags = ("--evals", options.evals, *options.tuning)
    run, verdicts = bench.tune(spec, *flags, keep_as=spec.stem, variables=bench.warm, allowed=(0, 1))
    for candidate in verdicts.candidates if options.show_all else verdicts.failed:
        print(f"{case}: {describe(candidate)}", file=sys.stderr)
    if verdicts.has_winner:
        best_ms = verdicts.best_ms
        yield Finding(case, best_ms, "{:.3f} ms", note=describe(verdicts.winner))
    else:
        best_ms = math.nan
        yield Finding(case, best_ms, target=at_least(0), note="no winner")
    if target := TARGETS.get(case):
        yield Finding(
            f"{case}, faster than {target.engine}", target.engine_ms / best_ms, TIMES, at_least(target.speedup)
        )
    yield Finding(f"{case}, candidates not ok", len(verdicts.failed), target=NONE)
    yield Finding(f"{case}, tuned in", run.wall_s, SECONDS)


def measure(bench: Bench) -> Findings:
    known, named = json.loads((bench.options.graphs / "expected.json").read_text()), bench.options.cases
    every = [f"{query}:{graph}" for graph in known for query, key in ANSWER_KEYS.items() if key in known[graph]]
    cases = every if named == ["all"] else named or [case for case in TARGETS if case in every]
    if unknown := [case for case in cases if case not in every]:
        raise BenchmarkError(f"expected.json has no answer for {', '.join(unknown)}")
    if not cases:
        raise BenchmarkError("no graph in expected.json has a target; name some with --cases")
    for case in cases:
        yield from measure_case(bench, case, known)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path)
    parser.add_argument("--cases", nargs="+", help="such as tc:chain360, or all; by default, those with a target")
    parser.add_argument("--evals", type=count(), default=8)
    parser.add_argument("--show-all", action="store_true", help="print every candidate on standard error")
    main(measure, parser, tuning=True)
