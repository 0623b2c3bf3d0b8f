"""Kernel Tuner on a yardstick: NVCUDA back end, brute force, its default 7 samples.

Usage: python -m support.peer sgemm|jacobi RESULT.json
The time is that of tune_kernel() alone, without Python's start, the imports or the expected output.
"""

import importlib
import json
import sys
import time
from pathlib import Path

from harness import Json
from support.yardstick import Yardstick, config_text

JACOBI_RUNS = 3


def problem_of(kernel: str, n: int) -> Json:
    numpy = importlib.import_module("numpy")
    a, b = (numpy.random.default_rng(seed).random((n, n), dtype=numpy.float32) for seed in (1, 2))
    output = numpy.zeros_like(a)
    if kernel == "jacobi":
        return {"arguments": [output, a, numpy.int32(n)], "grid_div_x": ["BLOCK_X"], "grid_div_y": ["BLOCK_Y", "ROWS"]}
    expected = a @ b
    return {
        "arguments": [output, a, b, numpy.int32(n)],
        "grid_div_x": ["BLOCK_X", "TILE_X"],
        "grid_div_y": ["BLOCK_Y", "TILE_Y"],
        "answer": [expected, None, None, None],
        "atol": 1e-4 * float(expected.mean()),
    }


def tune_once(kernel: str) -> Json:
    kernel_tuner = importlib.import_module("kernel_tuner")
    yardstick = Yardstick.read(kernel)
    problem = problem_of(kernel, yardstick.n)
    start = time.perf_counter()
    results, environment = kernel_tuner.tune_kernel(
        kernel,
        str(yardstick.source),
        (yardstick.n, yardstick.n),
        tune_params=yardstick.dims,
        restrictions=yardstick.constraints,
        block_size_names=["BLOCK_X", "BLOCK_Y"],
        lang="NVCUDA",
        strategy="brute_force",
        quiet=True,
        **problem,
    )
    seconds = time.perf_counter() - start
    best = environment["best_config"]
    return {
        "version": kernel_tuner.__version__,
        "seconds": seconds,
        "configurations": len(results),
        "winner": config_text({name: best[name] for name in yardstick.dims}),
        "winner_ms": float(best["time"]),
    }


def main() -> None:
    kernel, result = sys.argv[1:]
    runs = [tune_once(kernel) for _ in range(JACOBI_RUNS if kernel == "jacobi" else 1)]
    Path(result).write_text(json.dumps({"runs": runs}))


if __name__ == "__main__":
    main()
