"""All that decides a kernel's code and its answer, as text that is the same in every process and under any Triton."""

from __future__ import annotations

import ast
import dataclasses
import enum
import functools
import hashlib
import inspect
import json
import re
from argparse import Namespace
from collections.abc import Iterator
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

import triton.language as tl
from triton.runtime.jit import JITCallable

from ptxtune.results import Value

_PLAIN = (bool, int, float, str, bytes, type(None), tl.dtype, enum.Enum)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def spelt(value: Any) -> Value:
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    text = digest(described(value))[:12] if isinstance(value, JITCallable) else str(value)
    return re.sub(r" at 0x[0-9a-f]+|[\r\n\\]", "", text)


def _looked_up(node: ast.AST, scope: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        owner = _looked_up(node.value, scope)
        is_own = isinstance(owner, ModuleType | type) and not owner.__name__.startswith("triton.")
        return getattr(owner, node.attr, None) if is_own else None
    return scope.get(node.id) if isinstance(node, ast.Name) else None


def _used_by(kernel: Any) -> Iterator[Any]:
    """The functions and constants outside it that its text names."""
    nodes = list(ast.walk(kernel.parse()))
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    scope = {name: value for name, value in kernel.get_capture_scope().items() if name not in local}
    for value in (_looked_up(node, scope) for node in nodes):
        if isinstance(value, JITCallable):
            yield from () if value.__module__.startswith("triton.language") else [value]
        elif value is not None and isinstance(value, (tl.constexpr, tuple, *_PLAIN)):
            yield value


def _code_of(code: CodeType) -> list[Any]:
    constants = [_code_of(one) if isinstance(one, CodeType) else described(one) for one in code.co_consts]
    return [code.co_code.hex(), code.co_names, constants]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()


def _is_record(value: Any) -> bool:
    return isinstance(value, SimpleNamespace | Namespace) or (
        dataclasses.is_dataclass(value) and not isinstance(value, type)
    )


def _function(function: Any, seen: set[int]) -> list[Any]:
    package = str(function.__module__).partition(".")[0]
    used = [function.__globals__.get(name) for name in _names_in(function.__code__)]
    own = [one for one in used if inspect.isfunction(one) and str(one.__module__).partition(".")[0] == package]
    plain = [one for one in used if isinstance(one, (tuple, list, dict, tl.constexpr, *_PLAIN)) or _is_record(one)]
    held = inspect.getclosurevars(function).nonlocals
    return [_code_of(function.__code__), described([function.__defaults__, held, own, plain], seen)]


def described(value: Any, seen: set[int] | None = None) -> Any:
    """A kernel with its callees and globals, or a function with what it holds. Other objects give only their type."""
    seen = set() if seen is None else seen
    if isinstance(value, _PLAIN):
        return str(value)
    if isinstance(value, tl.constexpr):
        inner = described(value.value, seen)
        return spelt(value.value) if inner == type(value.value).__qualname__ else inner
    if isinstance(value, functools.partial):
        return described([value.func, value.args, value.keywords], seen)
    if id(value) in seen:
        return "as above"
    if isinstance(value, dict | list | tuple):
        return [described(part, seen | {id(value)}) for part in (value.items() if isinstance(value, dict) else value)]
    if _is_record(value):
        own = {name: getattr(value, name, None) for name in getattr(value, "__dataclass_fields__", None) or vars(value)}
        return described([own, type(value).__call__ if callable(value) else None], seen | {id(value)})
    if isinstance(value, JITCallable):
        seen.add(id(value))
        return [value.src, [described(used, seen) for used in _used_by(value)]]
    function = getattr(value, "__func__", type(value).__call__ if not inspect.isfunction(value) else value)
    if inspect.isfunction(function):
        seen.add(id(value))
        return _function(function, seen)
    return type(value).__qualname__


def has_loops(kernel: Any, seen: frozenset[int] = frozenset()) -> bool:
    """Other than those that are unrolled. Without any, `num_stages` changes nothing."""
    for node in ast.walk(kernel.parse()):
        if isinstance(node, ast.While) or (isinstance(node, ast.For) and "static_range(" not in ast.unparse(node.iter)):
            return True
    used = (one.value if isinstance(one, tl.constexpr) else one for one in _used_by(kernel))
    callees = {id(one): one for one in used if isinstance(one, JITCallable) and id(one) not in seen}
    return any(has_loops(callee, seen | callees.keys()) for callee in callees.values())
