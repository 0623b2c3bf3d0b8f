"""Hands a job's inputs to the runner through GPU memory."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator, Mapping
from typing import Any

_PAGE_BYTES = 2 << 20
_ALIGNMENT = 256
_HANDLE_BYTES = 64


class NoLoanError(Exception):
    """This machine does not let processes share GPU memory, or there is none to spare."""


def _call(name: str, *arguments: object) -> None:
    if result := getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments):
        raise NoLoanError(f"{name} gave error {result}")


@contextlib.contextmanager
def lent(contents: Mapping[str, Any], ordinal: int, stream: int) -> Iterator[dict[str, dict[str, Any]]]:
    """Gives each buffer's `init`. What is lent is a copy, so no candidate can reach the caller's own tensors."""
    offsets, size = {}, 0
    for name, data in contents.items():
        offsets[name] = size
        size += -(-len(data) // _ALIGNMENT) * _ALIGNMENT
    context, memory, queue = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_void_p(stream)
    handle = ctypes.create_string_buffer(_HANDLE_BYTES)
    with contextlib.ExitStack() as stack:
        _call("cuInit", 0)
        _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), ordinal)
        _call("cuCtxSetCurrent", context)  # PyTorch's own, which this thread may not have used yet.
        _call("cuMemAlloc_v2", ctypes.byref(memory), ctypes.c_size_t((size // _PAGE_BYTES + 1) * _PAGE_BYTES))
        stack.callback(_call, "cuMemFree_v2", memory)
        for name, data in contents.items():
            copy = "cuMemcpyHtoDAsync_v2" if data.is_cpu else "cuMemcpyDtoDAsync_v2"
            places = ctypes.c_uint64(memory.value + offsets[name]), ctypes.c_uint64(data.data_ptr())
            _call(copy, *places, ctypes.c_size_t(len(data)), queue)
        _call("cuStreamSynchronize", queue)
        _call("cuIpcGetMemHandle", handle, memory)
        yield {name: {"lent": handle.raw.hex(), "offset": offset} for name, offset in offsets.items()}
