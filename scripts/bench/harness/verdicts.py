"""Reads what a tune or the runner wrote."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.process import BenchmarkError

Json = dict[str, Any]


def median_ms(candidate: Json) -> float:
    return float(candidate["summary"]["median_ms"])


@dataclass(frozen=True)
class Verdicts:
    path: Path
    json: Json

    @staticmethod
    def read(path: Path) -> "Verdicts":
        stored = path.read_bytes()
        return Verdicts(path, json.loads(gzip.decompress(stored) if path.suffix == ".gz" else stored))

    @property
    def card(self) -> str:
        return str(self.json["device"]["name"])

    @property
    def complete(self) -> bool:
        return bool(self.json["complete"])

    @property
    def candidates(self) -> list[Json]:
        return list(self.json["candidates"])

    @property
    def right(self) -> list[Json]:
        return [candidate for candidate in self.candidates if candidate["status"] == "ok"]

    @property
    def failed(self) -> list[Json]:
        return [candidate for candidate in self.candidates if candidate["status"] != "ok"]

    @property
    def has_winner(self) -> bool:
        return self.json["best"] is not None

    @property
    def winner(self) -> Json:
        if not self.has_winner:
            raise BenchmarkError(f"{self.path} has no winner")
        return self.candidate(self.json["best"])

    @property
    def best_ms(self) -> float:
        return median_ms(self.winner)

    def candidate(self, candidate_id: str) -> Json:
        return next(candidate for candidate in self.candidates if candidate["id"] == candidate_id)
