#!/usr/bin/env python3
"""Measures what `ptxtune validate` spends on large plans, and on files that are past the limits on input."""

import argparse
import gzip
import json
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import ROOT, SECONDS, Bench, Finding, Findings, exactly, main

MIB = 1 << 20
ANY_END = range(-64, 256)  # Signals are negative.


def write_plan(candidates: int, path: Path) -> None:
    head = {
        "schema": "ptxtune.plan.v1",
        "kernel": "scale",
        "buffers": [{"name": "x", "type": "f32", "len": 8, "role": "inout", "init": {"kind": "iota"}}],
    }
    args = [{"kind": "buffer", "name": "x"}, {"kind": "f32", "value": 2.0}, {"kind": "u32", "value": 8}]
    launch = {"ptx": "scale.ptx", "entry": "scale", "block": [32, 1, 1], "args": args}
    rows = (json.dumps({"dims": {"GRID": i + 1}, "grid": [i + 1, 1, 1], **launch}) for i in range(candidates))
    # Row by row: a child's peak memory starts from this process's.
    with path.open("w") as file:
        file.write(json.dumps(head)[:-1] + ', "candidates": [' + next(rows))
        file.writelines(",\n" + row for row in rows)
        file.write("]}")


def write_sparse(path: Path) -> None:
    path.write_text("{")
    os.truncate(path, 64 << 30)


def write_repeated(unit: bytes, mebibytes: int, path: Path) -> None:
    block = gzip.compress(unit * (MIB // len(unit)))
    path.write_bytes(gzip.compress(b'{"a": [') + block * mebibytes)


CASES: list[tuple[str, Callable[[Path], None], int]] = [
    ("plan of 10,000 candidates", partial(write_plan, 10_000), 0),
    ("plan of 100,000 candidates", partial(write_plan, 100_000), 0),
    ("file of 64 GiB", write_sparse, 2),
    ("gzip that unpacks to 8 GiB", partial(write_repeated, b" ", 8192), 2),
    ("500 MiB of opening brackets", partial(write_repeated, b"[", 500), 2),
    ("500 MiB of zeros in a list", partial(write_repeated, b"0,", 500), 2),
    ("500 MiB of small objects", partial(write_repeated, b'{"a":"b"},', 500), 2),
]


def measure(bench: Bench) -> Findings:
    shutil.copy(ROOT / "tests/samples/plan.v1/ptx/scale.ptx", bench.scratch)
    path = bench.scratch / "input.json"
    for name, write, expected in CASES:
        write(path)
        run = bench.ptxtune("validate", path, allowed=ANY_END)
        yield Finding(f"{name}: exit code", run.code, target=exactly(expected))
        yield Finding(f"{name}: CPU time", run.cpu_s, SECONDS)
        yield Finding(f"{name}: peak memory", run.peak_bytes / MIB, "{:,.0f} MiB")


if __name__ == "__main__":
    main(measure, argparse.ArgumentParser(description=__doc__))
