#!/usr/bin/env python3
"""Measures the barrier gate's share of `ptxtune plan`, in CPU time with an empty compile cache. Needs no GPU."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from harness import PLANS, Bench, BenchmarkError, Finding, Findings, below, main


def share_of_gate(bench: Bench, spec: Path) -> Finding:
    folder = bench.folder()
    run = bench.ptxtune("plan", spec, "-o", folder, "--arch", bench.options.arch, variables={"PTXTUNE_LOG": "debug"})
    gate_s = sum(int(nanoseconds) for nanoseconds in re.findall(r"gate: \w+ took (\d+) ns", run.errors)) / 1e9
    if gate_s == 0:
        raise BenchmarkError(f"{spec}: the log holds no times of the gate")
    plan = json.loads((folder / "plan.json").read_text())
    verdicts = Counter(candidate["gate"]["verdict"] for candidate in plan["candidates"])
    verdicts.update("refused" for excluded in plan["excluded"] if excluded["status"] == "refused")
    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
    note = f"{gate_s * 1e3:.1f} ms of {run.cpu_s:.2f} s; {counts}"
    return Finding(spec.name, gate_s / run.cpu_s, "{:.2%}", below(0.1), note)


def measure(bench: Bench) -> Findings:
    for spec in bench.options.specs or sorted(PLANS.glob("*.toml")):
        yield share_of_gate(bench, spec)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", type=Path, help="default: every spec under plans/")
    parser.add_argument("--arch", default="sm_90")
    main(measure, parser)
