"""One autotuned kernel's calls. A call like an earlier one costs a look-up, and any other goes to choice.py."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import torch
import triton

from ptxtune.errors import Error
from ptxtune.triton import pool
from ptxtune.triton.calls import Request, identity_of, layers_of, triton_key_of
from ptxtune.triton.choice import Choice, Key
from ptxtune.triton.kinds import Marks, hidden_types, stay_constant
from ptxtune.triton.options import DeclinedError, Options, PostponedError
from ptxtune.triton.session import session
from ptxtune.triton.summary import summary

_CALLS_OF_A_WARM_UP = 256
_CALLS_BETWEEN_LOOKS = 64


def hide_from_torch_compile(function: Any) -> None:
    """It would otherwise try to trace the tuner, where compiled code calls a kernel that it did not capture."""
    with contextlib.suppress(AttributeError):  # An older PyTorch.
        frames = torch._C._dynamo.eval_frame
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


@dataclass(slots=True)
class Route:
    """How calls with one mark are launched."""

    key: tuple[Any, ...]
    cached: Any
    """What the autotuner's `cache` holds for the key. The program may change that."""
    config: Any
    """None where Triton chooses."""
    settings: dict[str, Any]
    """The configuration's, as they were checked."""
    constant: frozenset[str] = frozenset()
    is_blind: bool = False
    is_postponed: bool = False
    calls: int = 0
    derived: set[tuple[Any, ...]] = field(default_factory=set)
    """What the heuristics below the autotuner have given. They may tell apart calls that a mark does not."""

    def is_due_a_look(self) -> bool:
        """Looking at inputs waits for the GPU, and some are constant for good."""
        self.calls += 1
        if self.is_blind:
            return self.calls <= _CALLS_OF_A_WARM_UP or self.calls % _CALLS_BETWEEN_LOOKS == 0
        return self.calls & (self.calls - 1) == 0


def _hashable(value: Any) -> object:
    """Of what a heuristic gives, what may decide the code."""
    if isinstance(value, tuple | list):
        return tuple(map(_hashable, value))
    return value if isinstance(value, Hashable) and not hasattr(value, "data_ptr") else None


