#!/usr/bin/env python3
"""Finds the world views (Gelfond 1991) of an epistemic logic program in eclingo's syntax, on the GPU.

    scripts/world_views.py solve program.lp

does these three steps, of which only the first needs clingo (pip install clingo) and only the second a GPU:

    scripts/world_views.py encode program.lp -o problem
    ptxtune tune plans/epistemic.toml --input problem -o out --evals 1 --save-outputs saved
    scripts/world_views.py show problem saved

Each line is a world view: &k{a} for each such literal that holds in it, and &m{a} where &k{not a} fails.
"""

from __future__ import annotations

import argparse
import json
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ACTIVE, PRESENT = 2, 1
# Two slots stand for all of a reduct's stable models: what is in every one, and what is in some.
SLOTS = ("cautious", "brave")
MAX_LITERALS = 26  # More would pass 2^32 bytes of membership.


class InputError(Exception):
    """The message names the cause and the fix."""


def encode(files: Sequence[Path], constants: Sequence[str], folder: Path) -> None:
    try:
        from epistemic_program import Program, ProgramError
    except ImportError as error:
        raise InputError(f"{error}; run: pip install clingo") from None
    try:
        program = Program(files, constants)
    except ProgramError as error:
        raise InputError(error) from None
    if len(program.literals) > MAX_LITERALS:
        raise InputError(
            f"the ground program has {len(program.literals)} epistemic literals; the most is {MAX_LITERALS}"
        )
    # The pipeline needs a literal, so a program without any gets one that never holds.
    atoms: list[object] = [literal.atom for literal in program.literals] or [None]
    literals = [
        {"name": str(literal), "operator": "possible" if literal.possible else "know"} for literal in program.literals
    ]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "membership.bin").open("wb") as membership:
        for guess in range(1 << len(atoms)):
            for slot in SLOTS:
                held = program.consequences(guess, slot)
                membership.write(bytes(0 if held is None else ACTIVE | PRESENT * (atom in held) for atom in atoms))
    problem = {
        "schema": "ptxtune.epistemic.v1",
        "models": len(SLOTS),
        "literals": literals or [{"name": "", "operator": "know"}],
        "membership": "membership.bin",
    }
    (folder / "problem.json").write_text(json.dumps(problem, indent=2) + "\n")


def read_words(path: Path) -> list[int]:
    """A .npy file of little-endian u32, as ptxtune saves it."""
    data = path.read_bytes()
    start = 10 + int.from_bytes(data[8:10], "little")
    if not data.startswith(b"\x93NUMPY\x01") or b"'<u4'" not in data[:start] or (len(data) - start) % 4:
        raise InputError(f"{path} is not as --save-outputs writes it")
    return [word for (word,) in struct.iter_unpack("<I", data[start:])]


def show(problem: Path, saved: Path) -> int:
    literals = json.loads((problem / "problem.json" if problem.is_dir() else problem).read_text())["literals"]
    accepted = read_words(saved / "accepted.npy")
    if len(accepted) + len(read_words(saved / "rejected.npy")) != 1 << len(literals):
        raise InputError(f"{saved} holds the outputs of another problem than {problem}")
    for guess in accepted:
        names = [literal.get("name", str(index)) for index, literal in enumerate(literals) if guess >> index & 1]
        print("World view:", *names)
    print(f"World views: {len(accepted)}")
    return 0 if accepted else 1


def solve(files: Sequence[Path], constants: Sequence[str], program: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        problem, saved = Path(scratch, "problem"), Path(scratch, "saved")
        encode(files, constants, problem)
        flags = ["--input", str(problem), "--evals", "1", "--save-outputs", str(saved)]
        command = [program, "tune", str(ROOT / "plans/epistemic.toml"), "-o", str(Path(scratch, "out")), *flags]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            print(run.stdout, run.stderr, sep="", file=sys.stderr)
            return run.returncode
        return show(problem, saved)


def default_program() -> str:
    """The build beside this script, else the installed program that it belongs to, else the one on PATH."""
    for path in (ROOT / "build/ptxtune", ROOT.parent.parent / "bin/ptxtune"):
        if path.is_file():
            return str(path)
    return shutil.which("ptxtune") or "ptxtune"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    solver = commands.add_parser("solve", help="print a program's world views")
    encoder = commands.add_parser("encode", help="write a program's problem file and membership")
    for command in (solver, encoder):
        command.add_argument("files", nargs="+", type=Path)
        command.add_argument("-c", "--const", action="append", default=[], metavar="NAME=TERM")
    solver.add_argument("--ptxtune", default=default_program())
    encoder.add_argument("-o", "--output", required=True, type=Path)
    shower = commands.add_parser("show", help="print the world views in saved outputs")
    shower.add_argument("problem", type=Path)
    shower.add_argument("saved", type=Path)
    args = parser.parse_args()
    try:
        if args.command == "encode":
            encode(args.files, args.const, args.output)
            return 0
        return show(args.problem, args.saved) if args.command == "show" else solve(args.files, args.const, args.ptxtune)
    except (InputError, OSError, json.JSONDecodeError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
