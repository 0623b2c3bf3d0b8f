"""Says how Triton launches a compiled kernel, in the words of a plan's candidate."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ptxtune.triton.calls import Call
from ptxtune.triton.memory import Buffer, Memory, type_named, type_of
from ptxtune.triton.options import DeclinedError

Argument = dict[str, Any]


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


def _kernel_arguments(kernel: Any, call: Call, memory: Memory) -> list[Argument]:
    layouts = iter(getattr(kernel.metadata, "tensordesc_meta", None) or ())
    arguments = []
    for kind, value in parameters(list(kernel.src.signature.values()), list(call.bound.values())):
        if kind.startswith("tensordesc"):
            arguments += _descriptor(value, next(layouts, None), memory)
        else:
            arguments.append(_pointer(value, memory) if is_address(kind) else _number(kind, value))
    return arguments


def candidate_of(kernel: Any, call: Call, memory: Memory, roles: Mapping[Buffer, str]) -> dict[str, Any]:
    metadata = kernel.metadata
    files = {name.rpartition(".")[2]: path for name, path in kernel.metadata_group.items()}
    grid = [call.grid[0] * metadata.num_ctas, *call.grid[1:]]
    arguments = _kernel_arguments(kernel, call, memory)

    starts: dict[Buffer, Any] = {buffer: "zeros" for buffer in call.zeroed if roles[buffer] == "in"}
    starts |= {buffer: {"file": path} for buffer, path in call.rewritten.items()}
    buffers = [{"name": buffer.name, **buffer.table(roles[buffer]), "init": init} for buffer, init in starts.items()]
    for name, size in (("triton-scratch", metadata.global_scratch_size), ("profile", metadata.profile_scratch_size)):
        arguments.append({"kind": "buffer", "name": name} if size else _number("u64", 0))
        if size:
            buffers.append({"name": name, "type": "u8", "len": math.prod(grid) * size, "role": "scratch"})
    return {
        "ptx": files["ptx"],
        "cubin": files["cubin"],
        "entry": kernel.name,
        "grid": grid,
        "block": 32 * metadata.num_warps,
        "cluster": metadata.num_ctas if metadata.num_ctas > 1 else None,
        "shared_bytes": metadata.shared,
        "cooperative": bool(metadata.launch_cooperative_grid),
        "programmatic": bool(metadata.launch_pdl),
        "args": arguments,
        "buffers": buffers,
        # Triton times a hook with the kernel, and a configuration that needs one pays for it in every call.
        "fills": [{"buffer": buffer.name} for buffer in call.zeroed if roles[buffer] != "in"],
        "gate": False,
    }
