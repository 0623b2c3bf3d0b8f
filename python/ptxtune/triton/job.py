"""Tunes one call: describes its tensors and configurations as a spec, and has the planner ask Triton for the code."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from ptxtune import arrays, programs, runs
from ptxtune.errors import InputError, MachineError
from ptxtune.references import Arrays, Reference
from ptxtune.results import Results
from ptxtune.spec import Workspace
from ptxtune.triton import compiler, forks
from ptxtune.triton.calls import Request
from ptxtune.triton.effects import Effects
from ptxtune.triton.launch import candidate_of
from ptxtune.triton.memory import Buffer, Memory, tensor_of, type_of
from ptxtune.triton.options import DeclinedError, Options

_MOST_TRIED_IN_FULL = 256
_EVALS_OF_A_SEARCH = 128
_MOST_BYTES = 8 << 30


def _require_room(memory: Memory, device: int, terms: programs.Terms) -> None:
    size = sum(len(buffer.original) for buffer in memory.buffers)
    if size > _MOST_BYTES:
        raise DeclinedError(f"its tensors lie in {size >> 20} MiB of storage, and a plan takes {_MOST_BYTES >> 20}")
    needed = terms.gpu_bytes + (terms.gpu_copies + 1) * size  # One more is the twin here.
    if torch.cuda.mem_get_info(device)[0] < needed:
        torch.cuda.empty_cache()
    if (free := torch.cuda.mem_get_info(device)[0]) < needed:
        raise DeclinedError(f"tuning needs {needed >> 20} MiB of the GPU's memory, and {free >> 20} are free")


def _terms() -> programs.Terms:
    try:
        return programs.terms()
    except (InputError, MachineError) as error:
        raise DeclinedError(error) from error


def _is_float(buffer: Buffer) -> bool:
    return buffer.type[0] in "fb"


class Job:
    def __init__(self, request: Request, options: Options, device: compiler.Device, workspace: Workspace) -> None:
        self._request, self._options, self._device, self._workspace = request, options, device, workspace
        self._memory = memory = Memory(request.named)
        self._terms = _terms()
        _require_room(memory, device.ordinal, self._terms)
        hooked = request.has_hooks()
        self._calls = [
            request.hooked_call(index, memory, workspace) if hooked else request.call(index)
            for index in range(len(request.configs))
        ]
        if any(0 in call.grid for call in self._calls):
            raise DeclinedError("its grid is empty")
        self._roles = dict.fromkeys(memory.buffers, "in")
        self._poisoned: set[Buffer] = set()
        self._outputs: list[str] = []
        self._precision = self._find_outputs()

    def _examine(self) -> tuple[Effects, list[tuple[str, Any]]]:
        """Of the first configuration that writes anything. Also gives each address, with its parameter's name."""
        reason = "it writes none of its tensors"
        for call in self._calls:
            examine = functools.partial(compiler.examined, self._request.kernel, call, self._device)
            found = forks.in_child(examine, self._terms.compile_timeout_s)
            if "error" in found:
                reason = f"no configuration compiles: {found['error']}"
                continue
            effects = Effects(**found["effects"])
            if effects.follows_loaded_addresses:
                raise DeclinedError("it follows addresses that it loads, and those mean nothing in another process")
            if effects.written:
                names, values = list(call.bound), list(call.bound.values())
                paths = found["addresses"]
                return effects, [(names[path[0]], functools.reduce(operator.getitem, path, values)) for path in paths]
        raise DeclinedError(reason)

    def _find_outputs(self) -> str | None:
        effects, addresses = self._examine()
        memory, named = self._memory, self._request.named
        read = {buffer for number in effects.read for buffer in memory.buffers_of(addresses[number][1])}
        scratch = {buffer for name in self._options.scratch for buffer in memory.buffers_of(named.get(name))}
        rewritten = {buffer for call in self._calls for buffer in call.rewritten}
        for name, value in (addresses[number] for number in effects.written):
            for buffer in memory.buffers_of(value) - scratch:
                if not buffer.versions:
                    buffer.type = type_of(value)
                self._roles[buffer] = "inout" if buffer in read else "out"
                self._outputs.append(name)
                # An output may hold the right answer already, from an earlier call. Zeros may be meant, and stay.
                if buffer not in read | rewritten and buffer.original.any():
                    self._poisoned.add(buffer)
        self._roles |= dict.fromkeys(scratch, "scratch")
        return effects.precision

    def _init_of(self, buffer: Buffer) -> object:
        if buffer in self._poisoned:
            pattern = bytes([self._terms.integer_poison]) * arrays.stored_as(buffer.type).itemsize
            return {"value": math.nan if _is_float(buffer) else int.from_bytes(pattern, "little")}
        return {"file": buffer.store(buffer.original, self._workspace)} if buffer.original.any() else "zeros"

    def _expected(self, inputs: Arrays) -> Arrays:
        request, reference = self._request, self._options.reference
        assert reference is not None
        self._memory.reset_twins()
        for buffer in self._memory.buffers:
            if buffer.name in inputs and buffer not in self._poisoned:
                buffer.set_twin(inputs[buffer.name])
        for buffer in self._poisoned:
            buffer.twin.fill_(self._terms.float_poison if _is_float(buffer) else self._terms.integer_poison)
        call, named = request.run_pre_hooks(0, self._memory)
        keywords = {name: named[name] for name in request.kernel_kwargs(request.kwargs)}
        try:
            with torch.no_grad():
                returned = reference(*call.args, **keywords)
                tensors = {name: tensor_of(value) for name, value in call.bound.items()}
                arrays.take_returned(returned, tensors, list(dict.fromkeys(self._outputs)))
        except Exception as error:
            raise InputError(f"the reference of {request.name} failed: {error}") from error
        checked = [buffer for buffer, role in self._roles.items() if role in ("out", "inout")]
        expected = {buffer.name: buffer.elements(buffer.twin) for buffer in checked}
        request.run_post_hook(named)
        return expected

    def _hooks_set_inputs(self) -> bool:
        """Then the planner's other inputs have been through a hook already, and the reference cannot take them."""
        return any(call.rewritten or any(self._roles[one] == "in" for one in call.zeroed) for call in self._calls)

    def _answer(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        index = self._request.index_of(asked["dims"])
        assert index is not None
        call = self._calls[index]
        return candidate_of(
            compiler.compiled(self._request.kernel, call, self._device), call, self._memory, self._roles
        )

    def _problem(self) -> dict[str, int]:
        """The integers of the key, by which a search tells how alike an earlier one is."""
        request = self._request
        keyed = {name: request.named.get(name) for name in request.tuner.keys if name not in request.dims[0]}
        return {name: value for name, value in keyed.items() if type(value) is int and abs(value) < 2**63}

    def run(self, earlier: Sequence[Path]) -> Results:
        request, options = self._request, self._options
        evals = options.evals or (_EVALS_OF_A_SEARCH if len(request.dims) > _MOST_TRIED_IN_FULL else None)
        is_search = evals is not None and evals < len(request.dims)
        search = {"evals": evals, "from": list(earlier)} if is_search else {}
        flags = {**programs.device_flags(self._device.ordinal), **search}
        reference, expected = None, None
        if options.reference and self._hooks_set_inputs():
            expected = {name: self._workspace.store(elements) for name, elements in self._expected({}).items()}
        elif options.reference:
            reference = Reference(self._expected)
        tables: dict[str, Mapping[str, Any]] = {
            "problem": self._problem(),
            "buffers": {one.name: {**one.table(role), "init": self._init_of(one)} for one, role in self._roles.items()},
            "check": {
                "expected": expected,
                "reference": reference.table() if reference else None,
                "rtol": options.rtol,
                "atol": options.atol,
                "precision": self._precision,
                "equal_nan": True,
            },
            "measure": {"cache": "cold", "timeout": options.timeout},
        }
        with reference or contextlib.nullcontext():
            return self._tune(tables, flags, reference)

    def _tune(self, tables: Mapping[str, Any], flags: Mapping[str, Any], reference: Reference | None) -> Results:
        name = self._request.name
        with forks.compile_command(self._answer) as command:
            kernel = {"name": name, "arch": f"sm_{self._device.target.arch}", "command": command.arguments}
            spec = {"kernel": kernel, "space": {"configs": self._request.dims}, **tables}
            display = programs.Display(programs.is_watched(), label=f"ptxtune: {name}: ")
            try:
                return self._workspace.tune(
                    spec, runs.new_folder(name), flags, display, [command.descriptor], reference
                )
            except (InputError, MachineError) as error:
                raise DeclinedError(error) from error
