"""Finds out which kernels come next, so that idle cores can compile them.

A program waits for each key in turn, and a key has too few configurations to fill the cores. So a fork, the scout, runs
on through the `forward` or `backward` that is under way, with tensors that have shapes but no contents. It launches
nothing, and reports each kernel that it meets. It ends when that function returns, or needs a tensor's contents.

Nothing that the scout does shows outside it: its descriptors lead nowhere, and confinement.py shuts it in.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
import weakref
from collections.abc import Iterator
from multiprocessing.connection import Connection, Pipe
from types import FrameType, SimpleNamespace
from typing import Any, NoReturn

import torch
import triton
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from ptxtune.triton import confinement, forks
from ptxtune.triton.calls import Call, Request, triton_key_of
from ptxtune.triton.compiler import Device, Source, source_of
from ptxtune.triton.entrants import evals_for, first_alike
from ptxtune.triton.memory import leaves, tensor_of
from ptxtune.triton.options import ScoutingError, log
from ptxtune.triton.pool import Pool, orders_for

_LONGEST_S = 10
_ASKS_ONLY_OF_ITS_LAYOUT = {"__get__", "data_ptr", "size", "stride", "dim", "numel", "element_size", "is_contiguous"}
_scouted: weakref.WeakKeyDictionary[Pool, set[tuple[int, int]]] = weakref.WeakKeyDictionary()


def _owner(frame: FrameType) -> Any:
    """The module or autograd context whose `forward` or `backward` this is, if it is one."""
    code = frame.f_code
    if code.co_name not in ("forward", "backward") or code.co_argcount == 0:
        return None
    first = frame.f_locals.get(code.co_varnames[0])
    return first if isinstance(first, torch.nn.Module | torch.autograd.function.FunctionCtx) else None


def _passes_under_way() -> Iterator[FrameType]:
    """The innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        if _owner(frame) is not None:
            yield frame


def _end(channel: Connection, reason: object) -> NoReturn:
    try:
        channel.send(str(reason))
    finally:
        os._exit(0)


