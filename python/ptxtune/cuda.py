"""`ptxtune.tune`. docs/guides/python.md describes its parameters."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ptxtune import programs, runs
from ptxtune.arguments import Arguments
from ptxtune.errors import InputError, NoWinnerError
from ptxtune.references import CALLER, Reference
from ptxtune.results import Results, Value
from ptxtune.server import Display, Server
from ptxtune.spec import Workspace, workspace

Formula = int | str
Shape = Formula | Sequence[Formula]
Names = str | Sequence[str]
Location = str | os.PathLike[str]


def _source_file(source: Location, work: Workspace) -> Path:
    if isinstance(source, str) and ("{" in source or "#" in source):
        (work.folder / "kernel.cu").write_text(source, encoding="utf-8")
        return work.folder / "kernel.cu"
    if not os.path.isfile(source):
        raise InputError(f"`source` takes CUDA code or a file of it, and there is no file {os.path.abspath(source)}")
    return Path(source)


def tune(
    source: Location,
    entry: str,
    *,
    dims: Mapping[str, Sequence[Value]] | Sequence[Mapping[str, Value]],
    args: Mapping[str, Any],
    grid: Shape,
    block: Shape,
    out: Names = (),
    inout: Names = (),
    scratch: Names = (),
    reference: Callable[..., Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    constraints: Names = (),
    start: Mapping[str, Value] | None = None,
    problem: Mapping[str, int | str] | None = None,
    shared_bytes: Formula | None = None,
    cluster: Shape | None = None,
    cooperative: bool | None = None,
    include: Sequence[Location] = (),
    options: Sequence[str] = (),
    compiler: Literal["auto", "nvrtc", "nvcc"] | None = None,
    arch: str | None = None,
    evals: int | None = None,
    budget: float | None = None,
    seed: int | None = None,
    earlier: Sequence[Results | Location] = (),
    cache: Literal["warm", "cold"] | None = None,
    timeout: float | None = None,
    objective: Literal["time", "energy"] | None = None,
    counters: bool = False,
    device: int = 0,
    folder: Location | None = None,
    progress: bool | None = None,
) -> Results:
    """Compiles, checks and times a kernel's configurations, in other processes. The arrays are left as they are.

    `dims` gives each dimension's values, or lists the configurations. `args` has the kernel's arguments by name, in
    order. `grid` and `block` may be expressions over the dimensions and the integer arguments. `out` and `inout` name
    the arrays that the kernel writes. `reference` is called with copies of the arguments, and returns those arrays or
    writes them. The audit calls it again on other inputs. Without it, the configurations elect the right result.

    Raises InputError, MachineError, or NoWinnerError when no configuration is known to be right.
    """
    arguments = Arguments(args, {"out": out, "inout": inout, "scratch": scratch})
    name = entry.partition("<")[0].strip()
    checker = Reference(functools.partial(arguments.expected, reference)) if reference else None
    with contextlib.closing(Server()) as server, workspace(server) as work:
        tables: dict[str, Mapping[str, Any]] = {
            "kernel": {
                "name": name,
                "source": _source_file(source, work),
                "options": [*options, *(f"-I{os.path.abspath(path)}" for path in (*include, "."))],
                "compiler": compiler,
                "arch": arch,
            },
            "problem": {**arguments.constants(), **(problem or {})},
            "space": {
                "dims" if isinstance(dims, Mapping) else "configs": dims,
                "constraints": constraints,
                "start": start,
            },
            "buffers": arguments.buffers(work),
            "[launch]": {
                "entry": entry,
                "grid": grid,
                "block": block,
                "args": arguments.launch_args(),
                "shared_bytes": shared_bytes,
                "cluster": cluster,
                "cooperative": cooperative,
            },
            "check": {
                "reference": CALLER if checker else None,
                "rtol": rtol,
                "atol": atol,
            },
            "measure": {"cache": cache, "timeout": timeout, "objective": objective},
        }
        guides = [run.folder if isinstance(run, Results) else run for run in earlier]
        search = {"evals": evals, "budget": budget, "seed": seed, "from": guides}
        results = work.tune(
            tables,
            runs.new_folder(name) if folder is None else Path(folder).absolute(),
            {**search, "counters": True if counters else None, **programs.device_flags(device)},
            Display(programs.is_watched() if progress is None else progress, warnings=True, label=f"{name}: "),
            {"reference": checker.answer} if checker else {},
        )
    if not results.verdicts["best"]:
        raise NoWinnerError(results)
    return results
