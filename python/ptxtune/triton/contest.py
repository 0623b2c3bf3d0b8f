"""Runs a job for one call, and reads from its verdicts which configuration may be launched."""

from __future__ import annotations

import math
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from ptxtune.errors import NoWinnerError
from ptxtune.results import Candidate, Results
from ptxtune.triton import scout
from ptxtune.triton.calls import Request
from ptxtune.triton.compiler import Device
from ptxtune.triton.job import Job
from ptxtune.triton.kinds import constant_of
from ptxtune.triton.options import DeclinedError, Options, PostponedError, log
from ptxtune.triton.session import session

_GRAVE = ("wrong_result", "fault", "timeout")
_CONTENDERS = 1.35  # The times of those within this factor may have decided the race.
_TIED_IN_ANY_RUN = 1.05


def _reaches_outside(results: Results) -> bool:
    """Whether anything suggests that the kernel uses more of a storage than its arguments show."""
    if not results.verdicts["best"]:
        return results.verdicts.get("doubt", {}).get("kind") != "disagreement" and any(
            one.status in ("ok", "fault", "wrong_result") for one in results.candidates
        )
    findings = results.winner.verdict.get("audit", {}).get("shared_hazards", [])
    findings = findings + [one.detail for one in results.candidates if one.status == "wrong_result"]
    return any(re.search(r"reads (outside|past|before)|wrote (past|\d+ bytes before)", text) for text in findings)


@dataclass(frozen=True)
class Outcome:
    winner: int | None
    statuses: dict[int, str]
    timings: list[list[float]]
    """As Triton's `configs_timings`: milliseconds, and infinity for a configuration without a time."""
    constant: frozenset[str]
    is_blind: bool
    """The call's own inputs could show little, as in a warm-up."""
    doubt: str | None
    """Why the winner should serve this process only."""
    folder: Path

    def refused(self) -> list[int]:
        return [index for index, status in self.statuses.items() if status in _GRAVE]


