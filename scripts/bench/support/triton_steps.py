"""One side of triton_program.py: runs a program under Triton or, given Triton's results, under ptxtune."""

import contextlib
import gc
import json
import runpy
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import torch
from triton.runtime.autotuner import Autotuner

TRITONS_RUN = Autotuner.run
ROUNDS, STEPS_IN_A_ROUND = 41, 10
runs: list[Callable[..., object]] = []
"""The last is the autotuner's `run`. A library may wrap that method, and both sides must go through its wrapper."""


def keys() -> Iterator[tuple[str, Any, Any]]:
    for tuner in (one for one in gc.get_objects() if issubclass(type(one), Autotuner)):
        for key in tuner.cache:
            yield f"{tuner.base_fn.__module__}.{tuner.base_fn.__name__} {key}", tuner, key


def seconds(step: Callable[[], object], count: int = 1) -> float:
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / count


def worst_error(got: Sequence[Any], expected: Sequence[Any]) -> float:
    errors = [(one.float() - other).norm() / other.norm() for one, other in zip(got, expected, strict=True)]
    return float(torch.stack(errors).detach().max())


def compare(program: dict[str, Any], winners: dict[str, str]) -> dict[str, float]:
    """Triton's side is Triton's own code, with the winners that it chose."""
    theirs: dict[Any, dict[Any, Any]] = {}
    for name, tuner, key in keys():
        theirs.setdefault(tuner, {})[key] = next(one for one in tuner.configs if str(one) == winners[name])

    @contextlib.contextmanager
    def under_triton() -> Iterator[None]:
        ours = {tuner: tuner.cache for tuner in theirs}
        runs.append(TRITONS_RUN)
        for tuner in theirs:
            tuner.cache = theirs[tuner]
        yield
        runs.pop()
        for tuner in theirs:
            tuner.cache = ours[tuner]

    step, expected = program["step"], [one.float() for one in program["reference"]()]
    found, rounds = {"error": worst_error(step(), expected)}, []
    with under_triton():
        found["their_error"] = worst_error(step(), expected)
    for _ in range(ROUNDS):
        own = seconds(step, STEPS_IN_A_ROUND)
        with under_triton():
            other = seconds(step, STEPS_IN_A_ROUND) + seconds(step, STEPS_IN_A_ROUND)
        rounds.append(((own + seconds(step, STEPS_IN_A_ROUND)) / 2, other / 2))
    found["steady_ms"], found["their_steady_ms"] = (1000 * median(side) for side in zip(*rounds, strict=True))
    return found


def main() -> None:
    if saved := sys.argv[2:]:
        import ptxtune.triton
        from ptxtune.triton.summary import summary

        ptxtune.triton.install()
        runs.append(Autotuner.run)
        Autotuner.run = lambda *args, **kwargs: runs[-1](*args, **kwargs)
    program = runpy.run_path(sys.argv[1])
    found = {"first_s": seconds(program["step"]), "gpu": torch.cuda.get_device_name()}
    found["winners"] = {name: str(tuner.cache[key]) for name, tuner, key in keys()}
    if saved:
        found |= {"refused": summary.refused.total(), "left": len(summary.left) + len(summary.unchecked)}
        found |= compare(program, json.loads(Path(saved[0]).read_text())["winners"])
    print(json.dumps(found))


if __name__ == "__main__":
    main()
