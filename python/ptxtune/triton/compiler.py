"""Triton's compiler without a GPU. All of this runs in forked processes, which must never touch CUDA."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import triton
from triton._C.libtriton import ir

from ptxtune.triton.calls import Call
from ptxtune.triton.effects import effects_of
from ptxtune.triton.launch import is_address, parameters


@dataclass(frozen=True)
class Device:
    """Stands in for Triton's driver, with the answers that it gave in the caller's process."""

    ordinal: int
    target: Any

    def get_current_device(self) -> int:
        return self.ordinal

    def get_current_stream(self, _: int) -> int:
        return 0

    def get_current_target(self) -> Any:
        return self.target


def compiled(kernel: Any, call: Call, device: Device) -> Any:
    """By the path that a launch takes, so the specialisation is the same, and the launch finds it in Triton's cache."""
    triton.runtime.driver.set_active(device)
    kernel.pre_run_hooks = []
    return kernel.run(*call.args, grid=call.grid, warmup=True, **call.kwargs)


def examined(kernel: Any, call: Call, device: Device) -> dict[str, Any]:
    """Stops after Triton's first stage. Gives the Effects, and the position of each address among the parameters."""
    found: dict[str, Any] = {}

    def first_stage(source: Any, target: Any, options: dict[str, Any]) -> None:
        backend = triton.compiler.make_backend(target)
        parsed, context = backend.parse_options(options), ir.context()
        stages: dict[str, Any] = {}
        ir.load_dialects(context)
        backend.load_dialects(context)
        backend.add_stages(stages, parsed, source.language)
        code = backend.get_codegen_implementation(parsed)
        module = source.make_ir(target, parsed, code, backend.get_module_map(), context)
        found["effects"] = asdict(effects_of(stages["ttir"](module, {})))
        kinds = list(source.signature.values())
        paths = [_paths((number,), kind) for number, kind in enumerate(kinds)]
        found["addresses"] = [path for kind, path in parameters(kinds, paths) if is_address(kind)]

    triton.runtime.driver.set_active(device)
    # The old caches stay alive, because freeing a kernel would unload it from the GPU.
    kernel.old_caches, kernel.device_caches = kernel.device_caches, defaultdict(kernel.create_binder)
    kernel.device_caches[device.ordinal]
    kernel.compile = first_stage
    compiled(kernel, call, device)
    return found


def _paths(path: tuple[int, ...], kind: Any) -> Any:
    return [_paths((*path, at), part) for at, part in enumerate(kind)] if isinstance(kind, tuple) else path
