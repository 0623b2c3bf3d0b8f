"""Says how Triton launches a compiled kernel, in the words of a plan's candidate."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ptxtune.triton.calls import Call
from ptxtune.triton.compiler import Compiled, Source
from ptxtune.triton.memory import Memory, type_named, type_of
from ptxtune.triton.options import DeclinedError

Argument = dict[str, Any]
_USUAL_SHARED_BYTES = 48 << 10


def parameters(kinds: Sequence[Any], values: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """The type and value of each parameter that is left after specialising, with tuples flattened."""
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from parameters(kind, value)
        elif kind != "constexpr":
            yield kind, value


def is_address(kind: str) -> bool:
    return kind.startswith(("*", "tensordesc"))


def _number(kind: str, value: Any) -> Argument:
    if not kind.startswith(("fp", "bf")):
        return {"kind": type_named(kind), "value": str(int(value)) if kind.endswith("64") else int(value)}
    with np.errstate(over="ignore"):
        stored = np.array(value, "float32" if kind == "bf16" else f"float{kind[2:]}")
    bits = int.from_bytes(stored.tobytes(), "little")
    return {"kind": type_named(kind), "value": hex(bits >> 16 if kind == "bf16" else bits)}


def _pointer(value: Any, memory: Memory) -> Argument:
    place = memory.locate(value)
    return {"kind": "buffer", "name": place[0].name, "offset": place[1]} if place else _number("u64", 0)


def _descriptor(descriptor: Any, layout: Mapping[str, Any] | None, memory: Memory) -> list[Argument]:
    address = _pointer(descriptor, memory)
    rounds = [descriptor.round_f32_to_tf32] if hasattr(descriptor, "round_f32_to_tf32") else []
    if layout is None:  # This GPU has no copy unit, so the kernel does its work.
        head = [address, *(_number("i64", size) for size in (*descriptor.shape, *descriptor.strides))]
        head += [_number("u1", flag) for flag in (descriptor.padding == "nan", *rounds)]
    elif layout["fp4_padded"] or layout.get("is_im2col") or any(rounds):
        raise DeclinedError("a plan cannot hold a tensor descriptor that pads fp4, rounds to tf32 or is im2col")
    else:
        tensor_map = {
            "kind": "tensor_map",
            "buffer": address["name"],
            "offset": address["offset"],
            "type": type_of(descriptor),
            "shape": list(descriptor.shape)[::-1],
            "strides": list(descriptor.strides)[-2::-1],
            "box": layout["block_size"][::-1],
            "swizzle": (0, 32, 64, 128)[layout["swizzle"]],
            "l2_promotion": 128,
            "fill": descriptor.padding,
        }
        head = [tensor_map]
    return head + [_number("i32", n) for n in descriptor.shape] + [_number("i64", n) for n in descriptor.strides]


def _kernel_arguments(source: Source, metadata: Any, call: Call, memory: Memory) -> list[Argument]:
    layouts = iter(getattr(metadata, "tensordesc_meta", None) or ())
    arguments = []
    for kind, value in parameters(list(source.ast.signature.values()), list(call.bound.values())):
        if kind.startswith("tensordesc"):
            arguments += _descriptor(value, next(layouts, None), memory)
        else:
            arguments.append(_pointer(value, memory) if is_address(kind) else _number(kind, value))
    return arguments


def addresses_of(source: Source, call: Call) -> list[tuple[str, Any]]:
    """Each pointer and descriptor with its parameter's name, as Effects numbers them."""
    return [
        (name, value)
        for (name, given), kinds in zip(call.bound.items(), source.ast.signature.values(), strict=True)
        for kind, value in parameters([kinds], [given])
        if is_address(kind)
    ]


def candidate_of(source: Source, kernel: Compiled, call: Call, memory: Memory) -> dict[str, Any]:
    metadata = kernel.metadata
    grid = [call.grid[0] * metadata.num_ctas, *call.grid[1:]]
    arguments, buffers = _kernel_arguments(source, metadata, call, memory), []
    for name, size in (("triton-scratch", metadata.global_scratch_size), ("profile", metadata.profile_scratch_size)):
        arguments.append({"kind": "buffer", "name": name} if size else _number("u64", 0))
        if size:
            buffers.append({"name": name, "type": "u8", "len": math.prod(grid) * size, "role": "scratch"})
    return {
        "ptx": os.path.abspath(kernel.files["ptx"]),
        "cubin": os.path.abspath(kernel.files["cubin"]),
        "entry": metadata.name,
        "grid": grid,
        "block": 32 * metadata.num_warps,
        "cluster": metadata.num_ctas if metadata.num_ctas > 1 else None,
        "spread_clusters": metadata.num_ctas > 1,
        "shared_bytes": metadata.shared,
        "prefer_shared": metadata.shared > _USUAL_SHARED_BYTES,
        "cooperative": bool(metadata.launch_cooperative_grid),
        "programmatic": bool(metadata.launch_pdl),
        "args": arguments,
        "buffers": buffers,
        "gate": False,
    }
