"""Triton's compiler, cut in two: the caller's process says what to compile, and a fork of it compiles."""

from __future__ import annotations

import contextlib
import copy
import threading
import weakref
from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import triton
from triton._C.libtriton import ir
from triton.runtime.cache import triton_key
from triton.runtime.jit import JITFunction

from ptxtune.triton.calls import Call
from ptxtune.triton.effects import Effects, effects_of

_MOST_TENSOR_COLUMNS = 512
_launch = JITFunction.run
_hashing = threading.Thread(target=triton_key, name="ptxtune")
_hashing.start()
_stand_ins: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Device:
    """Stands in for Triton's driver in a fork, with the answers that it gave in the caller's process."""

    ordinal: int
    target: Any
    most_shared_bytes: int

    @staticmethod
    def current() -> Device:
        driver = triton.runtime.driver.active
        ordinal = driver.get_current_device()
        return Device(ordinal, driver.get_current_target(), triton.compiler.compiler.max_shared_mem(ordinal))

    def get_current_device(self) -> int:
        return self.ordinal

    def get_current_stream(self, _: int) -> int:
        return 0

    def get_current_target(self) -> Any:
        return self.target


@dataclass(frozen=True)
class Source:
    """What a launch would hand to `triton.compile`, so that the launch finds the result in Triton's cache."""

    ast: Any
    options: dict[str, Any]
    device: Device
    digest: str

    def key(self, without: str = "") -> str:
        return repr([self.digest, [item for item in self.options.items() if item[0] != without], self.device.target])

    def effort(self) -> float:
        """A guess at how long it takes to compile: code grows with the elements that each thread holds."""
        elements = 1.0
        for value in self.ast.constants.values():
            elements *= value if type(value) is int and 1 < value <= 1 << 16 else 1
        return float(elements * (1 + self.options["num_stages"] / 8) / self.options["num_warps"])


@dataclass(frozen=True)
class Compiled:
    metadata: SimpleNamespace
    files: dict[str, str]
    """By their endings."""
    effects: Effects


@dataclass(frozen=True)
class Failure:
    kind: str
    """As the planner takes it, "error" or "over_limit"; or "stale", from a fork that has another kernel."""
    detail: str


def prepare_for_forks(device: Device) -> None:
    """Triton hashes its own files and asks for ptxas's version once in a process. Each fork would do that again."""
    _hashing.join()
    triton.compiler.make_backend(device.target).hash()


def source_of(kernel: Any, call: Call, device: Device) -> Source:
    found = []

    def note(
        _key: object, signature: Any, _device: int, constants: Any, options: Any, attributes: Any, _: bool
    ) -> None:
        found.append((triton.compiler.ASTSource(kernel, signature, constants, attributes), dict(vars(options))))

    # With caches of its own, which stay empty.
    stand_in = _stand_ins.get(kernel.fn)
    if stand_in is None or stand_in.params is not kernel.params:
        stand_in = _stand_ins[kernel.fn] = copy.copy(kernel)
        stand_in.device_caches, stand_in.pre_run_hooks = defaultdict(stand_in.create_binder), []
    stand_in._do_compile = note
    _launch(stand_in, *call.args, grid=call.grid, warmup=True, **call.kwargs)
    ast, options = found[0]
    return Source(ast, options, device, ast.hash())


class _OverLimitError(Exception):
    pass


def _require_fit(metadata: dict[str, Any], device: Device) -> None:
    if (shared := metadata.get("shared", 0)) > device.most_shared_bytes:
        raise _OverLimitError(f"bytes of shared memory: {shared} requested, the limit is {device.most_shared_bytes}")
    if (columns := metadata.get("tmem_size") or 0) > _MOST_TENSOR_COLUMNS:
        raise _OverLimitError(f"columns of tensor memory: {columns} requested, the limit is {_MOST_TENSOR_COLUMNS}")


def _compile(source: Source) -> Compiled:
    backend = triton.compiler.make_backend(source.device.target)
    make_ptx = type(backend).make_ptx

    def make_ptx_if_it_fits(own: Any, code: Any, metadata: dict[str, Any], *rest: Any) -> Any:
        """Those that cannot run take longest in the last two stages."""
        _require_fit(metadata, source.device)
        return make_ptx(own, code, metadata, *rest)

    type(backend).make_ptx = make_ptx_if_it_fits
    triton.knobs.compilation.store_binary_only = False
    try:
        kernel = triton.compile(source.ast, target=source.device.target, options=source.options)
    finally:
        type(backend).make_ptx = make_ptx
    _require_fit(kernel.metadata._asdict(), source.device)
    files = {name.rpartition(".")[2]: str(path) for name, path in kernel.metadata_group.items()}
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    module = ir.parse_mlir_module(files["ttir"], context)
    return Compiled(SimpleNamespace(**kernel.metadata._asdict()), files, effects_of(module))


def compiled(source: Source) -> Compiled | Failure:
    """Only in a fork, which must never touch CUDA."""
    if source.ast.hash() != source.digest:
        return Failure("stale", "the kernel has changed since its compiler was started")
    try:
        return _compile(source)
    except _OverLimitError as error:
        return Failure("over_limit", str(error))
    except Exception as error:
        while isinstance(error.__cause__, Exception):
            error = error.__cause__
        return Failure("error", f"{type(error).__name__}: {error}")


def build_launcher(source: Source) -> None:
    """Puts in Triton's cache the C code that it launches through, in the releases that build some for each kernel."""
    with contextlib.suppress(Exception):  # It goes on to read metadata, which is not known yet.
        triton.runtime.driver.active.launcher_cls(source.ast, SimpleNamespace())
