"""Chooses a configuration for a new key: a pinned one, a stored one, or the winner of a run."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch
import triton
from triton._C.libtriton import get_cache_invalidating_env_vars
from triton.runtime.cache import triton_key

from ptxtune import programs
from ptxtune.errors import NoWinnerError
from ptxtune.results import Results
from ptxtune.spec import workspace
from ptxtune.triton.calls import Request, spelt
from ptxtune.triton.compiler import Device
from ptxtune.triton.job import Job
from ptxtune.triton.options import DeclinedError, Options, log
from ptxtune.triton.winners import Pin, Store, digest

_GRAVE = ("wrong_result", "fault", "timeout")
_NAME_SCRATCH = "\nIf that tensor may differ between configurations, as partial sums do, name it in `scratch`."


@dataclass(frozen=True)
class Choice:
    config: Any
    timings: dict[Any, list[float]]
    """As Triton's `configs_timings`: milliseconds, and infinity for a configuration without a time."""
    was_known: bool
    is_provisional: bool = False
    """The machine failed some configuration, so this winner serves this process only."""


def _key_text(request: Request, key: tuple[Any, ...]) -> str:
    """Triton's key and the call's constants, since a winner for other constants is another kernel's."""
    constants = [one.name for one in request.kernel.params if one.is_constexpr and one.name in request.named]
    parts = [str(spelt(part)).removeprefix("torch.") for part in key]
    return " ".join(parts + [f"{name}={spelt(request.named[name])}" for name in constants])


def _identity(function: Any) -> object:
    code = getattr(function, "__code__", None)
    return spelt((function, code.co_code, code.co_consts, code.co_names) if code else function)


def _timings(request: Request, results: Results) -> list[list[float]]:
    timings = [[math.inf] * 3 for _ in request.configs]
    for candidate in results.candidates:
        if candidate.time_ms is not None and (index := request.index_of(candidate.config)) is not None:
            timings[index] = [candidate.verdict["summary"][name] for name in ("median_ms", "ci95_lo_ms", "ci95_hi_ms")]
    return timings


def _measure(request: Request, options: Options, device: Device, store: Store) -> dict[str, Any]:
    if torch.cuda.is_current_stream_capturing():
        raise DeclinedError("it met a new key while a CUDA graph was being captured")
    with workspace() as work:
        results = Job(request, options, device, work).run(store.earlier_runs())
    statuses = {candidate.status for candidate in results.candidates}
    if not results.verdicts["best"]:
        disagree = results.verdicts.get("doubt", {}).get("kind") == "disagreement"
        if disagree or statuses & {"fault", "timeout"} or (options.reference and "wrong_result" in statuses):
            raise NoWinnerError(results)
        raise DeclinedError(NoWinnerError(results))
    if statuses.intersection(_GRAVE):
        advice = _NAME_SCRATCH if "wrong_result" in statuses else ""
        log.warning(
            "ptxtune: %s: some configurations are refused: %s%s", request.name, results.failures(*_GRAVE), advice
        )
    for hazard in results.winner.verdict.get("audit", {}).get("shared_hazards", ()):
        log.warning("ptxtune: %s: %s", request.name, hazard)
    winner = request.index_of(results.best)
    assert winner is not None
    log.info("ptxtune: %s: %s; see %s", request.name, request.configs[winner], results.folder)
    if any(candidate.verdict.get("cause") == "machine" for candidate in results.candidates):
        log.warning("ptxtune: %s: the machine failed some configurations, so the winner is not stored", request.name)
        return {"winner": winner, "timings": _timings(request, results), "provisional": True}
    return store.put(winner, _timings(request, results), results.folder)


def _stored_or_measured(request: Request, key: str, options: Options, device: Device, gpu: str) -> Choice:
    versions = [triton.__version__, triton.compiler.make_backend(device.target).hash(), programs.version()]
    kernel = [request.kernel.cache_key, gpu, versions, sorted(get_cache_invalidating_env_vars().items())]
    checking = [_identity(options.reference), options.rtol, options.atol, options.scratch, options.evals]
    store = Store(request.name, kernel, [key, request.dims, checking])
    was_known = True
    if not (stored := store.get()):
        with store.turn():
            if not (stored := store.get()):
                stored, was_known = _measure(request, options, device, store), False
    timings = dict(zip(request.configs, stored["timings"], strict=True))
    return Choice(request.configs[stored["winner"]], timings, was_known, "provisional" in stored)


def _current_device() -> Device:
    """While Triton builds its driver, it also hashes its own files. Each fork would otherwise do that again."""
    with ThreadPoolExecutor(1) as hashing:
        hashing.submit(triton_key)
        driver = triton.runtime.driver.active
        return Device(driver.get_current_device(), driver.get_current_target())


def choose(request: Request, key: tuple[Any, ...], options: Options) -> Choice:
    device = _current_device()
    if device.target.backend != "cuda":
        raise DeclinedError(f"its GPU runs {device.target.backend}, not CUDA")
    gpu, text = torch.cuda.get_device_name(device.ordinal), _key_text(request, key)
    if options.pins is None:
        return _stored_or_measured(request, text, options, device, gpu)

    pin = Pin(options.pins, f"{request.kernel.__module__}.{request.name}", gpu, text, digest(request.kernel.src))
    if (pinned := pin.get()) is not None:
        if (index := request.index_of(pinned)) is not None:
            return Choice(request.configs[index], {}, was_known=True)
        log.warning("ptxtune: %s: its pin in %s is none of its configurations; tuning again", request.name, pin.file)
    choice = _stored_or_measured(request, text, options, device, gpu)
    if choice.is_provisional:
        return choice
    try:
        pin.put(request.dims[request.configs.index(choice.config)])
    except OSError as error:
        log.warning("ptxtune: %s: the winner is not pinned in %s: %s", request.name, pin.file, error.strerror)
    return choice
