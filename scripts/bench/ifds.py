#!/usr/bin/env python3
"""Tunes the IFDS workload on each input, and checks the winner's saved graph without ptxtune's own reference.

Where an input's shape.json gives `edges`, `edge_checksum` or `reachable`, they must match. Needs a GPU and NumPy.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import NONE, PLANS, Bench, BenchmarkError, Finding, Findings, main
from support.workload import findings_of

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


def against_known_answers(name: str, known: dict[str, object], saved: Path) -> Finding:
    row_ptr = np.asarray(np.load(saved / "row_ptr.npy", mmap_mode="r"))
    col_idx = np.load(saved / "col_idx.npy")
    found = {
        "edges": len(col_idx),
        "edge_checksum": edge_checksum(row_ptr, col_idx),
        "reachable": reachable_from_zero(row_ptr, col_idx),
    }
    wrong = {key: f", not {known[key]}" for key, value in found.items() if known.get(key, value) != value}
    note = "; ".join(
        f"{key} {value}{wrong.get(key, '' if key in known else ', unknown')}" for key, value in found.items()
    )
    return Finding(f"{name}, answers that differ from shape.json", len(wrong), target=NONE, note=note)


def measure_rules(bench: Bench, rules: Path) -> Findings:
    known = json.loads((rules / "shape.json").read_text())
    has_answers = bool({"edges", "edge_checksum", "reachable"} & known.keys())
    with tempfile.TemporaryDirectory() as saved:
        flags = ["--input", rules, *(["--save-outputs", saved] if has_answers else []), *bench.options.tuning]
        _, verdicts = bench.tune(PLANS / "ifds.toml", *flags, keep_as=rules.name, variables=bench.warm)
        answers = [against_known_answers(rules.name, known, Path(saved))] if has_answers else []
    yield from findings_of(rules.name, verdicts)
    yield from answers


def measure(bench: Bench) -> Findings:
    generated = [write_hostile(name, bench.scratch / name) for name in HOSTILE if bench.options.hostile]
    if not bench.options.inputs and not generated:
        raise BenchmarkError("give a folder of rules, or --hostile")
    for rules in bench.options.inputs + generated:
        yield from measure_rules(bench, rules)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", type=Path, help="folders of rules")
    parser.add_argument("--hostile", action="store_true", help=f"also generate and tune: {', '.join(HOSTILE)}")
    main(measure, parser, tuning=True)
