"""What Triton's autotuner would pass to the kernel for each configuration, after hooks and heuristics."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from triton.runtime.autotuner import Heuristics
from triton.runtime.jit import JITFunction

from ptxtune.results import Value
from ptxtune.spec import Workspace
from ptxtune.triton.memory import Buffer, Memory
from ptxtune.triton.options import DeclinedError

_LAUNCH_KEYS = ("grid", "warmup")


def spelt(value: Any) -> Value:
    """The same in every process."""
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    text = value.cache_key[:12] if isinstance(value, JITFunction) else str(value)
    return re.sub(r" at 0x[0-9a-f]+|[\r\n\\]", "", text)


@dataclass
class Call:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    bound: dict[str, Any]
    """Every parameter's value."""
    grid: tuple[int, ...]
    zeroed: list[Buffer] = field(default_factory=list)
    """By hooks, as are the next."""
    rewritten: dict[Buffer, str] = field(default_factory=dict)


class Request:
    """A call of an autotuned kernel with a key that is new to it."""

    def __init__(self, tuner: Any, configs: Sequence[Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        self.tuner, self.args, self.kwargs = tuner, args, kwargs
        self.heuristics = []
        self.kernel = tuner.fn
        while isinstance(self.kernel, Heuristics):
            self.heuristics.append(self.kernel)
            self.kernel = self.kernel.fn
        if type(self.kernel) is not JITFunction:
            raise DeclinedError(f"it is a {type(self.kernel).__name__}, not a plain @triton.jit function")
        self.name: str = self.kernel.__name__
        self.named = {**dict(zip(tuner.arg_names, args, strict=False)), **self.kernel_kwargs(kwargs)}

        settings = [config.all_kwargs() for config in configs]
        names = dict.fromkeys(name for one in settings for name in one)
        if both := names.keys() & kwargs.keys():
            raise DeclinedError(f"both the call and a configuration set {', '.join(sorted(both))}")
        self.dims = [{name: spelt(one.get(name)) for name in names} for one in settings]
        self.configs = configs
        self._indexes = {self._text(dims): index for index, dims in reversed(list(enumerate(self.dims)))}

    @staticmethod
    def _text(dims: Mapping[str, Value]) -> str:
        return repr(sorted(item for item in dims.items() if item[1] != "None"))

    def index_of(self, dims: Mapping[str, Value]) -> int | None:
        return self._indexes.get(self._text(dims))

    def kernel_kwargs(self, kwargs: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in kwargs.items() if name in self.tuner.arg_names}

    def has_hooks(self) -> bool:
        tuner = self.tuner
        return bool(tuner.reset_to_zero or tuner.user_defined_pre_hook or any(one.pre_hook for one in self.configs))

    def call(self, index: int) -> Call:
        """For a kernel without hooks."""
        return self._bind(self.args, {**self.kwargs, **self.configs[index].all_kwargs()})

    def hooked_call(self, index: int, memory: Memory, workspace: Workspace) -> Call:
        """Runs the hooks on the twins, and notes what they did."""
        memory.reset_twins()
        call, named = self.run_pre_hooks(index, memory)
        for buffer in memory.changed_twins():
            if buffer.twin.any():
                call.rewritten[buffer] = buffer.store_version(workspace)
            else:
                call.zeroed.append(buffer)
        self.run_post_hook(named)
        return call

    def run_pre_hooks(self, index: int, memory: Memory) -> tuple[Call, dict[str, Any]]:
        """Gives the call over the twins, and the arguments as hooks take them."""
        config = self.configs[index]
        args = memory.twin_of(self.args)
        kwargs = {name: memory.twin_of(value) for name, value in self.kwargs.items()} | config.all_kwargs()
        named = {**dict(zip(self.tuner.arg_names, args, strict=False)), **kwargs}
        if config.pre_hook:
            config.pre_hook(named)
        if self.tuner.user_defined_pre_hook:
            self.tuner.pre_hook(named)
        else:
            self.tuner.pre_hook(named, reset_only=True)  # Nothing needs saving for `restore_value`.
        return self._bind(args, kwargs), named

    def run_post_hook(self, named: dict[str, Any]) -> None:
        if self.tuner.user_defined_post_hook and self.tuner.user_defined_pre_hook:
            self.tuner.post_hook(named, exception=None)

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        kwargs = dict(kwargs)
        for layer in self.heuristics:
            for name, heuristic in layer.values.items():
                kwargs[name] = heuristic({**dict(zip(layer.arg_names, args, strict=False)), **kwargs})
        bound = self.kernel.signature.bind(*args, **self.kernel_kwargs(kwargs))
        bound.apply_defaults()
        grid = kwargs["grid"](dict(bound.arguments)) if callable(kwargs["grid"]) else kwargs["grid"]
        for name in _LAUNCH_KEYS:
            del kwargs[name]
        return Call(args, kwargs, dict(bound.arguments), (*map(int, grid), 1, 1)[:3])
