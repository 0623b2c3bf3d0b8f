"""What a kernel does with each buffer of a call, and what each holds before a run."""

from __future__ import annotations

import math
import statistics
from collections.abc import Collection
from dataclasses import dataclass

from ptxtune import arrays
from ptxtune.server import Terms
from ptxtune.triton.compiler import Compiled
from ptxtune.triton.entrants import Entrants
from ptxtune.triton.kinds import constant_of
from ptxtune.triton.launch import addresses_of
from ptxtune.triton.memory import Buffer, Memory, type_of
from ptxtune.triton.options import DeclinedError


@dataclass(frozen=True)
class _Use:
    """One configuration's."""

    read: set[Buffer]
    written: dict[Buffer, list[tuple[str, str]]]
    """With the name and the type of each parameter that it writes them through."""
    plain: set[Buffer]
    zeroed: set[Buffer]
    """By its hooks."""


class Roles:
    """By the configurations that are compiled so far. With `keeps_zeros`, an output of zeros is not poisoned."""

    def __init__(
        self, entrants: Entrants, memory: Memory, scratch: Collection[str], terms: Terms, keeps_zeros: bool
    ) -> None:
        self._entrants, self._memory, self._terms, self._scratch = entrants, memory, terms, scratch
        self._uses: dict[int, _Use] = {}
        self.of = self._roles()
        uses = self._all_uses()
        self.outputs = list(
            dict.fromkeys(
                name for one in uses for ways in one.written.values() for name, _ in ways if name not in scratch
            )
        )
        """The names of the parameters that it writes through."""
        self.precision = next(entrants.compiled())[1].effects.precision
        starts = [entrants.starts[index] for index in entrants.indexes]
        self._cleared = {buffer for buffer in memory.buffers if all(buffer in start.zeroed for start in starts)}
        rewritten = {buffer for start in starts for buffer in start.rewritten}
        self.poisoned: set[Buffer] = set()
        self.zero_outputs: list[Buffer] = []
        """Those that came as zeros, by design or by chance."""
        for buffer in (buffer for buffer, role in self.of.items() if role in ("out", "inout")):
            buffer.type, *others = {kind for use in uses for _, kind in use.written.get(buffer, ())}
            if others:
                raise DeclinedError(f"it writes the elements of '{buffer.name}' as several types")
            if self.of[buffer] == "inout" or buffer in rewritten:
                buffer.filler = self.poison_of(buffer) if memory.lies_among_others(buffer) else None
            elif buffer not in self._cleared:  # It may hold the right answer already, from an earlier call.
                if is_zero := all(map(memory.is_zero, buffer.views)):
                    self.zero_outputs.append(buffer)
                (self._cleared if is_zero and keeps_zeros else self.poisoned).add(buffer)

    def _use(self, index: int, kernel: Compiled) -> _Use:
        if index in self._uses:
            return self._uses[index]
        effects = kernel.effects
        if effects.follows_loaded_addresses:
            raise DeclinedError("it follows addresses that it loads, and those mean nothing in another process")
        if effects.waits_for_others:
            raise DeclinedError("it waits for another GPU or the host, which never answer a copy")
        addresses = addresses_of(self._entrants.sources[index], self._entrants.starts[index].call)
        buffers = [self._memory.buffers_of(value) for _, value in addresses]
        read, plain = ({one for at in numbers for one in buffers[at]} for numbers in (effects.read, effects.plain))
        written: dict[Buffer, list[tuple[str, str]]] = {}
        for at in effects.written:
            for buffer in buffers[at]:
                written.setdefault(buffer, []).append((addresses[at][0], type_of(addresses[at][1])))
        return self._uses.setdefault(index, _Use(read, written, plain, set(self._entrants.starts[index].zeroed)))

    def _all_uses(self) -> list[_Use]:
        return [self._use(index, kernel) for index, kernel in self._entrants.compiled()]

    def _roles(self) -> dict[Buffer, str]:
        """Whether an output's contents count is for most configurations to say, and in a tie for the first."""
        roles, uses = dict.fromkeys(self._memory.buffers, "in"), self._all_uses()
        for buffer in roles:
            if not (writers := [use for use in uses if buffer in use.written]):
                continue
            if all(name in self._scratch for use in writers for name, _ in use.written[buffer]):
                roles[buffer] = "scratch"
            else:
                roles[buffer] = (
                    "inout" if statistics.mode(buffer in use.read - use.zeroed for use in writers) else "out"
                )
        return roles

    def are_outdated(self) -> bool:
        """True when those that were compiled later change any."""
        return self._roles() != self.of

    def may_race(self, index: int, kernel: Compiled) -> bool:
        """Triton orders its own shared memory. Only what a kernel both reads and writes is left to its author."""
        use = self._use(index, kernel)
        return bool(use.read & use.written.keys() & use.plain)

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
        read = {buffer for use in self._all_uses() for buffer in use.read if self.of[buffer] in ("in", "inout")}
        inputs = [buffer for buffer in self._memory.buffers if buffer in read and not self.uniform_init(buffer)]
        constant = {buffer: text for buffer in inputs if (text := constant_of(buffer.name, buffer.views[0]))}
        data = [buffer for buffer in inputs if buffer.views[0].numel() > 1]
        data = [buffer for buffer in data if buffer.is_float()] or data
        return list(constant.values()), bool(data) and all(buffer in constant for buffer in data)
