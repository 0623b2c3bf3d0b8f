"""Chooses a configuration for a call that is new in some way: a known winner, one checked again, or a new one."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass, replace
from typing import Any

import torch
import triton
from triton._C.libtriton import get_cache_invalidating_env_vars

from ptxtune import programs
from ptxtune.triton.calls import Request, dims_of, text_of
from ptxtune.triton.contest import Contest, Outcome
from ptxtune.triton.identity import described, digest, spelt
from ptxtune.triton.kinds import facts_of, hidden_types, stay_constant
from ptxtune.triton.options import DeclinedError, Options, PostponedError, log
from ptxtune.triton.session import session
from ptxtune.triton.summary import summary
from ptxtune.triton.winners import Pin, Record, Refusals, Store, Winner

_WITNESSES = 3


def _key_text(request: Request, key: tuple[Any, ...]) -> str:
    """Triton's key, and the call's constants and further types."""
    constants = [one.name for one in request.kernel.params if one.is_constexpr and one.name in request.named]
    parts = [str(spelt(part)).removeprefix("torch.") for part in (*key, *hidden_types(request.named))]
    return " ".join(parts + [f"{name}={spelt(request.named[name])}" for name in constants])


@dataclass(frozen=True)
class Choice:
    config: Any
    constant: frozenset[str] = frozenset()
    """It holds only while these tensors each hold one value."""
    is_blind: bool = False
    is_postponed: bool = False
    """It is unchecked, and a later call may allow a check."""


class Key:
    """The winners of one key in this process. They start as the pinned or stored ones."""

    def __init__(self, request: Request, key: tuple[Any, ...], options: Options, identity: str) -> None:
        self._options = options
        self.was_tuned = False
        self.timings: dict[Any, list[float]] = {}
        self._ordinal = torch.cuda.current_device()
        if torch.version.hip:
            raise DeclinedError("its GPU runs HIP, not CUDA")
        gpu, text = torch.cuda.get_device_name(self._ordinal), _key_text(request, key)
        checking = described([options.reference, options.rtol, options.atol, options.scratch, options.any_order])
        compiler = [triton.__version__, triton.knobs.nvidia.ptxas.version, programs.version()]
        kernel = [identity, gpu, compiler, sorted(get_cache_invalidating_env_vars().items())]
        is_deterministic = torch.are_deterministic_algorithms_enabled()
        self._store = Store(request.name, kernel, [text, request.dims, checking, options.evals, is_deterministic])
        self._refusals = Refusals(request.name, identity)
        self._dims, self._configs = request.dims, request.configs
        self._pin = options.pins and Pin(
            options.pins,
            f"{request.kernel.__module__}.{request.name}",
            gpu,
            text,
            digest(request.kernel.src),
            digest([identity, checking]),
        )
        self._record = Record(self._pinned(request))
        self._is_pinned = bool(self._record.winners)

    def _pinned(self, request: Request) -> list[Winner]:
        pinned = self._pin.get() if self._pin else []
        usable = [winner for winner in pinned if request.index_of(winner.config) is not None]
        if self._pin and pinned and not usable:
            log.warning(
                "ptxtune: %s: its pin in %s is none of its configurations; tuning again", request.name, self._pin.file
            )
        return usable

    def _take_stored(self) -> None:
        """Other processes may have learnt more."""
        stored, record = self._store.get(), self._record
        pinned = [winner.config for winner in record.winners]
        news = [
            one for one in stored.winners if one not in record.winners and (not self._is_pinned or one.config in pinned)
        ]
        record.winners += news
        if news and not record.timings and len(stored.timings) == len(self._configs):
            record.timings, record.run = stored.timings, stored.run
            self.timings = dict(zip(self._configs, stored.timings, strict=True))
        if news and self._pin:
            self._write_pin()

    def _write_pin(self) -> None:
        try:
            if self._pin and (lasting := self._record.lasting()):
                self._pin.put(lasting)
        except OSError as error:
            log.warning("ptxtune: a winner is not pinned in %s: %s", self._options.pins, error.strerror)

    def _choice(self, request: Request, winner: Winner) -> Choice:
        index = request.index_of(winner.config)
        assert index is not None
        return Choice(request.configs[index], winner.constant, winner.is_blind)

    def _covering(self, request: Request) -> Choice | None:
        for winner in self._record.winners:
            index = request.index_of(winner.config)
            if (
                index is not None
                and facts_of(request, index) <= winner.facts
                and stay_constant(request.named, winner.constant)
            ):
                return self._choice(request, winner)
        return None

    def _holder(self, request: Request) -> Winner | None:
        """The latest that won on real inputs."""
        real = (one for one in self._record.winners if not one.is_blind)
        return next((one for one in real if request.index_of(one.config) is not None), None)

    def _add(self, request: Request, index: int, outcome: Outcome, is_passing: bool) -> Choice:
        config, record = request.dims[index], self._record
        # What it was checked on with more constant inputs does not carry over.
        same = [one for one in record.winners if one.config == config and one.constant <= outcome.constant]
        same = [one for one in same if outcome.is_blind or not one.is_blind]
        facts, is_passing = facts_of(request, index).union(*(one.facts for one in same)), is_passing or outcome.is_blind
        winner = Winner(config, facts, outcome.constant, is_passing, outcome.is_blind)
        replaced = [one for one in same if one.constant == winner.constant and one.is_passing >= is_passing]
        replaced += [one for one in record.winners if not one.facts and not is_passing]
        record.winners = [winner, *(one for one in record.winners if one not in replaced)]
        if not is_passing:
            self._store.put(record)
            self._write_pin()
        return self._choice(request, winner)

    def _witnesses(self, request: Request, held: int) -> list[int]:
        """The least like it and each other, since like configurations share their faults. Small tiles go first."""
        refused = self._refusals.get()
        slow = {
            text_of(dims) for dims, times in zip(self._dims, self._record.timings, strict=False) if math.isinf(times[0])
        }
        others = [at for at, dims in enumerate(request.dims) if text_of(dims) not in refused | slow and at != held]
        chosen = [held]

        def merit(index: int) -> tuple[int, int]:
            own = request.configs[index].kwargs
            apart = min(sum(request.configs[at].kwargs.get(name) != own[name] for name in own) for at in chosen)
            return apart, -math.prod(value for value in own.values() if type(value) is int and value > 0)

        while others and len(chosen) <= _WITNESSES:
            chosen.append(max(others, key=merit))
            others.remove(chosen[-1])
        return chosen[1:]

    def _check_again(self, request: Request, holder: Winner) -> Choice | None:
        """None where any doubt arises, which only all the configurations can settle."""
        held = request.index_of(holder.config)
        assert held is not None
        witnesses = [] if self._options.reference else self._witnesses(request, held)
        if not witnesses and not self._options.reference:
            return None
        outcome = Contest(request, [held, *witnesses], replace(self._options, evals=None), (), held).outcome()
        summary.checks += 1
        agreeing = [index for index, status in outcome.statuses.items() if status == "ok"]
        if outcome.winner is None or outcome.refused() or held not in agreeing or len(agreeing) <= bool(witnesses):
            return None
        return self._add(request, held, outcome, is_passing=holder.is_passing)

    def _tune(self, request: Request) -> Choice:
        contest = Contest(request, range(len(request.configs)), self._options, self._store.earlier_runs(), None)
        outcome = contest.outcome()
        if refused := outcome.refused() if outcome.winner is not None else []:
            self._refusals.add(text_of(dims_of(request.configs[index])) for index in refused)
            summary.refused[request.name] += len(refused)
        if outcome.winner is None:
            raise contest.failure()
        contest.warn(outcome.timings[outcome.winner][0])
        log.info("ptxtune: %s: %s; see %s", request.name, request.configs[outcome.winner], outcome.folder)
        if outcome.doubt:
            summary.doubt(request.name, outcome.doubt)
        summary.tuned[request.name] += 1
        self.was_tuned, self.timings = True, dict(zip(request.configs, outcome.timings, strict=True))
        if request.dims == self._dims:
            self._record.timings, self._record.run = outcome.timings, str(outcome.folder)
        return self._add(request, outcome.winner, outcome, is_passing=outcome.doubt is not None)

    def choose(self, request: Request) -> Choice:
        self.was_tuned = False
        if choice := self._covering(request):
            return choice
        self._take_stored()
        if choice := self._covering(request):
            return choice
        with contextlib.ExitStack() as turn:
            try:
                if torch.cuda.is_current_stream_capturing():
                    raise PostponedError("a CUDA graph was being captured")
                turn.enter_context(self._store.turn())
                self._take_stored()
                if choice := self._covering(request):
                    return choice
                turn.enter_context(session.turn(self._ordinal))
                holder = self._holder(request)
                return (holder and self._check_again(request, holder)) or self._tune(request)
            except DeclinedError as reason:
                # Triton would go on with the key's winner too.
                latest = next((one for one in self._record.winners if request.index_of(one.config) is not None), None)
                if latest is None:
                    raise
                text = str(reason).partition("\n")[0]
                summary.unchecked[request.name] = f"its winner was not checked for a new kind of call: {text}"
                return Choice(self._choice(request, latest).config, is_postponed=isinstance(reason, PostponedError))
