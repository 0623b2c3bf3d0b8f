"""A CUDA kernel's arguments, as the parts of a spec."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ptxtune import arrays
from ptxtune.errors import InputError
from ptxtune.references import Arrays
from ptxtune.spec import Workspace


def _scalar(name: str, value: Any) -> Mapping[str, Any]:
    if isinstance(value, np.generic):
        number = value.item()
        return {arrays.element_type(name, value): str(number) if isinstance(value, np.uint64) else number}
    if isinstance(value, Mapping):
        return value
    if value is None:
        return {"u64": 0}
    if isinstance(value, bool):
        return {"bool": value}
    if isinstance(value, int):
        return {"i32" if -(2**31) <= value < 2**31 else "i64": value}
    if isinstance(value, float):
        return {"f32": value}
    raise InputError(f"'{name}' is a {type(value).__name__}; pass an array, a number, or a dict such as {{'i32': 'n'}}")


class Arguments:
    def __init__(self, values: Mapping[str, Any], names_by_role: Mapping[str, str | Sequence[str]]) -> None:
        if not isinstance(values, Mapping):
            raise InputError("`args` takes a dict of the kernel's arguments by name, in the order of its parameters")
        self._values = values
        self._arrays = {name: arrays.as_known(name, value) for name, value in values.items() if arrays.is_array(value)}
        self._roles: dict[str, str] = {}
        for role, names in names_by_role.items():
            for name in [names] if isinstance(names, str) else names:
                if name not in self._arrays:
                    raise InputError(f"`{role}` names '{name}', but the arrays of `args` are {list(self._arrays)}")
                if self._roles.setdefault(name, role) != role:
                    raise InputError(f"'{name}' is both `{self._roles[name]}` and `{role}`; choose one")
        self._outputs = [name for name in self._arrays if self._roles.get(name) in ("out", "inout")]
        if not self._outputs:
            raise InputError("nothing would be checked; name the arrays that the kernel writes in `out` or `inout`")
        self._owners = self._join_aliases()

    def _join_aliases(self) -> dict[str, str]:
        """Gives each array's buffer. Arguments that are the same memory share one, if the kernel writes it."""
        spans = {name: arrays.address_range(name, array) for name, array in self._arrays.items()}
        owners = {name: name for name in spans}
        for written in list(self._roles):
            for name, span in spans.items():
                if name == written or max(span.start, spans[written].start) >= min(span.stop, spans[written].stop):
                    continue
                if span != spans[written] or name in self._roles:
                    raise InputError(
                        f"'{name}' overlaps '{written}'; pass the whole array once, and the other as "
                        f"{{'buffer': '{written}', 'offset': ELEMENTS}}"
                    )
                owners[name], self._roles[written] = written, "inout"
        return owners

    def constants(self) -> dict[str, int]:
        integers = {name: int(value) for name, value in self._values.items() if isinstance(value, int | np.integer)}
        return {name: value for name, value in integers.items() if value < 2**63}

    def launch_args(self) -> list[Any]:
        return [self._owners.get(name) or _scalar(name, value) for name, value in self._values.items()]

    def buffers(self, workspace: Workspace) -> dict[str, Any]:
        buffers = {}
        for name in dict.fromkeys(self._owners.values()):
            array, role = self._arrays[name], self._roles.get(name, "in")
            type_name = arrays.element_type(name, array)
            buffers[name] = {
                "type": type_name,
                "len": array.nbytes // arrays.stored_as(type_name).itemsize,
                "role": role,
            }
            if role in ("in", "inout"):
                buffers[name]["init"] = {"file": workspace.store(arrays.elements_of(name, array))}
        return buffers

    def expected(self, reference: Callable[..., Any], inputs: Arrays) -> Arrays:
        """Calls the reference on copies, so that it may write its outputs in place."""
        copies = {name: arrays.copy_of(self._arrays[name]) for name in set(self._owners.values())}
        for name, elements in inputs.items():
            arrays.set_elements(name, copies[name], elements)
        given = {**self._values, **{name: copies[owner] for name, owner in self._owners.items()}}
        arrays.take_returned(reference(*given.values()), given, self._outputs)
        return {name: arrays.elements_of(name, given[name]) for name in self._outputs}