class _WithoutContents(TorchFunctionMode):  # type: ignore[misc]
    """Tensors of the kernel's device become PyTorch's meta tensors, which still claim to be on that device."""

    def __init__(self, device: Any) -> None:
        super().__init__()
        self._device = device

    def _stand_in(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor) and value.device == self._device:
            elements = value.untyped_storage().nbytes() // value.element_size()
            whole = torch.empty(elements, dtype=value.dtype, device="meta")
            return whole.as_strided(value.shape, value.stride(), value.storage_offset()).requires_grad_(
                value.requires_grad
            )
        is_device = isinstance(value, torch.device | str) and str(value).partition(":")[0] == self._device.type
        return "meta" if is_device else value

    def __torch_function__(self, function: Any, types: object, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        if name == "__get__" and function.__self__.__name__ in ("device", "is_cuda", "is_meta") and args[0].is_meta:
            kind = self._device.type
            return {"device": self._device, "is_cuda": kind == "cuda", "is_meta": False}[function.__self__.__name__]
        if name == "data_ptr" and args[0].is_meta:
            return (1 << 32) + args[0].storage_offset() * args[0].element_size()
        if name not in _ASKS_ONLY_OF_ITS_LAYOUT and function is not torch.device:
            args, kwargs = tree_map(self._stand_in, (args, kwargs))
        return function(*args, **(kwargs or {}))


def _do_without_the_gpu(device: Device) -> None:
    triton.runtime.driver.set_active(device)
    answers: dict[str, object] = dict.fromkeys(("synchronize", "set_device"))
    answers |= dict.fromkeys(("_is_in_bad_fork", "is_current_stream_capturing"), False)
    answers |= dict.fromkeys(("current_device", "_exchange_device", "_maybe_exchange_device"), device.ordinal)
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch._library.triton.is_wrap_triton_enabled = lambda: False  # Or an operator's kernels would only be traced.
    if "torch._dynamo" not in sys.modules:  # Some meta operations import it, which takes seconds, only to turn it off.
        idle: Any = SimpleNamespace(disable=lambda function, *_, **__: function)
        sys.modules["torch._dynamo"] = torch._dynamo = idle


class _Reporter:
    """Takes the place of launching."""

    def __init__(self, channel: Connection, device: Device, evals: int | None) -> None:
        self._channel, self._device, self._evals = channel, device, evals
        self._reported: set[object] = set()

    def _report(self, sources: list[Source]) -> None:
        if sources[0].key() not in self._reported:
            self._reported.add(sources[0].key())
            self._channel.send(orders_for(sources))

    def launch(self, kernel: Any, *args: Any, grid: object, warmup: bool, **kwargs: Any) -> None:
        with contextlib.suppress(Exception):
            self._report([source_of(kernel, Call(args, kwargs, {}, ()), self._device)])

    def tune(self, tuner: Any, *args: Any, **kwargs: Any) -> None:
        key = triton_key_of(tuner, args, kwargs)
        tuner.best_config = tuner.cache.get(key, tuner.configs[0])
        with contextlib.suppress(Exception):
            if key not in tuner.cache:
                tuner.cache[key] = tuner.best_config
                self._report(self._sources(Request(tuner, args, kwargs)))

    def _sources(self, request: Request) -> list[Source]:
        calls, sources = {}, {}
        has_descriptors = any(
            leaf is not tensor_of(leaf) for value in request.named.values() for _, leaf in leaves("", value)
        )
        for index, config in enumerate(request.configs):
            args, kwargs, named = request.arguments(index)
            if config.pre_hook and has_descriptors:
                config.pre_hook(named)
            calls[index] = request.bind(args, kwargs)
            sources[index] = source_of(request.kernel, calls[index], self._device)
        distinct = list(dict.fromkeys(first_alike(request, calls, sources).values()))
        is_search = evals_for(len(distinct), self._evals)
        return [sources[index] for index in (distinct[:1] if is_search else distinct)]


def _go_backward(context: Any, outputs: Any) -> None:
    """A forward pass that needs gradients is a sign of its backward pass."""
    if isinstance(context, torch.nn.Module) or outputs is None or not any(context.needs_input_grad):
        return
    saved = SimpleNamespace(
        **vars(context), saved_tensors=context.to_save or (), needs_input_grad=context.needs_input_grad
    )
    gradients = [
        torch.empty_like(one) if isinstance(one, torch.Tensor) else None
        for one in (outputs if isinstance(outputs, tuple) else [outputs])
    ]
    context._forward_cls.backward(saved, *gradients)


def _run_on(passes: list[FrameType], channel: Connection, device: Device, tensors: Any, evals: int | None) -> None:
    reporter = _Reporter(channel, device, evals)
    JITFunction.run = lambda kernel, *args, **kwargs: reporter.launch(kernel, *args, **kwargs)
    kinds = [Autotuner]
    for kind in kinds:
        kinds += kind.__subclasses__()
        kind.run = lambda tuner, *args, **kwargs: reporter.tune(tuner, *args, **kwargs)

    def at_return(frame: FrameType, event: str, returned: Any) -> Any:
        try:
            if event == "exception" and not issubclass(returned[0], StopIteration):
                _end(channel, repr(returned[1]))
            if event == "return" and frame.f_code.co_name == "forward":
                _go_backward(_owner(frame), returned)
        except BaseException as error:
            _end(channel, repr(error))
        if event == "return" and frame is passes[-1]:
            _end(channel, f"{frame.f_code.co_name} returned")
        return at_return

    sys.settrace(lambda *_: None)
    for frame in passes:
        frame.f_trace, frame.f_trace_lines = at_return, False
    _do_without_the_gpu(device)
    _WithoutContents(tensors).__enter__()
    signal.alarm(_LONGEST_S)
    confinement.shut_in()


def _listen(channel: Connection, scout: int, pool: Pool) -> None:
    with channel, contextlib.suppress(EOFError, OSError):
        while not isinstance(news := channel.recv(), str):
            pool.foresee(news)
        log.debug("ptxtune: the look ahead ended: %s", news)
    forks.end(scout)


def send_ahead(request: Request, device: Device, pool: Pool, evals: int | None) -> None:
    """In the scout it raises ScoutingError, which takes it back to the program."""
    if sys.gettrace() or not pool.is_compiling() or not confinement.is_possible():
        return
    passes = list(_passes_under_way())
    tensors = [one for one in map(tensor_of, request.named.values()) if isinstance(one, torch.Tensor)]
    if not passes or not tensors:
        return
    if (place := (id(passes[-1].f_code), id(_owner(passes[-1])))) in _scouted.setdefault(pool, set()):
        return
    _scouted[pool].add(place)
    ours, theirs = Pipe(duplex=False)
    if (scout := forks.fork(theirs.fileno())) != 0:
        theirs.close()
        threading.Thread(target=_listen, args=(ours, scout, pool), name="ptxtune", daemon=True).start()
        return
    try:
        request.tuner.best_config = request.configs[0]
        _run_on(passes, theirs, device, tensors[0].device, evals)
    except BaseException as error:
        _end(theirs, repr(error))
    raise ScoutingError
