"""Tunes one call: describes its tensors and configurations as a spec, and answers the planner's questions."""

from __future__ import annotations

import contextlib
import os
import shutil
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import triton

from ptxtune import arrays, programs, runs
from ptxtune.errors import InputError, MachineError
from ptxtune.references import CALLER, Arrays, Reference
from ptxtune.results import Results
from ptxtune.server import Answerers, Display, Reply
from ptxtune.spec import Workspace, workspace
from ptxtune.triton import loans
from ptxtune.triton.calls import Request
from ptxtune.triton.compiler import Compiled, Device, Failure
from ptxtune.triton.entrants import Entrants
from ptxtune.triton.hooks import hooked
from ptxtune.triton.launch import candidate_of
from ptxtune.triton.memory import Buffer, Memory, tensor_of
from ptxtune.triton.options import DeclinedError, Options, PostponedError, Tolerance
from ptxtune.triton.pool import Outcome
from ptxtune.triton.roles import Roles
from ptxtune.triton.session import session

_MOST_BYTES = 8 << 30
_REPEATS = 48
Inits = Mapping[str, Mapping[str, Any]]


def _version_name(buffer: Buffer, number: int) -> str:
    return f"{buffer.name}-hooked-{number}"


class Job:
    """Making one starts its compilations. With `first`, that configuration is audited whether it wins or not."""

    def __init__(
        self,
        request: Request,
        indexes: Sequence[int],
        options: Options,
        device: Device,
        first: int | None = None,
        whole_storages: bool = False,
    ) -> None:
        self._request, self._options, self._device, self._first = request, options, device, first
        self._terms = session.server(device.ordinal).terms
        self.memory = Memory(request.named, whole_storages)
        self._require_room()
        self.entrants = Entrants(request, indexes, self.memory, device, session.pool(device.ordinal), options.evals)
        self._inits: Inits = {}
        self._trouble: str | None = None
        """Why a configuration that Triton could run cannot be described."""

    def _require_room(self) -> None:
        sizes = [len(buffer.addresses) for buffer in self.memory.buffers]
        if max(sizes, default=0) > _MOST_BYTES:
            raise DeclinedError(f"a tensor spans {max(sizes) >> 20} MiB, and a plan takes {_MOST_BYTES >> 20}")
        copies = self._terms.gpu_copies + 2 + self._request.has_hooks()  # The loan, other inputs and the twins.
        needed = self._terms.gpu_bytes + copies * sum(sizes)
        if torch.cuda.mem_get_info(self._device.ordinal)[0] >= needed:
            return
        torch.cuda.empty_cache()
        if (free := torch.cuda.mem_get_info(self._device.ordinal)[0]) < needed:
            raise PostponedError(f"tuning needs {needed >> 20} MiB of the GPU's memory, and {free >> 20} are free")

    def _named(self, names: Sequence[str]) -> list[Buffer]:
        return [buffer for name in names for buffer in self.memory.buffers_of(self._request.named.get(name))]

    def _expected(self, inputs: Arrays) -> Arrays:
        request, reference, roles = self._request, self._options.reference, self.roles
        assert reference is not None
        self.memory.reset_twins()
        for buffer in self.memory.buffers:
            if buffer in roles.poisoned:
                buffer.twin.fill_(roles.poison_of(buffer))
            elif buffer.name in inputs:
                buffer.set_twin(inputs[buffer.name])
            elif roles.uniform_init(buffer):
                buffer.twin.zero_()
        with hooked(request, self.entrants.indexes[0], self.memory) as call:
            keywords = {name: call.bound[name] for name in request.kernel_kwargs(request.kwargs)}
            try:
                with torch.no_grad():
                    returned = reference(*call.args, **keywords)
                    tensors = {name: tensor_of(value) for name, value in call.bound.items()}
                    arrays.take_returned(returned, tensors, roles.outputs)
            except Exception as error:
                raise InputError(f"the reference of {request.name} failed: {error}") from error
            return {one.name: one.elements(one.twin) for one, role in roles.of.items() if role in ("out", "inout")}

    def _hooks_set_inputs(self) -> bool:
        """Then the planner's other inputs have been through a hook already, and the reference cannot take them."""
        starts = self.entrants.starts.values()
        return any(start.rewritten or any(self.roles.of[one] == "in" for one in start.zeroed) for start in starts)

    def _candidate(self, index: int, kernel: Compiled) -> dict[str, Any]:
        start, roles = self.entrants.starts[index], self.roles.of
        candidate = candidate_of(self.entrants.sources[index], kernel, start.call, self.memory)
        own: dict[Buffer, Any] = {buffer: "zeros" for buffer in start.zeroed if roles[buffer] == "in"}
        for buffer, number in start.rewritten.items():
            init = self._inits[name := _version_name(buffer, number)]
            own[buffer] = {"kind": "file", "path": f"data/{name}.bin", **init} if "lent" in init else init
        candidate["buffers"] += [{"name": one.name, **one.table(roles[one]), "init": own[one]} for one in own]
        # A configuration that needs a hook pays for it in every call.
        fills = [{"buffer": buffer.name} for buffer in start.zeroed if roles[buffer] != "in" and not start.hook_ms]
        return {**candidate, "fills": fills, "extra_ms": start.hook_ms, "stagger": self.roles.may_race(index, kernel)}

    def _answer(self, asked: Mapping[str, Any], reply: Reply) -> None:
        index = self._request.index_of(asked["dims"])
        assert index is not None
        # The pool keeps its callbacks, and must not keep the caller's tensors with them.
        answer = weakref.WeakMethod(self._reply_with)
        self.entrants.outcome(index).add_done_callback(
            lambda done: (own := answer()) and own(index, done.result(), reply)
        )

    def _reply_with(self, index: int, outcome: Outcome, reply: Reply) -> None:
        if isinstance(outcome, Failure):
            return reply({"over_limit" if outcome.kind == "over_limit" else "error": outcome.detail})
        try:
            reply(self._candidate(index, outcome))
        except Exception as error:
            self._trouble = str(error)
            reply({"error": self._trouble})

    def _contents(self) -> dict[str, tuple[Buffer, Any]]:
        given = {one.name: (one, one.contents()) for one in self.memory.buffers if not self.roles.uniform_init(one)}
        for buffer in self.memory.buffers:
            given |= {_version_name(buffer, number): (buffer, one) for number, one in enumerate(buffer.versions)}
        return given

    @contextlib.contextmanager
    def _handed_over(self, work: Workspace, lends: bool) -> Iterator[Inits]:
        contents, ordinal = self._contents(), self._device.ordinal
        if lends:
            stream = triton.runtime.driver.active.get_current_stream(ordinal)
            with loans.lent({name: data for name, (_, data) in contents.items()}, ordinal, stream) as inits:
                yield inits
        else:
            yield {name: {"file": work.store(buffer.elements(data))} for name, (buffer, data) in contents.items()}

    def _by_buffer(self, tolerance: Tolerance | None) -> Any:
        if not isinstance(tolerance, Mapping):
            return tolerance
        checked = [one for one, role in self.roles.of.items() if role in ("out", "inout")]
        return {one.name: bound for name, bound in tolerance.items() for one in self._named([name]) if one in checked}

    def _spec(self) -> dict[str, dict[str, Any]]:
        request, options, roles = self._request, self._options, self.roles
        # By the integers of the key, a search tells how alike an earlier one is.
        keyed = {name: request.named.get(name) for name in request.tuner.keys if name not in request.dims[0]}
        rows = [[buffer.name for buffer in self._named(row)] for row in options.any_order or ()]
        return {
            "kernel": {"name": request.name, "arch": f"sm_{self._device.target.arch}", **CALLER},
            "problem": {name: value for name, value in keyed.items() if type(value) is int and abs(value) < 2**63},
            "space": {
                "configs": [request.dims[index] for index in self.entrants.indexes],
                "start": None if self._first is None else request.dims[self._first],
            },
            "buffers": {
                buffer.name: {**buffer.table(role), "init": roles.uniform_init(buffer) or self._inits[buffer.name]}
                for buffer, role in roles.of.items()
            },
            "check": {
                "rtol": self._by_buffer(options.rtol),
                "atol": self._by_buffer(options.atol),
                "any_order": [row for row in rows if row] or None,
                "precision": roles.precision,
                "equal_nan": True,
            },
            "measure": {"cache": "cold", "timeout": options.timeout, "repeats": _REPEATS},
        }

    def _flags(self, earlier: Sequence[Path]) -> dict[str, Any]:
        entrants = self.entrants
        search = {"evals": entrants.evals, "from": list(earlier)} if entrants.evals else {"jobs": len(entrants.indexes)}
        # In that mode a runner-up may be taken.
        winner_only = None if torch.are_deterministic_algorithms_enabled() else True
        return {**programs.device_flags(self._device.ordinal), **search, "winner-only": winner_only}

    def _tune(self, earlier: Sequence[Path], lends: bool) -> Results:
        name = self._request.name
        answerers: dict[str, Any] = {"compile": self._answer}
        with workspace(session.server(self._device.ordinal)) as work, self._handed_over(work, lends) as self._inits:
            spec = self._spec()
            if self._options.reference and self._hooks_set_inputs():
                spec["check"]["expected"] = {name: work.store(one) for name, one in self._expected({}).items()}
            elif self._options.reference:
                spec["check"]["reference"], answerers["reference"] = CALLER, Reference(self._expected).answer
            folder = runs.new_folder(name, trims=not session.has_trimmed_runs)
            session.has_trimmed_runs = True
            return self._run_spec(work, spec, folder, self._flags(earlier), answerers, lends)

    def _run_spec(
        self, work: Workspace, spec: Inits, folder: Path, flags: Mapping[str, Any], answerers: Answerers, lends: bool
    ) -> Results:
        display = Display(programs.is_watched(), label=f"ptxtune: {self._request.name}: ")
        try:
            return work.tune(spec, folder, flags, display, answerers)
        except BaseException as error:
            shutil.rmtree(folder, ignore_errors=True)
            if not isinstance(error, InputError | MachineError):
                raise
            raise (loans.NoLoanError if lends and "lent memory" in str(error) else DeclinedError)(error) from error

    def _see_to_inputs(self, results: Results, were_lent: bool) -> None:
        """The caller's tensors stay on disk only for a run that has no winner, or when asked."""
        data = results.folder / "data"
        if results.verdicts["best"] and not self._options.keep_inputs:
            shutil.rmtree(data, ignore_errors=True)
        elif were_lent:
            data.mkdir(0o700, exist_ok=True)
            for name, (buffer, contents) in self._contents().items():
                with open(os.open(data / f"{name}.bin", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                    file.write(buffer.elements(contents).data)

    def run(self, earlier: Sequence[Path], keeps_zeros: bool = False) -> Results:
        self.entrants.await_a_writer()
        while True:
            self.roles: Roles = Roles(self.entrants, self.memory, self._options.scratch or (), self._terms, keeps_zeros)
            # The planner gives a reference function its inputs, so it must have them itself.
            lends = session.can_lend and not self._options.reference
            try:
                results = self._tune(earlier, lends)
            except loans.NoLoanError:
                session.can_lend = False
                continue
            stands = False
            try:
                if self._trouble:
                    raise DeclinedError(self._trouble)
                if stands := not self.roles.are_outdated():
                    self._see_to_inputs(results, lends)
                    return results
            finally:
                if not stands:
                    shutil.rmtree(results.folder)
