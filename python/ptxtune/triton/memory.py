"""A call's tensors as buffers. Each view is one, with its own type, unless views share elements."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from numpy.typing import NDArray
from triton.runtime.jit import TensorWrapper, mangle_type
from triton.tools.tensor_descriptor import TensorDescriptor

from ptxtune.arrays import stored_as
from ptxtune.triton.options import DeclinedError

_TYPES = {
    **{f"{sign}{bits}": f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)},
    **{f"fp{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bf16": "bf16",
    "fp8e4nv": "f8e4m3",
    "fp8e5": "f8e5m2",
}
_NOT_IN_NUMPY = {"bf16": torch.bfloat16, "f8e4m3": torch.float8_e4m3fn, "f8e5m2": torch.float8_e5m2}
_WORDS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_ALIGNMENT = 16  # The most that Triton's code assumes of an address.


def type_named(triton_name: str) -> str:
    """Booleans, and 8-bit floats that ptxtune lacks, are bytes."""
    return _TYPES.get(triton_name, "u8")


def type_of(pointer: Any) -> str:
    return type_named(mangle_type(pointer.base if isinstance(pointer, TensorDescriptor) else pointer).lstrip("*k"))


def tensor_of(value: Any) -> Any:
    while isinstance(value, TensorWrapper | TensorDescriptor):
        value = value.base
    return value


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """An argument, or each part of a tuple with a name of its own."""
    if isinstance(value, tuple):
        for number, part in enumerate(value):
            yield from leaves(f"{name}-{number}", part)
    else:
        yield name, value


def _bits(tensor: Any) -> Any:
    return tensor.detach().view(_WORDS[tensor.element_size()])


def is_constant(tensor: Any) -> bool:
    """Whether it holds one value throughout. A single element counts only if it is zero."""
    if tensor.numel() <= 1:
        return Memory.is_zero(tensor)
    bits = _bits(tensor)
    return bool(torch.equal(bits, bits[(0,) * bits.dim()].expand_as(bits)))


def _extent(tensor: Any) -> range:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return range(tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size() * (tensor.numel() > 0))


def _storage(tensor: Any) -> range:
    storage = tensor.untyped_storage()
    return range(storage.data_ptr(), storage.data_ptr() + storage.nbytes())


def _meet(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def _bytes_of(view: Any, memory: Any, start: int) -> Any:
    """Where the view's bytes lie in `memory`, which stands for the addresses from `start` on."""
    size = view.element_size()
    strides = [stride * size for stride in view.stride()]
    shape = [count if stride else min(count, 1) for count, stride in zip(view.shape, strides, strict=True)]
    return memory.as_strided([*shape, size], [*strides, 1], view.data_ptr() - start)


def _share_elements(one: Any, other: Any) -> bool:
    extents = _extent(one), _extent(other)
    if not _meet(*extents) or one.data_ptr() == other.data_ptr():
        return _meet(*extents)
    start = min(extent.start for extent in extents)
    marks = torch.zeros(max(extent.stop for extent in extents) - start, dtype=torch.bool, device=one.device)
    _bytes_of(one, marks, start).fill_(True)
    return bool(_bytes_of(other, marks, start).any())


