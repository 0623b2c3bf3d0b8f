#!/usr/bin/env python3
"""What one more key costs when its configurations are compiled, beside Triton's autotuner.

Needs a GPU with 12 GiB, PyTorch, Triton and the installed package.
"""

import argparse
import os
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import torch
import triton
import triton.language as tl

import ptxtune.triton
from harness import Bench, Finding, Findings, at_most, main

KEYS, MOST_SECONDS, POOL_BYTES = 9, 0.15, 9 << 30


@triton.jit  # type: ignore[untyped-decorator]
def decay(state, n, TILE: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(state + at, 0.5 * tl.load(state + at, at < n), at < n)


def seconds_a_key(autotune: Callable[..., Any], view: Callable[[int], Any]) -> float:
    """The first key, which compiles, is left out."""
    kernel = autotune([triton.Config({"TILE": tile}) for tile in (256, 1024)], ["n"], restore_value=["state"])(decay)
    times = []
    for key in range(KEYS + 1):
        state = view((1 << 18) + 1024 * key)
        torch.cuda.synchronize()
        began = time.perf_counter()
        kernel[lambda meta: (meta["n"] // meta["TILE"],)](state, len(state))
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return median(times[1:])


def measure(bench: Bench) -> Findings:
    pool = torch.rand(POOL_BYTES // 4, device="cuda")
    bench.cards.add(torch.cuda.get_device_name())
    views: dict[str, Callable[[int], Any]] = {
        "1 MiB": lambda n: torch.rand(n, device="cuda"),
        "1 MiB of a 9 GiB pool": lambda n: pool[n : 2 * n],
    }
    for name, view in views.items():
        os.environ.update(bench.caches_in(bench.folder()))
        note = f"Triton takes {seconds_a_key(triton.autotune, view):.3f} s"
        ours = seconds_a_key(ptxtune.triton.autotune, view)
        yield Finding(f"a key of two configurations, on {name}", ours, "{:.3f} s", at_most(MOST_SECONDS), note)


if __name__ == "__main__":
    main(measure, argparse.ArgumentParser(description=__doc__), built=False)