class Dispatcher:
    def __init__(self, tuner: Any, options: Options, measures_itself: bool) -> None:
        self._options, self._name, self._measures_itself = options, tuner.base_fn.__name__, measures_itself
        layers, kernel = layers_of(tuner)
        self._heuristics = [item for layer in layers for item in layer.values.items()]
        constants = [one.name for one in getattr(kernel, "params", ()) if one.is_constexpr]
        self._exact, self._marked_for = [*tuner.keys, *constants], list(tuner.configs)
        self._marks = Marks(tuner.arg_names, self._exact, self._marked_for)
        self._routes: dict[object, Route] = {}
        self._keys: dict[tuple[Any, ...], Key] = {}
        self._cached: dict[tuple[Any, ...], Any] = {}
        self._postponed: set[tuple[Any, ...]] = set()
        """The keys for which the autotuner's `cache` holds Triton's choice, until we can make ours."""
        self._identity = ("", "")
        pool.kernels[id(kernel)] = kernel

    def route_for(self, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Route | None:
        try:
            mark = self._marks.of(args, kwargs)
            route = self._routes.get(mark)
        except (TypeError, RuntimeError) as error:
            summary.leave(self._name, f"ptxtune cannot read its arguments: {error}")
            return None
        if route is not None and self._still_holds(route, tuner, args, kwargs):
            return route
        with session.lock:
            began = time.perf_counter()
            try:
                return self._route(tuner, args, kwargs, mark)
            finally:
                summary.seconds += time.perf_counter() - began

    def _derived(self, route: Route, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        named = {**dict(zip(tuner.arg_names, args, strict=False)), **kwargs, **route.settings}
        for name, heuristic in self._heuristics:
            named[name] = heuristic(named)
        return tuple(
            [value if isinstance(value := named[name], int) else _hashable(value) for name, _ in self._heuristics]
        )

    def _still_holds(self, route: Route, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        if route.is_postponed and route.is_due_a_look():
            return False
        if route.config is None:
            return True
        if tuner.cache.get(route.key) is not route.cached:
            return False
        if self._heuristics and self._derived(route, tuner, args, kwargs) not in route.derived:
            return False
        if not route.constant or not route.is_due_a_look():
            return True
        return stay_constant({**dict(zip(tuner.arg_names, args, strict=False)), **kwargs}, route.constant)

    def _route(self, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any], mark: object) -> Route:
        key = triton_key_of(tuner, args, kwargs)
        if tuner.cache.get(key) is not self._cached.get(key):
            self._keys = {own: state for own, state in self._keys.items() if own[0] != key}
            self._cached.pop(key, None)
        try:
            if key in tuner.cache and key not in self._cached and key not in self._postponed:
                summary.leave(self._name, "the program has put a configuration in its `cache`", warns=False)
                choice = Choice(None)
            else:
                choice = self._choose(tuner, key, args, kwargs)
        except Error:
            raise
        except Exception as error:
            # If the program's own hook or grid is at fault, Triton meets the same exception and raises it.
            summary.leave(self._name, error if isinstance(error, DeclinedError) else repr(error))
            choice = Choice(None, is_postponed=isinstance(error, PostponedError))
        (self._postponed.add if choice.is_postponed and not choice.config else self._postponed.discard)(key)
        settings = choice.config.all_kwargs() if choice.config else {}
        route = Route(
            key, tuner.cache.get(key), choice.config, settings, choice.constant, choice.is_blind, choice.is_postponed
        )
        earlier = self._routes.get(mark)
        if earlier and earlier.is_postponed and route.is_postponed:
            route.calls = earlier.calls
        if self._heuristics and route.config:
            is_like = earlier and earlier.config is route.config and earlier.constant == route.constant
            route.derived = (earlier.derived if earlier and is_like else set()) | {
                self._derived(route, tuner, args, kwargs)
            }
        if route.config and not self._marks.suit(route.config):  # As one that pruning has made up.
            self._marked_for.append(route.config)
            self._marks, self._routes = Marks(tuner.arg_names, self._exact, self._marked_for), {}
        elif not choice.is_postponed or not torch.cuda.is_current_stream_capturing():
            self._routes[mark] = route
        return route

    def _identity_of(self, request: Request) -> str:
        if self._identity[0] != request.kernel.cache_key:
            self._identity = request.kernel.cache_key, identity_of(request.tuner)
        return self._identity[1]

    def _choose(self, tuner: Any, key: tuple[Any, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Choice:
        options, began = self._options, time.perf_counter()
        if options.leave_to_triton:
            summary.leave(self._name, "the settings say so", warns=False)
            return Choice(None)
        if self._measures_itself:
            raise DeclinedError(f"{type(tuner).__name__} has its own way to measure")
        request, state = Request(tuner, args, kwargs, options.config), None
        if len(request.configs) == 1 and not options.reference:
            choice = Choice(request.configs[0])
        else:
            own = key, *hidden_types(request.named)
            if (state := self._keys.get(own)) is None:
                state = self._keys[own] = Key(request, key, options, self._identity_of(request))
            choice = state.choose(request)
        if state and (state.was_tuned or key not in self._cached):
            tuner.configs_timings, tuner.bench_time = state.timings, time.perf_counter() - began
            summary.reused.update([] if state.was_tuned else [self._name])
            if state.was_tuned and triton.knobs.autotuning.print:
                print(f"ptxtune chose {choice.config} for {self._name} with the key {key}, in {tuner.bench_time:.2f} s")
        if key not in tuner.cache and len(tuner.configs) > 1:
            tuner.pre_hook({**request.named, **kwargs, **choice.config.all_kwargs()}, reset_only=True)
        if key not in self._cached or (state and state.was_tuned):
            self._cached[key] = tuner.cache[key] = choice.config
        return choice
