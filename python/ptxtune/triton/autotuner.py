"""Takes over `run` of Triton's Autotuner. Subclasses and `torch.compile` still see an ordinary Autotuner."""

from __future__ import annotations

import atexit
import gc
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import triton
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from ptxtune.triton import pool
from ptxtune.triton.calls import dims_of, identity_of, text_of
from ptxtune.triton.options import Options, ScoutingError, Tolerance, log
from ptxtune.triton.settings import Settings
from ptxtune.triton.summary import summary
from ptxtune.triton.winners import Refusals

Location = str | os.PathLike[str]

_VERSIONS = ("3.6", "3.7", "3.8", "3.9")
_tritons_run, _tritons_bench, _make_kernel = Autotuner.run, Autotuner._bench, JITFunction.__init__
_defaults, _settings = Options(), Settings()
_process = os.getpid()


def _why_not_this_triton() -> str | None:
    if ".".join(triton.__version__.split(".")[:2]) in _VERSIONS:
        return None
    return f"ptxtune knows Triton {_VERSIONS[0]} to {_VERSIONS[-1]}, and this is {triton.__version__}"


def _options_of(tuner: Any) -> Options:
    function = tuner.base_fn
    given = _settings.of(function.__module__, function.__name__, tuner.arg_names)
    return given.over(vars(tuner).get("_ptxtune_options", Options())).over(_defaults)


def _dispatcher_of(tuner: Any) -> Any:
    """None for a kernel that has nothing to choose or check."""
    options = _options_of(tuner)
    if len(tuner.configs) == 1 and not options.reference:
        return None
    # Late, so that install() does not import PyTorch before the program has set up its environment.
    from ptxtune.triton.dispatch import Dispatcher, hide_from_torch_compile

    hide_from_torch_compile(_run)
    return Dispatcher(tuner, options, measures_itself=type(tuner)._bench is not _bench)


def _run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        dispatcher = tuner._ptxtune
    except AttributeError:
        dispatcher = vars(tuner).setdefault("_ptxtune", _dispatcher_of(tuner))
    try:
        route = dispatcher and dispatcher.route_for(tuner, args, kwargs)
    except ScoutingError:
        return None
    if route is None or (config := route.config) is None:
        return _tritons_run(tuner, *args, **kwargs)
    tuner.best_config = config
    if config.pre_hook is not None:
        config.pre_hook({**dict(zip(tuner.arg_names, args, strict=False)), **kwargs, **route.settings})
    return tuner.fn.run(*args, **kwargs, **route.settings)


def _without_refused(tuner: Any, configs: Sequence[Any]) -> list[Any]:
    refused = Refusals(tuner.base_fn.__name__, identity_of(tuner)).get()
    return [config for config in configs if text_of(dims_of(config)) not in refused]


def _configs(tuner: Any) -> Any:
    """`torch.compile` tunes by itself, so it is shown none that were refused."""
    configs, guards = vars(tuner)["configs"], sys.modules.get("torch._guards")
    if guards is None or len(configs) < 2 or guards.TracingContext.try_get() is None:
        return configs
    name = tuner.base_fn.__name__
    summary.leave(name, "torch.compile tunes it, without the configurations that were refused", warns=False)
    return _without_refused(tuner, configs) or configs


def _bench(tuner: Any, *args: Any, config: Any, **kwargs: Any) -> Any:
    """Where Triton chooses after all, it is not to choose one that was refused."""
    summary.leave(tuner.base_fn.__name__, f"{type(tuner).__name__} has its own `run`")
    if not _options_of(tuner).leave_to_triton and not _without_refused(tuner, [config]):
        return [math.inf] * 3
    return _tritons_bench(tuner, *args, config=config, **kwargs)


def _take_over(kind: type[Any]) -> None:
    kind.run, kind._bench = _run, _bench
    kind.configs = property(_configs, lambda tuner, configs: vars(tuner).update(configs=configs))


def _note_those_that_went_round() -> None:
    """A subclass's own `run` may never call the one that was taken over."""
    if Autotuner._bench is not _bench or all(kind.run is _run for kind in Autotuner.__subclasses__()):
        return
    for one in gc.get_objects():
        if issubclass(type(one), Autotuner) and "_ptxtune" not in vars(one) and vars(one).get("cache"):
            summary.leave(one.base_fn.__name__, f"{type(one).__name__} has its own `run`", warns=False)


def _remember_kernel(kernel: Any, *args: Any, **kwargs: Any) -> None:
    _make_kernel(kernel, *args, **kwargs)
    pool.kernels[id(kernel)] = kernel


@atexit.register
def _finish() -> None:
    if sessions := sys.modules.get("ptxtune.triton.session"):
        sessions.session.close()
    if os.getpid() == _process:
        _note_those_that_went_round()
        print(*(f"{line}\n" for line in summary.lines(_settings.unused)), sep="", end="", file=sys.stderr)


class CheckedAutotuner(Autotuner):  # type: ignore[misc]
    """What `autotune` makes of a kernel."""


_take_over(CheckedAutotuner)


def _path(location: Location | None) -> Path | None:
    return Path(location).absolute() if location else None


def autotune(
    *args: Any,
    reference: Callable[..., Any] | None = None,
    rtol: Tolerance | None = None,
    atol: Tolerance | None = None,
    scratch: Sequence[str] | None = None,
    any_order: Sequence[Sequence[str]] | None = None,
    evals: int | None = None,
    timeout: float | None = None,
    pins: Location | None = None,
    keep_inputs: bool | None = None,
    **kwargs: Any,
) -> Callable[[Any], Any]:
    """Takes the arguments of `triton.autotune`, and these.

    `reference` is called as the kernel was, on copies of its tensors, and writes the outputs or returns them.
    `rtol` and `atol` replace the tolerance. `scratch` names tensors whose contents may differ between configurations,
    and `any_order` those whose order may. `evals` is the most configurations to try for a key, and `timeout` the
    seconds that one launch may take. `pins` is a file of winners to commit. `keep_inputs` leaves the call's tensors in
    the run's folder.
    """
    options = Options(reference, rtol, atol, scratch, any_order, None, None, evals, timeout, _path(pins), keep_inputs)

    def decorate(kernel: Any) -> Any:
        tuner = triton.autotune(*args, **kwargs)(kernel)
        options.require_names_among(tuner.arg_names)
        if reason := _why_not_this_triton():
            summary.leave(tuner.base_fn.__name__, reason)
        else:
            tuner.__class__, tuner._ptxtune_options = CheckedAutotuner, options
        return tuner

    return decorate


def install(
    *,
    settings: Location | None = None,
    pins: Location | None = None,
    evals: int | None = None,
    timeout: float | None = None,
    keep_inputs: bool = False,
    look_ahead: bool = True,
) -> None:
    """Has ptxtune tune every `triton.autotune` kernel of this process, also those that are already defined."""
    global _defaults, _settings
    _defaults = Options(evals=evals, timeout=timeout, pins=_path(pins), keep_inputs=keep_inputs, look_ahead=look_ahead)
    _settings = Settings(_path(settings))
    if reason := _why_not_this_triton():
        log.warning("ptxtune: all kernels are left to Triton's autotuner: %s", reason)
        return
    _take_over(Autotuner)
    JITFunction.__init__ = _remember_kernel
    pool.kernels.update({id(one): one for one in gc.get_objects() if issubclass(type(one), JITFunction)})
