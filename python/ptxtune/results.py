"""A run's verdicts, as Python objects."""

from __future__ import annotations

import html
import json
import math
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ptxtune import programs
from ptxtune.errors import NoWinnerError

Value = int | bool | str


@dataclass(frozen=True)
class Candidate:
    """What became of one configuration. Only one whose `status` is "ok" has a time."""

    id: str
    config: dict[str, Value]
    status: str
    detail: str
    time_ms: float | None
    verdict: dict[str, Any] = field(repr=False)
    """Its whole entry in verdicts.json."""

    @property
    def metrics(self) -> dict[str, float]:
        """What was measured, by names that end in their unit: `time_ms`, `energy_mj`, `dram_percent` and so on."""
        timed = {} if self.time_ms is None else {"time_ms": self.time_ms}
        return {**self.verdict.get("metrics", {}), **timed}


def _candidate(entry: dict[str, Any]) -> Candidate:
    time_ms = entry["summary"]["median_ms"] if entry["status"] == "ok" else None
    return Candidate(entry["id"], entry["dims"], entry["status"], entry.get("detail") or "", time_ms, entry)


class Results:
    """The verdicts in a folder that `ptxtune tune` wrote."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.verdicts: dict[str, Any] = json.loads((self.folder / "verdicts.json").read_bytes())
        self.kernel: str = self.verdicts["kernel"]
        entries = self.verdicts["candidates"] + self.verdicts.get("excluded", [])
        self.objective: str = self.verdicts.get("objective", "time_ms")
        self.candidates = sorted(
            map(_candidate, entries),
            key=lambda one: [one.metrics.get(name, math.inf) for name in (self.objective, "time_ms")],
        )
        """The lowest in the objective first, then those that have only a time, then those that failed."""

    @property
    def winner(self) -> Candidate:
        for candidate in self.candidates:
            if candidate.id == self.verdicts["best"]:
                return candidate
        raise NoWinnerError(self)

    @property
    def best(self) -> dict[str, Value]:
        """The winner's value for each dimension."""
        return self.winner.config

    def report(self, format: Literal["text", "markdown", "csv", "junit", "html"] = "text") -> str:
        return programs.output_of("report", self.folder, "--format", format)

    def failures(self, *statuses: str) -> str:
        """Counts the candidates with these statuses, or all that failed, and quotes the first of each kind."""
        failed = [one for one in self.candidates if (one.status in statuses if statuses else one.status != "ok")]
        counts = Counter(one.status for one in failed)
        first = {one.status: one for one in reversed(failed)}
        examples = [f"{status} with {first[status].verdict['config']}: {first[status].detail}" for status in counts]
        summary = ", ".join(f"{count} {status}" for status, count in counts.items())
        return "\n".join([summary, *examples, f"See `ptxtune report {self.folder}`."])

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        best = self.best if self.verdicts["best"] else None
        return f"<ptxtune.Results of {self.kernel}: {len(self.candidates)} configurations, best {best}>"

    def _repr_html_(self) -> str:
        page = html.escape(self.report("html"))
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:40em;border:0" srcdoc="{page}"></iframe>'
