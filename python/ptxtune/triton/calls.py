"""What Triton's autotuner would pass to the kernel for each configuration, after hooks and heuristics."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from triton.runtime.autotuner import Heuristics
from triton.runtime.jit import JITFunction

from ptxtune.errors import InputError
from ptxtune.results import Value
from ptxtune.triton.identity import described, digest, spelt
from ptxtune.triton.options import DeclinedError

LAUNCH_KEYS = ("grid", "warmup")
Dims = dict[str, Value]


def layers_of(tuner: Any) -> tuple[list[Any], Any]:
    """The heuristics below an autotuner, and the kernel below those."""
    heuristics, kernel = [], tuner.fn
    while isinstance(kernel, Heuristics):
        heuristics.append(kernel)
        kernel = kernel.fn
    return heuristics, kernel


def triton_key_of(tuner: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> tuple[Any, ...]:
    named = dict(zip(tuner.arg_names, args, strict=False))
    named |= {name: value for name, value in kwargs.items() if name in tuner.arg_names}
    types = [str(value.dtype) for value in named.values() if hasattr(value, "dtype")]
    return *(named[name] for name in tuner.keys if name in named), *types


def text_of(dims: Mapping[str, Value]) -> str:
    return repr(sorted(item for item in dims.items() if item[1] != "None"))


def dims_of(config: Any) -> Dims:
    return {name: spelt(value) for name, value in config.all_kwargs().items()}


def identity_of(tuner: Any) -> str:
    """The kernel with its callees and globals, and the hooks and heuristics around it."""
    heuristics, kernel = layers_of(tuner)
    own_hooks = [tuner.user_defined_pre_hook and tuner.pre_hook, tuner.user_defined_post_hook and tuner.post_hook]
    hooks = [(text_of(dims_of(one)), described(one.pre_hook)) for one in vars(tuner)["configs"] if one.pre_hook]
    around = described([[layer.values for layer in heuristics], own_hooks, tuner.reset_to_zero])
    return digest([described(kernel), around, hooks])


@dataclass(frozen=True)
class Call:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    bound: dict[str, Any]
    """Every parameter's value."""
    grid: tuple[int, ...]


class Request:
    """A call of an autotuned kernel, with the configurations that may serve it."""

    def __init__(
        self, tuner: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any], fixed: Mapping[str, Any] | None = None
    ) -> None:
        self.tuner, self.args, self.kwargs = tuner, args, kwargs
        self.heuristics, self.kernel = layers_of(tuner)
        if type(self.kernel) is not JITFunction:
            raise DeclinedError(f"it is a {type(self.kernel).__name__}, not a plain @triton.jit function")
        self.name: str = self.kernel.__name__
        self._parameters = set(tuner.arg_names)
        self.named = {**dict(zip(tuner.arg_names, args, strict=False)), **self.kernel_kwargs(kwargs)}
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        try:
            self.configs = list(tuner.prune_configs(dict(kwargs)) if len(tuner.configs) > 1 else tuner.configs)
        finally:
            tuner.nargs = None  # Or it would keep the tensors alive.
        if fixed:
            self.configs = self._matching(fixed)

        settings = [dims_of(config) for config in self.configs]
        names = dict.fromkeys(name for one in settings for name in one)
        if both := names.keys() & kwargs.keys():
            raise DeclinedError(f"both the call and a configuration set {', '.join(sorted(both))}")
        self.dims = [{name: one.get(name, "None") for name in names} for one in settings]
        self._tell_hooks_apart()
        self._indexes = {text_of(dims): index for index, dims in reversed(list(enumerate(self.dims)))}

    def _matching(self, fixed: Mapping[str, Any]) -> list[Any]:
        def matches(config: Any) -> bool:
            return all(str(dims_of(config).get(name)) == str(spelt(value)) for name, value in fixed.items())

        if not any(map(matches, self.tuner.configs)):
            raise InputError(
                f"the `config` of {self.name}, {dict(fixed)}, is none of its configurations, "
                f"such as {dims_of(self.tuner.configs[0])}"
            )
        return list(filter(matches, self.configs)) or list(filter(matches, self.tuner.configs))

    def _tell_hooks_apart(self) -> None:
        """Configurations may differ in nothing else."""
        hooks: dict[str, list[Any]] = {}
        numbers = []
        for dims, config in zip(self.dims, self.configs, strict=True):
            alike = hooks.setdefault(text_of(dims), [])
            alike += [] if config.pre_hook in alike else [config.pre_hook]
            numbers.append(alike.index(config.pre_hook))
        for dims, number in zip(self.dims, numbers, strict=True) if any(numbers) else ():
            dims["pre_hook"] = number or "None"

    def index_of(self, dims: Mapping[str, Value]) -> int | None:
        return self._indexes.get(text_of(dims))

    def kernel_kwargs(self, kwargs: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in kwargs.items() if name in self._parameters}

    def has_hooks(self) -> bool:
        tuner = self.tuner
        own = tuner.reset_to_zero or tuner.user_defined_pre_hook or tuner.user_defined_post_hook
        return bool(own or any(config.pre_hook for config in self.configs))

    def arguments(
        self, index: int, stand_in: Callable[[Any], Any] = lambda value: value
    ) -> tuple[tuple[Any, ...], dict[str, Any], dict[str, Any]]:
        """By position, by keyword, and all by name as hooks take them."""
        args = stand_in(self.args)
        kwargs = {name: stand_in(value) for name, value in self.kwargs.items()} | self.configs[index].all_kwargs()
        return args, kwargs, {**dict(zip(self.tuner.arg_names, args, strict=False)), **kwargs}

    def bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Call:
        kwargs = dict(kwargs)
        for layer in self.heuristics:
            for name, heuristic in layer.values.items():
                kwargs[name] = heuristic({**dict(zip(layer.arg_names, args, strict=False)), **kwargs})
        bound = self.kernel.signature.bind(*args, **self.kernel_kwargs(kwargs))
        bound.apply_defaults()
        grid = kwargs["grid"](dict(bound.arguments)) if callable(kwargs["grid"]) else kwargs["grid"]
        for name in LAUNCH_KEYS:
            del kwargs[name]
        return Call(args, kwargs, dict(bound.arguments), (*map(int, grid), 1, 1)[:3])

    def call(self, index: int) -> Call:
        """Without hooks."""
        return self.bind(*self.arguments(index)[:2])
