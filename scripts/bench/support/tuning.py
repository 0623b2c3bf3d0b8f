"""Tunes of the yardsticks from source to checked winner, and the measurements that they are set against."""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, TIMES, Bench, BenchmarkError, Finding, Json, Run, Verdicts, at_least, median_ms
from support.yardstick import spec_path


def add_peer_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--no-peer", action="store_true", help="leave out Kernel Tuner, and the targets that need it")
    add("--measurements", type=Path, metavar="FILE", help="saves, and later reuses, what ptxtune is set against")


def tune_checked(bench: Bench, kernel: str, name: str, *flags: object) -> tuple[Run, Verdicts]:
    run, verdicts = bench.tune(spec_path(kernel), *flags, *bench.options.tuning, keep_as=name)
    if not verdicts.complete or not verdicts.winner["checked"]:
        raise BenchmarkError(f"{name} did not end with a checked winner")
    return run, verdicts


def measured_once(bench: Bench, name: str, measure: Callable[[], Json]) -> Json:
    """Once for both builds, and for all runs with the same --measurements."""
    file: Path | None = bench.options.measurements
    if file and file.exists():
        bench.shared.update(json.loads(file.read_text()))
    if name not in bench.shared:
        bench.shared[name] = measure()
        if file:
            file.write_text(json.dumps(bench.shared, indent=1) + "\n")
    measurement: Json = bench.shared[name]
    return measurement


def exhaustive_sgemm(bench: Bench, card: str, verdicts: Verdicts | None = None) -> Json:
    """The winner, and each right configuration's time. `verdicts` are an exhaustive tune's, if one is at hand."""

    def measure() -> Json:
        whole = verdicts or tune_checked(bench, "sgemm", "sgemm", "--strategy", "exhaustive")[1]
        return {"winner": whole.winner["config"], "times_ms": {one["config"]: median_ms(one) for one in whole.right}}

    return measured_once(bench, " ".join([f"ptxtune sgemm on {card}", *bench.options.tuning]), measure)


def independent(bench: Bench, module: str, kernel: str, card: str) -> Json:
    """What a module of this package measures on that model of GPU, in a process of its own."""
    if bench.options.tuning:
        raise BenchmarkError(f"support/{module}.py measures the shipped spec, so no arguments may follow `--`")

    def measure() -> Json:
        result = bench.folder() / "result.json"
        path = os.pathsep.join(filter(None, [str(ROOT / "scripts/bench"), os.environ.get("PYTHONPATH")]))
        bench.command(sys.executable, "-m", f"support.{module}", kernel, result, variables={"PYTHONPATH": path})
        return dict(json.loads(result.read_text()))

    return measured_once(bench, f"{module} {kernel} on {card}", measure)


def sooner_than_peer(bench: Bench, card: str, seconds: float, least: float) -> Finding:
    what = "sooner than Kernel Tuner"
    if bench.options.no_peer:
        return Finding(what, math.nan, note=f"left out by --no-peer; the target is {least}x")
    peer = independent(bench, "peer", "sgemm", card)["runs"][0]
    note = (
        f"{peer['version']} tried {peer['configurations']} in {peer['seconds']:.1f} s; "
        f"{peer['winner']}, {peer['winner_ms']:.4f} ms"
    )
    return Finding(what, peer["seconds"] / seconds, TIMES, at_least(least), note)
