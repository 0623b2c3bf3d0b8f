#!/usr/bin/env python3
"""Tunes queries that are given as rules alone, on data that is hard on joins and sets.

GRAPHS and PROGRAMS are the folders that resident.py takes. Each winner must have been checked, and must have as many
rows as an independent count gives. The targets are for an H100.
"""

import argparse
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import MILLISECONDS, NONE, PLANS, SECONDS, Bench, Finding, Findings, at_most, count, exactly, main
from resident import describe

Table = NDArray[np.int64]


@dataclass(frozen=True)
class Query:
    rules: str
    tables: dict[str, Table]
    rows: dict[str, int]
    """Of each result."""
    target_ms: float | None = None


def read_table(path: Path) -> Table:
    return np.loadtxt(path, dtype=np.int64)


def intersection(columns: slice) -> Query:
    values = np.arange(1, 100_001)
    table = np.stack([values % 4, values], axis=1)[:, columns]
    return Query("both(p, q) :- a(p, q), b(p, q).", {"a": table, "b": table}, {"both": len(table)}, 0.3)


def friends(options: argparse.Namespace) -> tuple[Table, list[NDArray[np.float32]]]:
    """The edges, and for each node the matrix of those among its successors."""
    edges = read_table(options.graphs / "ego-Facebook.tsv.gz")
    linked = np.zeros((edges.max() + 1,) * 2, dtype=np.float32)
    linked[edges[:, 0], edges[:, 1]] = 1
    return edges, [linked[np.ix_(row > 0, row > 0)] for row in linked]


def triangles(options: argparse.Namespace) -> Query:
    edges, circles = friends(options)
    rows = sum(int(np.count_nonzero(circle)) for circle in circles)
    return Query("triangle(x, y, z) :- e(x, y), e(y, z), e(x, z).", {"e": edges}, {"triangle": rows}, 2)


def cliques(options: argparse.Namespace) -> Query:
    edges, circles = friends(options)
    rows = sum(int((circle @ circle * circle).sum(dtype=np.float64)) for circle in circles)
    rules = "clique(w, x, y, z) :- e(w, x), e(w, y), e(w, z), e(x, y), e(x, z), e(y, z)."
    return Query(rules, {"e": edges}, {"clique": rows})


def stray_edge(options: argparse.Namespace) -> Query:
    known = json.loads((options.graphs / "expected.json").read_text())["p2p-Gnutella04"]
    edges = np.vstack([read_table(options.graphs / known["file"]), [4_000_000_000, 4_000_000_001]])
    rules = "tc(x, y) :- edge(x, y). tc(x, z) :- tc(x, y), edge(y, z)."
    return Query(rules, {"edge": edges}, {"tc": known["tc"]["size"] + 1}, 4)


def shuffled(options: argparse.Namespace) -> Query:
    known = json.loads((options.programs / "expected.json").read_text())["povray"]
    tables = {path.stem: read_table(path) for path in (options.programs / "povray").iterdir()}
    numbers = np.random.default_rng(1).choice(2**32, max(table.max() for table in tables.values()) + 1, replace=False)
    rules = re.split('"""', (PLANS / "resident-cspa.toml").read_text())[1]
    rows = {head: answer["rows"] for head, answer in known.items()}
    return Query(rules, {name: numbers[table] for name, table in tables.items()}, rows, 60)


CASES: dict[str, Callable[[argparse.Namespace], Query]] = {
    "two-keys": lambda _: intersection(slice(None)),
    "two-keys-swapped": lambda _: intersection(slice(None, None, -1)),
    "triangles": triangles,
    "4-cliques": cliques,
    "stray-edge": stray_edge,
    "shuffled": shuffled,
}


def write_query(query: Query, folder: Path) -> Path:
    """Returns the spec."""
    (folder / "in").mkdir()
    for name, table in query.tables.items():
        np.savetxt(folder / "in" / f"{name}.tsv", table, fmt="%d", delimiter="\t")
    spec = folder / "spec.toml"
    spec.write_text(f'[workload]\nkind = "resident"\ninput = "in"\nrules = """{query.rules}"""\n')
    return spec


def measure(bench: Bench) -> Findings:
    options = bench.options
    for case in options.cases:
        query = CASES[case](options)
        flags = ("--evals", options.evals, *options.tuning)
        run, verdicts = bench.tune(write_query(query, bench.folder()), *flags, keep_as=case, variables=bench.warm)
        winner = verdicts.winner
        target = at_most(query.target_ms) if query.target_ms else None
        yield Finding(case, verdicts.best_ms, MILLISECONDS, target, note=describe(winner))
        for head, rows in query.rows.items():
            yield Finding(f"{case}, rows of {head}", int(winner["trace"]["rows"][head]), target=exactly(rows))
        witness = winner["trace"]["checked_against"]
        yield Finding(f"{case}, unchecked winners", int(not winner["checked"]), target=NONE, note=witness)
        wrong = [candidate for candidate in verdicts.failed if candidate["status"] not in ("over_limit", "timeout")]
        yield Finding(f"{case}, wrong candidates", len(wrong), target=NONE)
        yield Finding(f"{case}, tuned in", run.wall_s, SECONDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path)
    parser.add_argument("programs", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--evals", type=count(), default=8)
    main(measure, parser, tuning=True)
