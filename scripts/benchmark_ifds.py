#!/usr/bin/env python3
"""Tunes the IFDS workload on each input, and checks the winner's saved graph without ptxtune's own reference.

Where an input's shape.json gives `edges`, `edge_checksum` or `reachable`, they must match. Needs a GPU and NumPy.
Arguments after `--` go to `ptxtune tune`.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import tuning_run

Words = NDArray[np.uint32]

# The shape; the procedures and blocks that rules start from; the intra, inter, gen and kill rules.
HOSTILE = {
    "one-block": ((2048, 1024, 186), (1, 1), (10_000, 10_000, 100, 50)),
    "one-fact": ((4096, 1024, 1), (4096, 1024), (1_000_000, 500_000, 100_000, 100_000)),
    "1024-facts": ((512, 700, 1024), (512, 14), (10_000, 5_000, 20_000, 50_000)),
    "dense": ((1024, 256, 128), (1024, 256), (400_000, 100_000, 200_000, 400_000)),
}


def write_hostile(name: str, folder: Path) -> Path:
    (procs, blocks, facts), source, counts = HOSTILE[name]
    random = np.random.default_rng(1)
    folder.mkdir(parents=True)
    (folder / "shape.json").write_text(json.dumps({"procs": procs, "blocks": blocks, "facts": facts}))
    targets = {"intra": (blocks,), "inter": (procs, blocks), "gen": (facts,), "kill": (facts,)}
    for (table, target), count in zip(targets.items(), counts, strict=True):
        rows = random.integers(0, source + target, (count, 2 + len(target)))
        (folder / f"{table}.facts").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows.tolist()))
    return folder


def edge_checksum(row_ptr: Words, col_idx: Words) -> str:
    """The sum of the splitmix64 finaliser over source * 2^32 + target."""
    rows = np.flatnonzero(row_ptr[1:] != row_ptr[:-1])
    x = np.repeat(rows.astype(np.uint64), row_ptr[rows + 1] - row_ptr[rows]) << np.uint64(32) | col_idx
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return f"{int((x ^ x >> np.uint64(31)).sum()):016x}"


def reachable_from_zero(row_ptr: Words, col_idx: Words) -> int:
    seen = np.zeros(len(row_ptr) - 1, dtype=bool)
    frontier = np.arange(min(1, len(seen)))
    while len(frontier):
        seen[frontier] = True
        starts = row_ptr[frontier].astype(np.int64)
        degrees = row_ptr[frontier + 1] - starts
        targets = col_idx[np.repeat(starts - degrees.cumsum() + degrees, degrees) + np.arange(degrees.sum())]
        frontier = np.unique(targets[~seen[targets]]).astype(np.int64)
    return int(np.count_nonzero(seen))


def matches_known_answers(known: dict[str, object], saved: Path) -> bool:
    row_ptr = np.asarray(np.load(saved / "row_ptr.npy", mmap_mode="r"))
    col_idx = np.load(saved / "col_idx.npy")
    found = {
        "edges": len(col_idx),
        "edge_checksum": edge_checksum(row_ptr, col_idx),
        "reachable": reachable_from_zero(row_ptr, col_idx),
    }
    for key, value in found.items():
        print(f"  {key} {value}: {'matches' if known.get(key) == value else f'shape.json has {known.get(key)}'}")
    return all(known.get(key, value) == value for key, value in found.items())


def benchmark(program: str, rules: Path, output: Path, arguments: list[str]) -> bool:
    known = json.loads((rules / "shape.json").read_text())
    has_answers = bool({"edges", "edge_checksum", "reachable"} & known.keys())
    with tempfile.TemporaryDirectory() as saved:
        flags = ["--input", str(rules), *(["--save-outputs", saved] if has_answers else []), *arguments]
        verdicts = tuning_run.tune(program, tuning_run.PLANS / "ifds.toml", output / rules.name, flags)
        print(f"{rules.name}: {tuning_run.describe(verdicts)}", flush=True)
        return (not has_answers or matches_known_answers(known, Path(saved))) and tuning_run.all_ok(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", type=Path, help="folders of rules")
    parser.add_argument("--hostile", action="store_true", help=f"also generate and tune: {', '.join(HOSTILE)}")
    args, arguments = tuning_run.parse_benchmark_arguments(parser)
    if not args.inputs and not args.hostile:
        parser.error("give a folder of rules, or --hostile")
    with tempfile.TemporaryDirectory() as scratch:
        generated = [write_hostile(name, Path(scratch, "rules", name)) for name in HOSTILE if args.hostile]
        output = args.output or Path(scratch)
        right = [benchmark(args.ptxtune, rules, output, arguments) for rules in args.inputs + generated]
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
