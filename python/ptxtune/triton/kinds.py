"""Sorts calls into kinds, by the sizes, strides and alignments that can make a configuration wrong.

A winner holds for the *facts* of the calls that it was checked on. One fact is the code that a call is compiled to,
together with which of its sizes are whole tiles. The others each give the class of one size.
"""

from __future__ import annotations

import itertools
import math
import operator
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch
import triton.language as tl
from triton.runtime.jit import JITCallable
from triton.tools.tensor_descriptor import TensorDescriptor

from ptxtune.triton.calls import LAUNCH_KEYS, Request
from ptxtune.triton.identity import spelt
from ptxtune.triton.memory import is_constant, leaves, tensor_of

_SPECIALISED = 16  # Triton compiles other code for multiples of it.
_ALWAYS_CONSTANT = (str, JITCallable, tl.constexpr, tl.dtype)
_MOST_REMEMBERED = 1 << 14


def _tiles_of(config: Any) -> list[int]:
    """Its numbers and their products, as of a tile and a number of splits."""
    numbers = [value for value in config.kwargs.values() if type(value) is int and value > 1]
    return sorted({_SPECIALISED, *numbers, *itertools.starmap(operator.mul, itertools.combinations(numbers, 2))})


def _class_of(size: int, tiles: Sequence[int]) -> tuple[object, ...]:
    if size <= 1:
        return (max(size, -1),)
    return tuple([size % tile == 0 for tile in tiles]), sum([size > tile for tile in tiles]), size.bit_length() // 4


def float_class(value: float) -> str:
    return "zero" if value == 0 else "one" if value == 1 else "finite" if math.isfinite(value) else "other"


def constant_of(name: str, tensor: Any) -> str | None:
    """For a tensor that holds one value throughout, its name and that value's class. Integers may be lengths."""
    if not is_constant(tensor):
        return None
    value = tensor[(0,) * tensor.dim()].item() if tensor.numel() else 0
    if not isinstance(value, int):
        return f"{name}={float_class(value)}"
    return f"{name}={max(int(value), -1) if value <= 1 else 1 << (value - 1).bit_length()}"


def stay_constant(named: Mapping[str, Any], constant: frozenset[str]) -> bool:
    """It waits for the GPU, which the capture of a graph forbids."""
    if not constant or torch.cuda.is_current_stream_capturing():
        return True
    tensors = {own: tensor_of(leaf) for name, value in named.items() for own, leaf in leaves(name, value)}
    for earlier in constant:
        name = earlier.partition("=")[0]
        if isinstance(tensors.get(name), torch.Tensor) and constant_of(name, tensors[name]) != earlier:
            return False
    return True


def _sizes_in(name: str, value: Any) -> Iterator[tuple[str, int]]:
    if isinstance(value, TensorDescriptor):
        yield from ((f"{name}[{axis}]", int(size)) for axis, size in enumerate((*value.shape, *value.strides)))
    elif isinstance(tensor := tensor_of(value), torch.Tensor):
        yield from ((f"{name}[{axis}]", size) for axis, size in enumerate(tensor.shape))
    elif isinstance(value, int):
        yield name, value


def _form_of(value: Any, with_box: bool) -> object:
    """What Triton specialises on besides integers, and what can hide a fault: a factor of 0 or 1, or no padding."""
    if isinstance(value, float):
        return float_class(value)
    if not isinstance(tensor := tensor_of(value), torch.Tensor):
        return spelt(value) if isinstance(value, _ALWAYS_CONSTANT) else type(value).__name__
    box = (tuple(value.block_shape) if with_box else (), value.padding) if isinstance(value, TensorDescriptor) else ()
    layout = tensor.data_ptr() % _SPECIALISED, tensor.numel() >> 31 > 0, tensor.is_contiguous()
    return str(getattr(value, "dtype", tensor.dtype)), layout, box


