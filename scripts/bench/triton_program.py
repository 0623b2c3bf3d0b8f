#!/usr/bin/env python3
"""Runs whole programs to the end of their first step, with Triton's autotuner and with ptxtune's, every cache cold.

A program is a file that defines `step()`, which gives a list of tensors, and `reference()`, which gives the same from
plain PyTorch. Needs a GPU, PyTorch, Triton and the installed package.
"""

import argparse
import json
import sys
from pathlib import Path

from harness import NONE, ROOT, SECONDS, TIMES, Bench, Finding, Findings, Json, at_least, at_most, main

STEPS = Path(__file__).with_name("support") / "triton_steps.py"
MOST_LOSS, MOST_ERROR = 0.02, 1.5  # The last is a factor on the error with Triton's winners.


def run_steps(bench: Bench, program: Path, *words: object) -> Json:
    run = bench.command(sys.executable, STEPS, program, *words, variables=bench.caches_in(bench.folder()))
    print(run.errors, end="", file=sys.stderr)
    return dict(json.loads(run.output.splitlines()[-1]))


def measure(bench: Bench) -> Findings:
    for program in bench.options.programs:
        saved = (bench.options.triton or bench.scratch) / f"{program.stem}.json"
        if not saved.exists():
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_text(json.dumps(run_steps(bench, program)))
        theirs, ours, name = json.loads(saved.read_text()), run_steps(bench, program, saved), program.stem
        bench.cards.add(ours["gpu"])
        note = f"{len(theirs['winners'])} keys; Triton {theirs['first_s']:.1f} s on {theirs['gpu']}"
        yield Finding(f"{name}: the first step", ours["first_s"], SECONDS, note=note)
        target = at_least(bench.options.sooner) if bench.options.sooner else None
        yield Finding(f"{name}: sooner", theirs["first_s"] / ours["first_s"], TIMES, target)
        note = f"{ours['steady_ms']:.3f} ms against {ours['their_steady_ms']:.3f} ms"
        loss = ours["steady_ms"] / ours["their_steady_ms"] - 1
        yield Finding(f"{name}: a steady step, slower than Triton's", loss, "{:+.1%}", at_most(MOST_LOSS), note)
        note = f"{ours['their_error']:.2e} with Triton's winners"
        bound = at_most(MOST_ERROR * ours["their_error"])
        yield Finding(f"{name}: relative error against PyTorch", ours["error"], "{:.2e}", bound, note)
        yield Finding(f"{name}: configurations refused", ours["refused"], target=NONE)
        yield Finding(f"{name}: kernels left to Triton", ours["left"], target=NONE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, default=[ROOT / "examples/triton/train.py"], metavar="FILE")
    parser.add_argument(
        "--triton", type=Path, metavar="DIR", help="keep Triton's winners and times here, and reuse them"
    )
    parser.add_argument("--sooner", type=float, metavar="TIMES", help="a target for the first step")
    main(measure, parser, built=False)
