"""Runs a call's hooks on copies of its tensors, and notes what they did and how long that took."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch

from ptxtune.triton.calls import Call, Request
from ptxtune.triton.memory import Buffer, Memory
from ptxtune.triton.options import DeclinedError

_MOST_VERSIONS = 4
_TIMED_RUNS = 5
_CYCLES_TO_QUEUE = 2_000_000


@dataclass
class Start:
    """How one configuration begins."""

    call: Call
    zeroed: list[Buffer] = field(default_factory=list)
    rewritten: dict[Buffer, int] = field(default_factory=dict)
    """Each with the number of its version."""
    hook_ms: float = 0


@contextlib.contextmanager
def hooked(request: Request, index: int, memory: Memory) -> Iterator[Call]:
    """Gives the call over the twins, between the hooks before it and after."""
    config, tuner = request.configs[index], request.tuner
    args, kwargs, named = request.arguments(index, memory.twin_of)
    if config.pre_hook:
        config.pre_hook(named)
    if tuner.user_defined_pre_hook:
        tuner.pre_hook(named)
    else:
        tuner.pre_hook(named, reset_only=not tuner.user_defined_post_hook)  # Or nothing needs saving.
    yield request.bind(args, kwargs)
    if tuner.user_defined_post_hook:
        tuner.post_hook(named, exception=None)


def _version_of(buffer: Buffer) -> int:
    for number, contents in enumerate(buffer.versions):
        if torch.equal(contents, buffer.twin):
            return number
    if len(buffer.versions) == _MOST_VERSIONS:
        raise DeclinedError(f"its hooks give '{buffer.name}' other contents for each configuration")
    buffer.versions.append(buffer.twin.clone())
    return len(buffer.versions) - 1


def _hook_ms(request: Request, index: int, memory: Memory) -> float:
    """The GPU's time alone: it is kept busy while the hook queues its work."""
    named, least = request.arguments(index, memory.twin_of)[2], math.inf
    for _ in range(_TIMED_RUNS):
        began, ended = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(_CYCLES_TO_QUEUE)
        began.record()
        request.configs[index].pre_hook(named)
        ended.record()
        ended.synchronize()
        least = min(least, began.elapsed_time(ended))
    return least


def start_of(request: Request, index: int, memory: Memory) -> Start:
    if not request.has_hooks():
        return Start(request.call(index))
    memory.reset_twins()
    with hooked(request, index, memory) as call:
        start = Start(call)
        for buffer in memory.written_twins():
            if all(memory.is_zero(memory.twin_of(view)) for view in buffer.views):
                start.zeroed.append(buffer)
            else:
                start.rewritten[buffer] = _version_of(buffer)
    # The runner clears a buffer itself, within the timed run.
    if start.rewritten and request.configs[index].pre_hook:
        start.hook_ms = _hook_ms(request, index, memory)
    return start