def hidden_types(named: Mapping[str, Any]) -> list[str]:
    """Those inside tuples and descriptors, which Triton's key lacks."""
    hidden = (leaf for value in named.values() if not hasattr(value, "dtype") for _, leaf in leaves("", value))
    return [str(tensor.dtype) for tensor in map(tensor_of, hidden) if hasattr(tensor, "dtype")]


def facts_of(request: Request, index: int) -> frozenset[str]:
    """Each as a short digest."""
    tiles, bound = _tiles_of(request.configs[index]), request.call(index).bound
    code: list[object] = [
        (name, spelt(one)) for name, one in request.kwargs.items() if name not in (*bound, *LAUNCH_KEYS)
    ]
    facts = []
    for parameter in request.kernel.params:
        if parameter.is_constexpr:
            code.append(spelt(bound[parameter.name]))
            continue
        for name, leaf in leaves(parameter.name, bound[parameter.name]):
            code.append(_form_of(leaf, with_box=not request.has_hooks()))
            if isinstance(leaf, int):
                code.append((leaf == 1, leaf % _SPECIALISED == 0, leaf % tiles[-1] == 0, leaf >> 31 != 0))
            facts += [(place, _class_of(size, tiles)) for place, size in _sizes_in(name, leaf)]
    return frozenset(f"{zlib.crc32(repr(fact).encode()):08x}" for fact in (code, *facts))


class _Memo(dict[Any, Any]):
    def __init__(self, work_out: Callable[[Any], Any]) -> None:
        self._work_out = work_out

    def __missing__(self, key: Any) -> Any:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        value = self[key] = self._work_out(key)
        return value


def _getter(places: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    if len(places) > 1:
        return operator.itemgetter(*places)
    return operator.itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


class Marks:
    """Gives each call a mark, in less time than Triton takes for its key. Calls with one mark have the same facts."""

    def __init__(self, names: Sequence[str], exact: Iterable[str], configs: Sequence[Any]) -> None:
        self._names, self._exact = names, set(exact)
        tiles = sorted({tile for config in configs for tile in _tiles_of(config)})
        self._tiles = set(tiles)
        numbers: dict[object, int] = {}

        def number_of(size: int) -> int:
            """Heuristics often round up to a power of two."""
            return numbers.setdefault((_class_of(size, tiles), (size - 1).bit_length()), len(numbers))

        self._sizes = _Memo(number_of)
        self._shapes = _Memo(lambda shape: numbers.setdefault(tuple([self._sizes[n] for n in shape]), len(numbers)))
        self._layouts = _Memo(self._getters)

    def suit(self, config: Any) -> bool:
        return self._tiles.issuperset(_tiles_of(config))

    def _getters(self, layout: tuple[Any, ...]) -> tuple[Any, Any]:
        count, *keywords = layout
        names = [*self._names[:count], *self._names[-1:] * (count - len(self._names)), *keywords]
        given = [(place, name) for place, name in enumerate(names) if name not in LAUNCH_KEYS or name in self._names]
        exact = [place for place, name in given if name in self._exact or name not in self._names]
        return _getter(exact), _getter([place for place, _ in given if place not in exact])

    def _rare(self, value: Any) -> object:
        if isinstance(value, tuple):
            return tuple([self._rare(part) for part in value])
        if value is None:
            return None
        if isinstance(value, float):
            return float_class(value)
        if isinstance(value, (bool, *_ALWAYS_CONSTANT)):
            return (value,)
        return _form_of(value, with_box=True), *[self._sizes[size] for _, size in _sizes_in("", value)]

    def of(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> object:
        values, layout = (*args, *kwargs.values()), (len(args), *kwargs)
        exact, others = self._layouts[layout]
        sizes, shapes, tensor = self._sizes, self._shapes, torch.Tensor
        return (
            self,
            layout,
            exact(values),
            *[
                sizes[value]
                if type(value) is int
                else (value.dtype, value.data_ptr() & 15, shapes[value.shape], value.is_contiguous())
                if isinstance(value, tensor)
                else self._rare(value)
                for value in others(values)
            ],
        )