class Contest:
    def __init__(
        self, request: Request, indexes: Sequence[int], options: Options, earlier: Sequence[Path], first: int | None
    ) -> None:
        self._request, self._options = request, options
        device = Device.current()
        self._job = Job(request, indexes, options, device, first)
        if options.look_ahead is not False:
            scout.send_ahead(request, device, session.pool(device.ordinal), options.evals)
        self._results = self._job.run(earlier)
        self._right_without_zeros: set[int] | None = None
        """Where the outputs' zeros were kept: the configurations that passed on poison too."""
        if self._job.roles.zero_outputs and self._is_contested():
            self._try_on_zeros(earlier)
        if self._job.memory.leaves_storage_out() and _reaches_outside(self._results):
            self._widen(lambda: Job(request, indexes, options, device, first, whole_storages=True), earlier)

    def _is_contested(self) -> bool:
        return not self._results.verdicts["best"] or any(
            one.status == "wrong_result" for one in self._results.candidates
        )

    def _try_on_zeros(self, earlier: Sequence[Path]) -> None:
        """Where the program clears an output, configurations may differ in which zeros they write again."""
        right = [one for one in self._results.candidates if one.status == "ok" and self._results.verdicts["best"]]
        self._right_without_zeros = set(map(self._index, right))
        shutil.rmtree(self._results.folder)
        self._results = self._job.run(earlier, keeps_zeros=True)

    def _needed_zeros(self, winner: Candidate | None) -> list[str]:
        if winner is None or self._right_without_zeros is None or self._index(winner) in self._right_without_zeros:
            return []
        return [text for one in self._job.roles.zero_outputs if (text := constant_of(one.name, one.views[0]))]

    def _widen(self, make_job: Callable[[], Job], earlier: Sequence[Path]) -> None:
        try:
            job = make_job()
        except DeclinedError:
            if self._results.verdicts["best"] and not self._hazards():
                return
            raise
        shutil.rmtree(self._results.folder)
        self._job, self._results = job, job.run(earlier, keeps_zeros=self._right_without_zeros is not None)

    def _hazards(self) -> list[str]:
        return list(self._results.winner.verdict.get("audit", {}).get("shared_hazards", ()))

    def _index(self, candidate: Candidate) -> int:
        index = self._request.index_of(candidate.config)
        assert index is not None
        return index

    def _is_blank(self) -> bool:
        return bool(self._results.verdicts.get("doubt", {}).get("kind") == "blank_outputs")

    def _winner(self, constant: Sequence[str]) -> Candidate | None:
        results = self._results
        if not results.verdicts["best"]:
            return results.candidates[0] if self._is_blank() and constant and results.candidates[0].time_ms else None
        if not torch.are_deterministic_algorithms_enabled():
            return results.winner
        bound_ms = _TIED_IN_ANY_RUN * (results.winner.time_ms or 0)
        tied = [one for one in results.candidates if one.time_ms and one.time_ms <= bound_ms and "audit" in one.verdict]
        return min([results.winner, *tied], key=self._index)

    def _doubt(self, winner: Candidate) -> str | None:
        if any(one.verdict.get("cause") == "machine" for one in self._results.candidates):
            return "the machine failed some configurations"
        bound_ms = _CONTENDERS * (winner.time_ms or 0)
        close = [one for one in self._results.candidates if one.time_ms and one.time_ms <= bound_ms]
        flags = sorted({flag for one in close for flag in one.verdict.get("flags", ())})
        return f"timings were flagged {' and '.join(flags)}" if flags else None

    def outcome(self) -> Outcome:
        constant, is_blind = self._job.roles.constant_inputs()
        winner = self._winner(constant)
        by_index = {self._index(one): one for one in self._results.candidates}
        tried = {index: by_index[first] for index, first in self._job.entrants.alike.items() if first in by_index}
        timings = [[math.inf] * 3 for _ in self._request.configs]
        for index, one in tried.items():
            if one.time_ms is not None:
                timings[index] = [one.verdict["summary"][name] for name in ("median_ms", "ci95_lo_ms", "ci95_hi_ms")]
        return Outcome(
            None if winner is None else self._index(winner),
            {index: one.status for index, one in tried.items()},
            timings,
            frozenset([*constant, *self._needed_zeros(winner)]),
            is_blind or self._is_blank(),
            None if winner is None else self._doubt(winner),
            self._results.folder,
        )

    def _setting(self, detail: str) -> str:
        """For the output that a mismatch names."""
        buffer = re.search(r"buffer '(\w+)", detail)
        return (
            f"If {f'`{buffer[1]}`' if buffer else 'a tensor'} may differ between configurations, name it in `scratch`: "
            f'for a library\'s kernel, write scratch = ["{buffer[1] if buffer else "NAME"}"] under '
            f"[{self._request.name}] in a file for --settings."
        )

    def failure(self) -> Exception:
        """For a job without a winner. What went wrong alike in every configuration may be this tuner's own doing."""
        results, name = self._results, self._request.name
        statuses = {one.status for one in results.candidates}.intersection(_GRAVE)
        if (doubt := results.verdicts.get("doubt", {})).get("kind") == "disagreement":
            detail = doubt["detail"].replace(
                "add under [check]: reference", f"write under [{name}] of --settings: config"
            )
            return NoWinnerError(
                results,
                f"{name} has no winner: {detail}\nOr pass `reference=`, a function that gives the right outputs. "
                + self._setting(detail),
            )
        is_users_limit = "timeout" in statuses and self._options.timeout is not None
        if is_users_limit or len(statuses) > 1 or (statuses and self._options.reference):
            return NoWinnerError(results)
        return (PostponedError if self._is_blank() else DeclinedError)(NoWinnerError(results))

    def warn(self, winner_ms: float) -> None:
        results, name = self._results, self._request.name
        for hazard in self._hazards() if results.verdicts["best"] else ():
            log.warning("ptxtune: %s: %s", name, hazard)
        if not any(one.status in _GRAVE for one in results.candidates):
            return
        text = results.failures(*_GRAVE)
        if differing := [one for one in results.candidates if "refused_run_ms" in one.verdict]:
            refused_ms = min(one.verdict["refused_run_ms"] for one in differing)
            cost = f"about {1000 * (winner_ms - refused_ms):.0f} us a call" if refused_ms < winner_ms else "no time"
            text += (
                f"\nRefusing them cost {cost}: the fastest took about {1000 * refused_ms:.0f} us, "
                f"and the winner takes {1000 * winner_ms:.0f} us."
            )
            if any("own_fault" not in one.verdict.get("cautions", ()) for one in differing):
                text += " " + self._setting(differing[0].detail)
        log.warning("ptxtune: %s: some configurations are refused: %s", name, text)
