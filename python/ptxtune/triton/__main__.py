"""Runs a Python program unedited, with ptxtune in place of Triton's autotuner."""

import argparse
import os
import runpy
import sys
from pathlib import Path

from ptxtune.triton import install


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ptxtune.triton", description=__doc__)
    parser.add_argument("--settings", type=Path, metavar="FILE", help="options for kernels by name, in TOML")
    parser.add_argument("--pins", type=Path, metavar="FILE", help="take winners from this file, and add new ones to it")
    parser.add_argument("--evals", type=int, metavar="N", help="try at most N configurations for each key")
    parser.add_argument("--timeout", type=float, metavar="SECS", help="the longest that one launch may take")
    parser.add_argument("--keep-inputs", action="store_true", help="leave each run's tensors in its folder")
    parser.add_argument("--no-look-ahead", dest="look_ahead", action="store_false", help="compile no kernel ahead")
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT is a module's name")
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARGS")
    given = parser.parse_args()
    if not given.is_module and not os.path.exists(given.script):
        parser.error(f"there is no file {given.script}")
    try:
        install(
            **{
                name: getattr(given, name)
                for name in ("settings", "pins", "evals", "timeout", "keep_inputs", "look_ahead")
            }
        )
    except ValueError as error:
        parser.error(str(error))
    sys.argv = sys.argv[len(sys.argv) - len(given.arguments) - 1 :]
    if given.is_module:
        runpy.run_module(given.script, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(given.script))
        runpy.run_path(given.script, run_name="__main__")


if __name__ == "__main__":
    main()
