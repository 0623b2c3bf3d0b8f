"""Lets Triton and PyTorch run without a GPU: tensors stay on the CPU, and a launch copies them to the fake driver.

With PTXTUNE_TEST_GPU=1 it does nothing, and the tests use the real device.
"""

import ctypes
import os
import time
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

ON_GPU = os.environ.get("PTXTUNE_TEST_GPU") == "1"
DEVICE = "cuda" if ON_GPU else "cpu"
SCALARS = {"i32": ctypes.c_int32, "i64": ctypes.c_int64, "fp32": ctypes.c_float, "u1": ctypes.c_bool}


def call(name, *arguments):
    result = getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments)
    if result != 0:
        raise RuntimeError(f"{name} gave {result}")


def made(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


def flattened(kinds, values):
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from flattened(kind, value)
        elif kind != "constexpr":
            yield kind, value


class Launcher:
    def __init__(self, source, metadata):
        self.kinds, self.metadata = list(source.signature.values()), metadata

    def __call__(self, x, y, z, _stream, _function, _packed, _launch, _enter, _exit, *values):
        call("cuInit", 0)
        call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
        name = self.metadata.name
        with open(
            os.path.join(triton.runtime.cache.get_cache_manager(self.metadata.hash).cache_dir, name + ".ptx")
        ) as f:
            function = made("cuModuleGetFunction", made("cuModuleLoadData", f.read().encode()), name.encode())
        stream, copies, parameters = made("cuStreamCreate", 1), {}, []
        for kind, value in flattened(self.kinds, values):
            if not kind.startswith("*"):
                parameters.append(SCALARS[kind](value))
                continue
            storage = value.untyped_storage()
            host, size = storage.data_ptr(), ctypes.c_size_t(max(storage.nbytes(), 1))
            place = host, size.value
            if host and place not in copies:
                lead = host % 16
                copies[place] = ctypes.c_void_p(made("cuMemAlloc_v2", ctypes.c_size_t(size.value + lead)).value + lead)
                call("cuMemcpyHtoDAsync_v2", copies[place], ctypes.c_void_p(host), size, stream)
            parameters.append(ctypes.c_void_p(copies[place].value + value.data_ptr() - host if host else 0))
        parameters += [ctypes.c_void_p(), ctypes.c_void_p()]
        pointers = (ctypes.c_void_p * len(parameters))(*map(ctypes.addressof, parameters))
        threads = 32 * self.metadata.num_warps
        call("cuLaunchKernel", function, x, y, z, threads, 1, 1, self.metadata.shared, stream, pointers, None)
        for (host, size), address in copies.items():
            call("cuMemcpyDtoHAsync_v2", ctypes.c_void_p(host), address, ctypes.c_size_t(size), stream)
        call("cuStreamSynchronize", stream)


class Driver:
    launcher_cls = Launcher
    utils = SimpleNamespace(
        load_binary=lambda *_: (0, 0, 32, 0, 1024),
        unload_module=lambda _: None,
        get_device_properties=lambda _: {"max_shared_mem": 232448},
    )

    def __init__(self, capability=90):
        self.capability = capability

    def get_current_device(self):
        return 0

    def get_current_stream(self, _):
        return 0

    def get_current_target(self):
        return GPUTarget("cuda", self.capability, 32)

    def get_benchmarker(self):
        return lambda run, quantiles: (run(), [1.0] * len(quantiles))[1]


class Event:
    """Hooks run on the CPU here."""

    def __init__(self, **_):
        self.seconds = 0

    def record(self):
        self.seconds = time.perf_counter()

    def synchronize(self):
        pass

    def elapsed_time(self, later):
        return 1000 * (later.seconds - self.seconds)


if not ON_GPU:
    triton.runtime.driver.set_active(Driver())
    torch.cuda.get_device_name = lambda _: "Fake H100"
    torch.cuda.mem_get_info = lambda _: (80 << 30, 80 << 30)
    torch.cuda.is_current_stream_capturing = lambda: False
    torch.cuda.current_device = lambda: 0
    torch.cuda.memory_reserved = lambda _: 0
    torch.cuda._sleep = lambda _: None
    torch.cuda.Event = Event
