#!/usr/bin/env python3
"""Derives IFDS rules for possibly-uninitialised variables from LLVM IR.

    clang -O0 -S -emit-llvm program.c -o program.ll
    scripts/ifds_from_llvm.py program.ll -o rules
    ptxtune tune plans/ifds.toml --input rules -o out

Fact i is a function's i-th stack slot, generated where it is allocated and killed where it is stored to. A block that
does both only kills it. A direct call links its block to the callee's entry, and each returning block of the callee
back.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

MAX_PROCS, MAX_BLOCKS, MAX_FACTS = 4096, 1024, 1024

NAME = r'(?:"[^"]*"|[-\w$.]+)'
DEFINE = re.compile(rf"define\b[^@]*@({NAME})\(")
ALIAS = re.compile(rf"@({NAME}) = [^@]*\balias\b[^@]*@({NAME})")
LABEL = re.compile(rf"({NAME}):")
ALLOCA = re.compile(rf"%({NAME}) = alloca\b")
SLOT_OPERAND = re.compile(rf'(?:\*|\bptr(?: addrspace\(\d+\))?) %({NAME})(?: syncscope\("[^"]*"\))?(?: [a-z_]+)?$')
PUNCTUATION = re.compile(r'"[^"]*"|[][(){}<>,]')
CALL = re.compile(rf"(?:%{NAME} = )?(?:\w*tail )?(?:call|invoke)\b.*?([@%])({NAME})\(")
SUCCESSOR = re.compile(rf"\blabel %({NAME})")
BEFORE_COMMENT = re.compile(r'(?:"[^"]*"|[^;"])*')

Rule = tuple[int, ...]


class InputError(Exception):
    """The message names the file, the cause and the fix."""


def operands_of(instruction: str) -> list[str]:
    """Splits at the commas outside brackets and quotes."""
    operands = []
    start = depth = 0
    for mark in PUNCTUATION.finditer(instruction):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if mark[0] == "," and depth == 0:
            operands.append(instruction[start : mark.start()].strip())
            start = mark.end()
    return [*operands, instruction[start:].strip()]


def store_destination(line: str) -> str | None:
    """The local value that a store writes through. None for another destination or instruction."""
    operands = operands_of(line) if line.startswith("store ") else []
    local = SLOT_OPERAND.search(operands[1]) if len(operands) > 1 else None
    return local[1] if local else None


@dataclass
class Block:
    label: str
    successors: list[str] = field(default_factory=list)
    allocated: list[int] = field(default_factory=list)
    stored: list[int] = field(default_factory=list)
    callees: list[str] = field(default_factory=list)
    returns: bool = False


@dataclass
class Function:
    name: str
    place: str
    module: int
    local: bool
    blocks: list[Block] = field(default_factory=list)
    slots: dict[str, int] = field(default_factory=dict)
    aliases: list[str] = field(default_factory=list)

    @property
    def facts(self) -> int:
        return len(self.slots) + 1

    def add_line(self, line: str) -> None:
        if label := LABEL.fullmatch(line):
            self.blocks.append(Block(label[1]))
            return
        if not self.blocks:
            self.blocks.append(Block(""))
        block = self.blocks[-1]
        block.successors += SUCCESSOR.findall(line)
        if slot := ALLOCA.match(line):
            block.allocated.append(self.slots.setdefault(slot[1], self.facts))
        elif (destination := store_destination(line)) is not None and destination in self.slots:
            block.stored.append(self.slots[destination])
        elif (call := CALL.match(line)) and call[1] == "@":
            block.callees.append(call[2])
        elif line.startswith("ret "):
            block.returns = True


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    data = path.read_bytes()
    if data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b")):
        raise InputError(f"{path}: this is bitcode; turn it into text with llvm-dis, or compile with -S -emit-llvm")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{path}: the text is UTF-16, not UTF-8; convert it with `iconv -f UTF-16 -t UTF-8`")
    for number, line in enumerate(data.decode("utf-8-sig", errors="replace").splitlines(), 1):
        if (code := BEFORE_COMMENT.match(line)) and code[0].strip():
            yield number, code[0].strip()


def read_module(path: Path, module: int) -> list[Function]:
    functions: list[Function] = []
    aliases: dict[str, list[str]] = {}
    current: Function | None = None
    for number, line in read_lines(path):
        if current is not None and line == "}":
            functions.append(current)
            current = None
        elif current is not None:
            current.add_line(line)
        elif define := DEFINE.match(line):
            local = line.split()[1] in ("internal", "private")
            current = Function(define[1], f"{path}:{number}", module, local)
        elif alias := ALIAS.match(line):
            aliases.setdefault(alias[2], []).append(alias[1])
    if current is not None:
        raise InputError(f"{current.place}: the file ends inside {current.name}; generate it again")
    for function in functions:
        function.aliases = aliases.get(function.name, [])
    return functions


def link(paths: Sequence[Path]) -> list[Function]:
    """The functions of all files. One that several files define, as inline functions are, is taken once."""
    functions: dict[tuple[int | None, str], Function] = {}
    for module, path in enumerate(paths):
        for function in read_module(path, module):
            functions.setdefault((module if function.local else None, function.name), function)
    if not functions:
        raise InputError(f"{paths[0]}: no function is defined; make the input with clang -O0 -S -emit-llvm")
    return list(functions.values())


def derive_rules(functions: Sequence[Function]) -> dict[str, list[Rule]]:
    procs = {
        (function.module if function.local else None, name): proc
        for proc, function in enumerate(functions)
        for name in (function.name, *function.aliases)
    }
    exits = [[index for index, block in enumerate(function.blocks) if block.returns] for function in functions]
    rules: dict[str, list[Rule]] = {"intra": [], "inter": [], "gen": [], "kill": []}
    for proc, function in enumerate(functions):
        numbers = {block.label: index for index, block in enumerate(function.blocks)}
        for index, block in enumerate(function.blocks):
            for label in block.successors:
                if label not in numbers:
                    raise InputError(f"{function.place}: {function.name} branches to %{label}, which it does not have")
                rules["intra"].append((proc, index, numbers[label]))
            rules["gen"] += [(proc, index, fact) for fact in block.allocated if fact not in block.stored]
            rules["kill"] += [(proc, index, fact) for fact in dict.fromkeys(block.stored)]
            for name in block.callees:
                callee = procs.get((function.module, name), procs.get((None, name)))
                if callee is not None:
                    rules["inter"].append((proc, index, callee, 0))
                    rules["inter"] += [(callee, last, proc, index) for last in exits[callee]]
    return rules


def convert(paths: Sequence[Path], output: Path, entry: str, max_blocks: int, max_facts: int) -> None:
    kept: list[Function] = []
    dropped = {}
    for function in sorted(link(paths), key=lambda function: function.name != entry):
        if len(function.blocks) <= max_blocks and function.facts <= max_facts:
            kept.append(function)
        else:
            dropped[function.name] = {"blocks": len(function.blocks), "facts": function.facts}
            print(f"left out {function.name}: {len(function.blocks)} blocks, {function.facts} facts", file=sys.stderr)
    if len(kept) > MAX_PROCS:
        raise InputError(f"{len(kept)} functions are more than the limit of {MAX_PROCS}; pass fewer files")
    rules = derive_rules(kept)
    blocks = max((len(function.blocks) for function in kept), default=0)
    facts = max((function.facts for function in kept), default=0)
    output.mkdir(parents=True, exist_ok=True)
    for name, rows in rules.items():
        (output / f"{name}.facts").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    shape = {"procs": len(kept), "blocks": blocks, "facts": facts, "dropped": dropped}
    (output / "shape.json").write_text(json.dumps(shape, indent=2) + "\n")
    (output / "procedures.txt").write_text("".join(function.name + "\n" for function in kept))
    counts = ", ".join(f"{len(rows)} {name}" for name, rows in rules.items())
    print(f"{output}: {len(kept)} procedures x {blocks} blocks x {facts} facts; {counts} rules", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ir", nargs="+", type=Path, help="textual LLVM IR; calls are resolved across the files")
    parser.add_argument("-o", "--output", required=True, type=Path, help="the folder to write")
    parser.add_argument("--entry", default="main", help="the function that becomes procedure 0, if it is there")
    parser.add_argument("--max-blocks", type=int, default=MAX_BLOCKS, help="leave out functions with more blocks")
    parser.add_argument("--max-facts", type=int, default=MAX_FACTS, help="leave out functions with more facts")
    args = parser.parse_args()
    if not (0 < args.max_blocks <= MAX_BLOCKS and 0 < args.max_facts <= MAX_FACTS):
        parser.error(f"--max-blocks takes 1 to {MAX_BLOCKS}, and --max-facts 1 to {MAX_FACTS}")
    try:
        convert(args.ir, args.output, args.entry, args.max_blocks, args.max_facts)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