@dataclass(eq=False)
class Buffer:
    name: str
    type: str
    views: list[Any]
    """The caller's tensors, which are only ever read."""
    addresses: range = range(0)
    filler: int | None = None
    """A byte for what lies between the views' elements, where that belongs to other arguments."""
    twin: Any = None
    """A copy for hooks and the reference function to work on."""
    versions: list[Any] = field(default_factory=list)
    """What hooks have made of it."""

    def is_float(self) -> bool:
        return self.type[0] in "fb"

    def table(self, role: str) -> dict[str, Any]:
        return {"type": self.type, "len": len(self.addresses) // stored_as(self.type).itemsize, "role": role}

    def contents(self) -> Any:
        """As bytes. They may be the caller's own."""
        start, pieces = self.addresses.start, []
        for view in self.views:
            held = _storage(view)
            whole = torch.empty(0, dtype=torch.uint8, device=view.device).set_(view.untyped_storage())
            first = max(start, held.start)
            pieces.append((first - start, whole[first - held.start : self.addresses.stop - held.start]))
            if len(pieces[-1][1]) == len(self.addresses) and self.filler is None:
                return pieces[-1][1]
        joined = torch.zeros(len(self.addresses), dtype=torch.uint8, device=self.views[0].device)
        for at, piece in pieces:
            joined[at : at + len(piece)] = piece
        if self.filler is None:
            return joined
        apart = torch.full_like(joined, self.filler)
        for view in self.views:
            _bytes_of(view, apart, start).copy_(_bytes_of(view, joined, start))
        return apart

    def elements(self, contents: Any) -> NDArray[Any]:
        elements: NDArray[Any] = contents.cpu().numpy().view(stored_as(self.type))
        return elements.copy() if contents.is_cpu else elements

    def set_twin(self, elements: NDArray[Any]) -> None:
        """The floats that NumPy lacks come as f32."""
        values = torch.from_numpy(elements)
        self.twin.copy_(values.to(_NOT_IN_NUMPY.get(self.type, values.dtype)).view(torch.uint8))


class Memory:
    """A buffer reaches from its views' first element to their last, or with `whole_storages` over all around them."""

    def __init__(self, arguments: Mapping[str, Any], whole_storages: bool = False) -> None:
        self.buffers: list[Buffer] = []
        self._versions: dict[Buffer, int] = {}
        for name, value in arguments.items():
            for own_name, leaf in leaves(name, value):
                self._add(own_name, leaf)
        if len({buffer.views[0].device for buffer in self.buffers}) > 1:
            raise DeclinedError("its tensors are not all on one device")
        for buffer in self.buffers:
            reaches = list(map(_storage if whole_storages else _extent, buffer.views))
            start = min(reach.start for reach in reaches) // _ALIGNMENT * _ALIGNMENT
            width = max(view.element_size() for view in buffer.views)
            stop = max(start + 1, *(reach.stop for reach in reaches))
            buffer.addresses = range(start, -(-stop // width) * width)
        self._owners = {id(view): buffer for buffer in self.buffers for view in buffer.views}

    def _add(self, name: str, value: Any) -> None:
        tensor = tensor_of(value)
        if not isinstance(tensor, torch.Tensor):
            if hasattr(tensor, "data_ptr"):
                raise DeclinedError(f"'{name}' is a {type(tensor).__name__}, not a PyTorch tensor")
            return
        if tensor.data_ptr() == 0:
            return
        self.buffers.append(Buffer(name, type_of(value), [tensor]))
        first, *rest = [
            one for one in self.buffers if any(view is tensor or _share_elements(view, tensor) for view in one.views)
        ]
        for buffer in rest:
            first.views += buffer.views
            first.type = first.type if first.type == buffer.type else "u8"
            self.buffers.remove(buffer)

    @staticmethod
    def is_zero(tensor: Any) -> bool:
        return not _bits(tensor).any()

    def leaves_storage_out(self) -> bool:
        return any(
            _storage(view).start < buffer.addresses.start or _storage(view).stop > buffer.addresses.stop
            for buffer in self.buffers
            for view in buffer.views
        )

    def lies_among_others(self, buffer: Buffer) -> bool:
        others = itertools.chain.from_iterable(one.views for one in self.buffers if one is not buffer)
        return any(_meet(_extent(other), _extent(view)) for other in others for view in buffer.views)

    def locate(self, value: Any) -> tuple[Buffer, int] | None:
        """A pointer's buffer and its offset in bytes; None for a null pointer."""
        tensor = tensor_of(value)
        if tensor is None or (address := tensor.data_ptr()) == 0:
            return None
        for buffer in [self._owners[id(tensor)]] if id(tensor) in self._owners else self.buffers:
            for start in (buffer.addresses.start, *([] if buffer.twin is None else [buffer.twin.data_ptr()])):
                if 0 <= address - start < len(buffer.addresses) + (id(tensor) in self._owners):
                    return buffer, address - start
        raise DeclinedError("it gets an address that belongs to none of the call's tensors")

    def buffers_of(self, value: Any) -> list[Buffer]:
        tensors = [leaf for _, leaf in leaves("", value) if isinstance(tensor_of(leaf), torch.Tensor)]
        return list(dict.fromkeys(place[0] for place in map(self.locate, tensors) if place))

    def reset_twins(self) -> None:
        for buffer in self.buffers:
            if buffer.twin is None:
                with torch.inference_mode(False):  # Or it would not count its changes.
                    buffer.twin = torch.empty(len(buffer.addresses), dtype=torch.uint8, device=buffer.views[0].device)
            self._versions[buffer] = buffer.twin.copy_(buffer.contents())._version

    def twin_of(self, value: Any) -> Any:
        """The same argument over the twins. A descriptor is a new one, because hooks set its block shape."""
        if isinstance(value, tuple):
            parts = [self.twin_of(part) for part in value]
            return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
        if isinstance(value, TensorWrapper | TensorDescriptor):
            wrapper = copy.copy(value)
            wrapper.base = self.twin_of(value.base)
            if isinstance(value, TensorDescriptor):
                wrapper.block_shape = list(value.block_shape)
            return wrapper
        if not isinstance(value, torch.Tensor) or not (place := self.locate(value)):
            return value
        with torch.inference_mode(False):
            elements = place[0].twin.view(value.dtype)
            return elements.as_strided(value.shape, value.stride(), place[1] // value.element_size())

    def written_twins(self) -> list[Buffer]:
        """PyTorch counts its own writes, also those that change nothing. A kernel's show only in the contents."""
        return [
            buffer
            for buffer in self.buffers
            if buffer.twin._version != self._versions[buffer] or not torch.equal(buffer.twin, buffer.contents())
        ]
