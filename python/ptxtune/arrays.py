"""NumPy, PyTorch and CuPy arrays as a spec's buffers. Neither of the last two is imported here."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptxtune.errors import InputError

_TYPES = {
    **{f"{long}{bits}": f"{long[0]}{bits}" for long in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bool": "bool",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8e4m3",
    "float8_e5m2": "f8e5m2",
    "complex64": "f32",
    "complex128": "f64",
}
_STORED_AS = {"bool": "bool", "bf16": "uint16", "f8e4m3": "uint8", "f8e5m2": "uint8"}


def is_array(value: object) -> bool:
    has_shape = hasattr(value, "dtype") and hasattr(value, "shape")
    return (has_shape or hasattr(value, "__dlpack__")) and not isinstance(value, np.generic)


def _is_torch(array: Any) -> bool:
    return hasattr(array, "data_ptr")


def _is_cupy(array: Any) -> bool:
    return hasattr(array, "flags") and hasattr(array, "get")


def as_known(name: str, array: Any) -> Any:
    """Another library's array as NumPy's, or as PyTorch's where only that can take it."""
    if isinstance(array, np.ndarray) or _is_torch(array) or _is_cupy(array):
        return array
    readers: list[Callable[[Any], Any]] = []
    if hasattr(array, "__dlpack__"):
        readers += [np.from_dlpack, *([sys.modules["torch"].from_dlpack] if "torch" in sys.modules else [])]
    if hasattr(array, "__array__"):
        readers.append(np.asarray)
    reason = "it has neither DLPack nor __array__"
    for read in readers:
        try:
            return read(array)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            reason = str(error)
    raise InputError(
        f"cannot read '{name}', a {type(array).__name__}: {reason}; pass an array of NumPy, PyTorch or CuPy"
    )


def element_type(name: str, value: Any) -> str:
    dtype = str(value.dtype).removeprefix("torch.")
    if dtype not in _TYPES:
        raise InputError(f"'{name}' has the type {dtype}, which ptxtune lacks; pass a view of its bytes as uint8")
    return _TYPES[dtype]


def stored_as(type_name: str) -> np.dtype[Any]:
    """The NumPy type that holds this buffer type's bits in a file."""
    return np.dtype(_STORED_AS.get(type_name) or f"{type_name[0]}{int(type_name[1:]) // 8}")


def address_range(name: str, array: Any) -> range:
    if not (array.is_contiguous() if _is_torch(array) else array.flags.c_contiguous):
        raise InputError(f"'{name}' is not contiguous, but the kernel gets only its address; pass a contiguous copy")
    start = array.data_ptr() if _is_torch(array) else array.ctypes.data if hasattr(array, "ctypes") else array.data.ptr
    return range(start, start + array.nbytes)


def elements_of(name: str, array: Any) -> NDArray[Any]:
    """On the host, as a file holds them."""
    stored = stored_as(element_type(name, array))
    if _is_torch(array):
        import torch

        flat = array.detach().resolve_conj().resolve_neg().contiguous()
        # One element counts as contiguous, whatever its stride.
        array = flat.as_strided((flat.numel(),), (1,)).view(torch.uint8).cpu().numpy()
    elif not isinstance(array, np.ndarray):
        array = array.get()
    return np.ascontiguousarray(array).reshape(-1).view(stored)


def copy_of(array: Any) -> Any:
    return array.detach().clone() if _is_torch(array) else array.copy()


def assign(name: str, target: Any, values: Any) -> None:
    """Converts the values to the target's library and type."""
    try:
        _assign(name, target, as_known(name, values) if is_array(values) else values)
    except InputError:
        raise
    except (RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot take what the reference gave for '{name}', a {type(values).__name__}: {error}"
        ) from error


def _assign(name: str, target: Any, values: Any) -> None:
    if _is_torch(values) and not _is_torch(target):
        values = values.detach().cpu()
        values = (values.double() if values.is_floating_point() else values).numpy()
    elif _is_cupy(values) and isinstance(target, np.ndarray):
        values = values.get()
    if _is_torch(target):
        import torch

        # PyTorch takes no reversed or read-only view, nor another byte order.
        is_numpy = isinstance(values, np.ndarray)
        values = torch.as_tensor(values.astype(values.dtype.newbyteorder("="), order="C") if is_numpy else values)
    elif isinstance(target, np.ndarray):
        values = np.asarray(values)
    else:
        import cupy

        values = cupy.asarray(values)
    if np.prod(values.shape) != np.prod(target.shape):
        raise InputError(
            f"the reference gave the shape {tuple(values.shape)} for '{name}', which has {tuple(target.shape)}"
        )
    target[...] = values.reshape(target.shape)


def set_elements(name: str, target: Any, elements: NDArray[Any]) -> None:
    """From a flat array, in which a complex number is two elements."""
    is_complex = "complex" in str(target.dtype)
    assign(name, target, elements.view(f"c{2 * elements.itemsize}") if is_complex else elements)


def take_returned(returned: Any, arguments: Mapping[str, Any], outputs: Sequence[str]) -> None:
    """Puts what a reference function returned into its arguments. With None, it has written them itself."""
    if returned is None:
        return
    if not isinstance(returned, Mapping):
        values = returned if isinstance(returned, tuple) else (returned,)
        if len(values) != len(outputs):
            raise InputError(
                f"the reference returned {len(values)} arrays for the outputs {list(outputs)}; return a dict by name"
            )
        returned = dict(zip(outputs, values, strict=True))
    if set(returned) != set(outputs):
        raise InputError(f"the reference returned {list(returned)}, but the outputs are {list(outputs)}")
    for name, values in returned.items():
        assign(name, arguments[name], values)
