"""The storages that a call's tensors lie in. Each becomes one buffer, so views and aliases stay what they are."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from numpy.typing import NDArray
from triton.runtime.jit import TensorWrapper, mangle_type
from triton.tools.tensor_descriptor import TensorDescriptor

from ptxtune.arrays import stored_as
from ptxtune.spec import Workspace
from ptxtune.triton.options import DeclinedError

_TYPES = {
    **{f"{sign}{bits}": f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)},
    **{f"fp{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bf16": "bf16",
    "fp8e4nv": "f8e4m3",
    "fp8e5": "f8e5m2",
}
_NOT_IN_NUMPY = {"bf16": torch.bfloat16, "f8e4m3": torch.float8_e4m3fn, "f8e5m2": torch.float8_e5m2}
_MOST_VERSIONS = 4


def type_named(triton_name: str) -> str:
    """Booleans, and 8-bit floats that ptxtune lacks, are bytes."""
    return _TYPES.get(triton_name, "u8")


def type_of(pointer: Any) -> str:
    return type_named(mangle_type(pointer.base if isinstance(pointer, TensorDescriptor) else pointer).lstrip("*k"))


def tensor_of(value: Any) -> Any:
    while isinstance(value, TensorWrapper | TensorDescriptor):
        value = value.base
    return value


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for part in value:
            yield from _leaves(part)
    else:
        yield value


def _bytes_of(tensor: Any) -> Any:
    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


@dataclass(eq=False)
class Buffer:
    name: str
    type: str
    original: Any
    """The caller's bytes, which are only ever read."""
    twin: Any = None
    """A copy for hooks and the reference function to work on."""
    versions: list[tuple[Any, str]] = field(default_factory=list)
    """What hooks have made of it, each with its file."""

    def table(self, role: str) -> dict[str, Any]:
        return {"type": self.type, "len": len(self.original) // stored_as(self.type).itemsize, "role": role}

    def elements(self, contents: Any) -> NDArray[Any]:
        size = stored_as(self.type).itemsize
        elements: NDArray[Any] = contents[: len(contents) // size * size].cpu().numpy().view(stored_as(self.type))
        return elements.copy() if contents.is_cpu and contents is self.twin else elements

    def store(self, contents: Any, workspace: Workspace) -> str:
        return workspace.store(self.elements(contents))

    def set_twin(self, elements: NDArray[Any]) -> None:
        """The floats that NumPy lacks come as f32."""
        values = torch.from_numpy(elements)
        narrowed = values.to(_NOT_IN_NUMPY.get(self.type, values.dtype)).view(torch.uint8)
        self.twin[: len(narrowed)].copy_(narrowed)

    def store_version(self, workspace: Workspace) -> str:
        for contents, path in self.versions:
            if torch.equal(contents, self.twin):
                return path
        if len(self.versions) == _MOST_VERSIONS:
            raise DeclinedError(f"its hooks give '{self.name}' other contents for each configuration")
        self.versions.append((self.twin.clone(), self.store(self.twin, workspace)))
        return self.versions[-1][1]


class Memory:
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.buffers: list[Buffer] = []
        self._by_address: dict[int, Buffer] = {}
        for name, value in arguments.items():
            for number, leaf in enumerate(_leaves(value)):
                self._add(f"{name}-{number}" if isinstance(value, tuple) else name, leaf)
        if len({buffer.original.device for buffer in self.buffers}) > 1:
            raise DeclinedError("its tensors are not all on one device")

    def _add(self, name: str, value: Any) -> None:
        tensor = tensor_of(value)
        if not isinstance(tensor, torch.Tensor):
            if hasattr(tensor, "data_ptr"):
                raise DeclinedError(f"'{name}' is a {type(tensor).__name__}, not a PyTorch tensor")
            return
        address = tensor.untyped_storage().data_ptr()
        if address != 0 and address not in self._by_address:
            self._by_address[address] = Buffer(name, type_of(value), _bytes_of(tensor))
            self.buffers.append(self._by_address[address])

    def locate(self, value: Any) -> tuple[Buffer, int] | None:
        """A pointer's buffer and its offset in bytes; None for a null pointer."""
        tensor = tensor_of(value)
        if tensor is None or (isinstance(tensor, torch.Tensor) and tensor.data_ptr() == 0):
            return None
        start = tensor.untyped_storage().data_ptr() if isinstance(tensor, torch.Tensor) else 0
        if start not in self._by_address:
            raise DeclinedError("it gets an address that belongs to none of the call's tensors")
        return self._by_address[start], tensor.data_ptr() - start

    def buffers_of(self, value: Any) -> set[Buffer]:
        tensors = [leaf for leaf in _leaves(value) if isinstance(tensor_of(leaf), torch.Tensor)]
        return {place[0] for place in map(self.locate, tensors) if place}

    def reset_twins(self) -> None:
        for buffer in self.buffers:
            if buffer.twin is None:
                buffer.twin = buffer.original.clone()
                self._by_address[buffer.twin.data_ptr()] = buffer
            else:
                buffer.twin.copy_(buffer.original)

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
        view = torch.empty(0, dtype=value.dtype, device=value.device)
        return view.set_(place[0].twin.untyped_storage(), value.storage_offset(), value.shape, value.stride())

    def changed_twins(self) -> list[Buffer]:
        return [buffer for buffer in self.buffers if not torch.equal(buffer.twin, buffer.original)]
