"""The true time of each Jacobi configuration, measured with CuPy and none of ptxtune's code.

Usage: python -m support.truth jacobi RESULT.json
It is the median of 21 interleaved replays of a graph of 100 launches, over 100.
"""

import importlib
import itertools
import json
import random
import statistics
import sys
from pathlib import Path
from typing import Any

from support.yardstick import Yardstick, config_text

LAUNCHES = 100
REPLAYS = 21
WARM_UP_REPLAYS = 5
MAX_THREADS = 1024

cupy = importlib.import_module("cupy")


def capture(yardstick: Yardstick, dims: dict[str, int], arguments: tuple[Any, ...], stream: Any) -> tuple[Any, Any]:
    """The graph, and the kernel that has to outlive it."""
    options = tuple(f"-D{name}={value}" for name, value in dims.items())
    kernel = cupy.RawKernel(yardstick.source.read_text(), "jacobi", options=options)
    block = (dims["BLOCK_X"], dims["BLOCK_Y"])
    grid = (-(-yardstick.n // block[0]), -(-yardstick.n // (block[1] * dims["ROWS"])))
    kernel(grid, block, arguments)  # Compiles and loads it, which a capture must not do.
    stream.begin_capture()
    for _ in range(LAUNCHES):
        kernel(grid, block, arguments)
    return stream.end_capture(), kernel


def replay_round(graphs: dict[str, tuple[Any, Any]], order: list[str], stream: Any) -> dict[str, float]:
    """Queues the whole round before waiting, so that the GPU never waits for Python between two events."""
    events = {name: (cupy.cuda.Event(), cupy.cuda.Event()) for name in order}
    graphs[order[-1]][0].launch(stream)
    for name, (start, end) in events.items():
        start.record(stream)
        graphs[name][0].launch(stream)
        end.record(stream)
    stream.synchronize()
    return {name: cupy.cuda.get_elapsed_time(start, end) / LAUNCHES for name, (start, end) in events.items()}


def main() -> None:
    kernel, result = sys.argv[1:]
    yardstick = Yardstick.read(kernel)
    numpy = importlib.import_module("numpy")
    product = [dict(zip(yardstick.dims, values, strict=True)) for values in itertools.product(*yardstick.dims.values())]
    legal = [dims for dims in product if dims["BLOCK_X"] * dims["BLOCK_Y"] <= MAX_THREADS]
    with cupy.cuda.Stream(non_blocking=True) as stream:
        grid = cupy.asarray(numpy.random.default_rng(1).random(yardstick.n**2, dtype=numpy.float32))
        arguments = (cupy.empty_like(grid), grid, numpy.int32(yardstick.n))
        graphs = {config_text(dims): capture(yardstick, dims, arguments, stream) for dims in legal}
        orders = [random.Random(seed).sample(list(graphs), len(graphs)) for seed in range(WARM_UP_REPLAYS + REPLAYS)]
        rounds = [replay_round(graphs, order, stream) for order in orders][WARM_UP_REPLAYS:]
    times = {name: statistics.median(times[name] for times in rounds) for name in graphs}
    Path(result).write_text(json.dumps({"times_ms": times}))


if __name__ == "__main__":
    main()
