"""What a kernel does with each buffer of a call, and what each holds before a run."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from ptxtune import arrays
from ptxtune.server import Terms
from ptxtune.triton.compiler import Compiled
from ptxtune.triton.entrants import Entrants
from ptxtune.triton.launch import addresses_of
from ptxtune.triton.memory import Buffer, Memory, is_constant, type_of
from ptxtune.triton.options import DeclinedError


class Roles:
    """By the configurations that are compiled so far."""

    def __init__(self, entrants: Entrants, memory: Memory, scratch: Iterable[Buffer], terms: Terms) -> None:
        self._entrants, self._memory, self._terms = entrants, memory, terms
        self.of = dict.fromkeys(memory.buffers, "in")
        self.outputs: dict[str, None] = {}
        """The names of the parameters that it writes through."""
        self.precision = next(entrants.compiled())[1].effects.precision
        self._read: set[Buffer] = set()
        self._written: dict[Buffer, set[str]] = {}
        for index, kernel in entrants.compiled():
            self._note(index, kernel)
        starts = [entrants.starts[index] for index in entrants.indexes]
        self._cleared = {buffer for buffer in memory.buffers if all(buffer in start.zeroed for start in starts)}
        rewritten = {buffer for start in starts for buffer in start.rewritten}
        self.poisoned: set[Buffer] = set()
        for buffer, types in self._written.items():
            if len(types) > 1:
                raise DeclinedError(f"it writes the elements of '{buffer.name}' as several types")
            buffer.type, self.of[buffer] = min(types), "inout" if buffer in self._read else "out"
            if buffer in self._read | rewritten:
                buffer.filler = self.poison_of(buffer) if memory.lies_among_others(buffer) else None
            # An output may hold the right answer already, from an earlier call. Zeros may be meant, and stay.
            elif buffer in self._cleared or all(map(memory.is_zero, buffer.views)):
                self._cleared.add(buffer)
            else:
                self.poisoned.add(buffer)
        for buffer in scratch:
            self.of[buffer] = "scratch"
            self.outputs = {name: None for name in self.outputs if name != buffer.name}

    def _reached(self, index: int, numbers: Iterable[int]) -> list[tuple[str, Any, Buffer]]:
        addresses = addresses_of(self._entrants.sources[index], self._entrants.starts[index].call)
        return [(*addresses[at], buffer) for at in numbers for buffer in self._memory.buffers_of(addresses[at][1])]

    def _note(self, index: int, kernel: Compiled) -> None:
        if kernel.effects.follows_loaded_addresses:
            raise DeclinedError("it follows addresses that it loads, and those mean nothing in another process")
        if kernel.effects.waits_for_others:
            raise DeclinedError("it waits for another GPU or the host, which never answer a copy")
        self._read |= {buffer for *_, buffer in self._reached(index, kernel.effects.read)}
        for name, value, buffer in self._reached(index, kernel.effects.written):
            self._written.setdefault(buffer, set()).add(type_of(value))
            self.outputs[name] = None

    def are_outdated(self) -> bool:
        """True when one that was compiled later writes to what counts as an input."""
        return any(
            self.of[buffer] == "in"
            for index, kernel in self._entrants.compiled()
            for *_, buffer in self._reached(index, kernel.effects.written)
        )

    def may_race(self, index: int, kernel: Compiled) -> bool:
        """Triton orders its own shared memory. Only what a kernel both reads and writes is left to its author."""
        effects = kernel.effects
        read, written, plain = (
            {buffer for *_, buffer in self._reached(index, numbers)}
            for numbers in (effects.read, effects.written, effects.plain)
        )
        return bool(read & written & plain)

    def poison_of(self, buffer: Buffer) -> int:
        return self._terms.float_poison if buffer.is_float() else self._terms.integer_poison

    def uniform_init(self, buffer: Buffer) -> object:
        """None for a buffer that starts with the caller's contents."""
        if buffer in self.poisoned:
            pattern = bytes([self._terms.integer_poison]) * arrays.stored_as(buffer.type).itemsize
            return {"value": math.nan if buffer.is_float() else int.from_bytes(pattern, "little")}
        return "zeros" if buffer in self._cleared else None

    def constant_inputs(self) -> tuple[list[str], bool]:
        """Those that hold one value throughout, as in a warm-up; and whether they leave no numbers that vary."""
        inputs = [one for one in self._memory.buffers if one in self._read and not self.uniform_init(one)]
        constant = [buffer for buffer in inputs if is_constant(buffer.views[0])]
        data = [buffer for buffer in inputs if buffer.views[0].numel() > 1]
        data = [buffer for buffer in data if buffer.is_float()] or data
        return [buffer.name for buffer in constant], bool(data) and all(buffer in constant for buffer in data)
