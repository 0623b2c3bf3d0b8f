"""Takes over the one step of Triton's Autotuner that chooses a configuration for a new key.

With `cache_results` set, Triton's `run` calls `check_disk_cache` for that step. Only those two are replaced, so a tuned
call runs Triton's own code, and subclasses and `torch.compile` see an ordinary Autotuner.
"""

from __future__ import annotations

import dataclasses
import inspect
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import triton
from triton.runtime.autotuner import Autotuner

from ptxtune.errors import Error, InputError
from ptxtune.triton.options import DeclinedError, Options, log

_VERSIONS = ("3.6", "3.7", "3.8", "3.9")
_tritons_own = getattr(Autotuner, "check_disk_cache", None)
_defaults = Options()


def _why_not_this_triton() -> str | None:
    if ".".join(triton.__version__.split(".")[:2]) in _VERSIONS:
        return None
    return f"ptxtune knows Triton {_VERSIONS[0]} to {_VERSIONS[-1]}, and this is {triton.__version__}"


def _say_once(tuner: Any, reason: object) -> None:
    if not vars(tuner).get("_ptxtune_declined"):
        log.warning("ptxtune: %s is left to Triton's autotuner: %s", tuner.base_fn.__name__, reason)
    tuner._ptxtune_declined = True


def _choose(tuner: Any, key: tuple[Any, ...], configs: Sequence[Any], benchmark: Callable[[], None]) -> bool:
    """Returns whether the winner was known already."""
    began = time.perf_counter()
    given = {
        name: value for name, value in vars(vars(tuner).get("_ptxtune", Options())).items() if value not in (None, ())
    }
    try:
        # Late, so that install() does not import PyTorch before the program has set up its environment.
        from ptxtune.triton.calls import Request
        from ptxtune.triton.choice import choose

        call = inspect.getclosurevars(benchmark).nonlocals
        choice = choose(
            Request(tuner, configs, call["args"], call["kwargs"]), key, dataclasses.replace(_defaults, **given)
        )
    except Error:
        raise
    except Exception as error:
        # If the program's own hook or grid is at fault, Triton meets the same exception and raises it.
        _say_once(tuner, error if isinstance(error, DeclinedError) else repr(error))
    else:
        tuner.cache[key], tuner.configs_timings = choice.config, choice.timings
        tuner.bench_time = time.perf_counter() - began
        tuner.pre_hook({**tuner.nargs, **call["kwargs"], **choice.config.all_kwargs()}, reset_only=True)
        return choice.was_known
    if _tritons_own and vars(tuner).get("cache_results"):
        return bool(_tritons_own(tuner, key, configs, benchmark))
    benchmark()
    return False


def _take_over(kind: type[Any]) -> None:
    def keep_for_triton(tuner: Any, wanted: bool) -> None:
        vars(tuner)["cache_results"] = wanted

    kind.cache_results = property(lambda _: True, keep_for_triton)
    kind.check_disk_cache = _choose


class CheckedAutotuner(Autotuner):  # type: ignore[misc]
    """What `autotune` makes of a kernel."""


_take_over(CheckedAutotuner)


def autotune(
    *args: Any,
    reference: Callable[..., Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    scratch: Sequence[str] = (),
    evals: int | None = None,
    timeout: float | None = None,
    pins: str | os.PathLike[str] | None = None,
    **kwargs: Any,
) -> Callable[[Any], Any]:
    """Takes the arguments of `triton.autotune`, and these.

    `reference` is called as the kernel was, on copies of its tensors, and writes the outputs or returns them.
    `rtol` and `atol` replace the tolerance. `scratch` names tensors whose contents may differ between configurations.
    `evals` is the most configurations to try for a key, and `timeout` the seconds that one launch may take.
    `pins` is a file of winners to commit.
    """
    names = (scratch,) if isinstance(scratch, str) else tuple(scratch)
    options = Options(reference, rtol, atol, names, evals, timeout, Path(pins).absolute() if pins else None)

    def decorate(kernel: Any) -> Any:
        tuner = triton.autotune(*args, **kwargs)(kernel)
        if unknown := [name for name in names if name not in tuner.arg_names]:
            raise InputError(f"`scratch` names {unknown}, but the kernel's arguments are {tuner.arg_names}")
        if reason := _why_not_this_triton():
            _say_once(tuner, reason)
        else:
            tuner.__class__, tuner._ptxtune = CheckedAutotuner, options
        return tuner

    return decorate


def install(
    *, pins: str | os.PathLike[str] | None = None, evals: int | None = None, timeout: float | None = None
) -> None:
    """Has ptxtune tune every `triton.autotune` kernel of this process, also those that are already defined."""
    global _defaults
    _defaults = Options(evals=evals, timeout=timeout, pins=Path(pins).absolute() if pins else None)
    if reason := _why_not_this_triton():
        log.warning("ptxtune: all kernels are left to Triton's autotuner: %s", reason)
    else:
        _take_over(Autotuner)
