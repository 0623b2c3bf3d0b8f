"""Reads from a kernel's Triton IR which of its pointers it reads and writes, and how coarsely it rounds.

An address is followed from each pointer parameter through every operation but a load. Where an operation is unknown,
its pointers count as both read and written, which is always safe.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

_READS = {"tt.load", "tt.descriptor_load", "tt.descriptor_gather", "tt.atomic_load", "tt.atomic_poll"}
_WRITES = {"tt.store", "tt.descriptor_store", "tt.descriptor_scatter", "tt.atomic_store"}
_UPDATES = {"tt.atomic_rmw", "tt.atomic_cas", "tt.descriptor_reduce"}
_ATOMIC = ("tt.atomic_", "tt.descriptor_reduce")
_OPAQUE = {"tt.call", "tt.elementwise_inline_asm", "tt.extern_elementwise"}
_HARMLESS = ("scf.", "cf.", "tt.return", "tt.print", "tt.assert", "llvm.intr.assume", "tt.reduce", "tt.scan")
_ROUNDS = re.compile(r"tt\.(dot|fp_to_fp)|arith\.(trunc|add|sub|mul|div)f")
_PRECISIONS = ("f32", "f16", "bf16")  # Finest first.
_CALLER = -1  # Where the pointers of a function that is not inlined come from.


@dataclass(frozen=True)
class Effects:
    """Pointers and descriptors are numbered together, in the order of the parameters."""

    read: list[int]
    written: list[int]
    plain: list[int]
    """Those that it reaches otherwise than by atomics."""
    follows_loaded_addresses: bool
    waits_for_others: bool
    """It loops until memory changes, and talks to more than its own GPU."""
    precision: str | None
    """The coarsest type that a value is rounded to before it is used again."""


@dataclass(frozen=True)
class _Operation:
    name: str
    operands: list[int]
    results: list[int]
    regions: list[int]
    parent: int


class _Graph:
    def __init__(self, module: Any) -> None:
        self.operations: list[_Operation] = []
        self.block_arguments: dict[int, dict[int, list[int]]] = defaultdict(dict)
        self.terminators: dict[int, list[int]] = {}
        self.rounded: dict[int, str] = {}
        self.origins: dict[int, set[int]] = defaultdict(set)
        self._module = module
        module.walk(self._note)
        self._spread([flow for operation in self.operations for flow in self._flows(operation)])

    def _note(self, op: Any) -> None:
        name, block = op.get_name(), op.get_block()
        if name == "builtin.module":
            return
        results = [op.get_result(i) for i in range(op.get_num_results())]
        operation = _Operation(
            name,
            [op.get_operand(i).id() for i in range(op.get_num_operands())],
            [result.id() for result in results],
            [op.get_region(i).id() for i in range(op.get_num_regions())],
            block.get_parent().id(),
        )
        self.operations.append(operation)
        arguments = [block.get_argument(i).id() for i in range(block.get_num_arguments())]
        self.block_arguments[operation.parent][block.id()] = arguments
        self.terminators[operation.parent] = operation.operands
        if _ROUNDS.fullmatch(name) and (type_name := re.search(r"bf16|f16|f32|f8", str(results[0].get_type()))):
            self.rounded[operation.results[0]] = "bf16" if type_name[0] == "f8" else type_name[0]
        if name == "tt.func":
            self._note_parameters(op.get_str_attr("sym_name"))

    def _note_parameters(self, name: str) -> None:
        function = self._module.get_function(name)
        parameters = [function.args(i) for i in range(function.get_num_args())]
        pointers = [one for one in parameters if re.search(r"!tt\.(ptr|tensordesc)", str(one.get_type()))]
        for number, pointer in enumerate(pointers):
            self.origins[pointer.id()] = {number if name == self._module.get_entry_func_name() else _CALLER}

    def _flows(self, operation: _Operation) -> list[tuple[int, int]]:
        name, operands, results = operation.name, operation.operands, operation.results
        entries = [next(iter(self.block_arguments[region].values()), []) for region in operation.regions]
        exits = [self.terminators.get(region, []) for region in operation.regions]
        if name == "scf.for":
            pairs = [(given, taken) for given in (operands[3:], exits[0]) for taken in (entries[0][1:], results)]
        elif name == "scf.while":
            pairs = [
                (operands, entries[0]),
                (exits[1], entries[0]),
                (exits[0][1:], entries[1]),
                (exits[0][1:], results),
            ]
        elif name == "scf.if":
            pairs = [(given, results) for given in exits]
        elif name.startswith("cf."):
            later_blocks = list(self.block_arguments[operation.parent].values())[1:]
            return [(given, taken) for given in operands for block in later_blocks for taken in block]
        elif name in _READS | _UPDATES:
            return []
        else:
            return [(given, taken) for given in operands for taken in results]
        return [flow for given, taken in pairs for flow in zip(given, taken, strict=True)]

    def _spread(self, flows: list[tuple[int, int]]) -> None:
        successors = defaultdict(list)
        for given, taken in flows:
            successors[given].append(taken)
        waiting = list(self.origins)
        while waiting:
            given = waiting.pop()
            for taken in successors[given]:
                if not self.origins[given] <= self.origins[taken]:
                    self.origins[taken] |= self.origins[given]
                    waiting.append(taken)


def effects_of(module: Any) -> Effects:
    graph = _Graph(module)
    read: set[int] = set()
    written: set[int] = set()
    plain: set[int] = set()
    unknown_address = False
    text = module.str()
    precisions = {"f16"} if re.search(r"inputPrecision = tf32\b.*xf32> \*|tt\.dot.*xf8", text) else set()
    for operation in graph.operations:
        name = operation.name
        if name not in _WRITES:
            precisions |= {graph.rounded[value] for value in operation.operands if value in graph.rounded}
        if name in _READS | _WRITES | _UPDATES:
            touched = graph.origins[operation.operands[0]]
            unknown_address |= not touched
        elif name in _OPAQUE or not (operation.results or name.startswith(_HARMLESS)):
            touched = {origin for value in operation.operands for origin in graph.origins[value]}
        else:
            continue
        read |= set() if name in _WRITES else touched
        written |= set() if name in _READS else touched
        plain |= set() if name.startswith(_ATOMIC) else touched
    waits = bool(re.search(r"scf\.while|tt\.atomic_poll", text) and re.search(r"tt\.atomic_\w+ [^%]*\bsys\b", text))
    coarsest = max(precisions, key=_PRECISIONS.index, default=None)
    read, written, plain = (pointers - {_CALLER} for pointers in (read, written, plain))
    return Effects(sorted(read), sorted(written), sorted(plain), unknown_address, waits, coarsest)
