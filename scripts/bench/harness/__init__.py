"""What every benchmark and drill runs on. Each is a generator of findings, which it hands to `main`."""

from harness.bench import PLANS, ROOT, Bench
from harness.command_line import count, main
from harness.findings import (
    MILLISECONDS,
    NONE,
    PERCENT,
    SECONDS,
    SHARE,
    TIMES,
    Finding,
    Findings,
    Slack,
    at_least,
    at_most,
    below,
    exactly,
    in_turns,
)
from harness.process import BenchmarkError, Run
from harness.verdicts import Json, Verdicts, median_ms

__all__ = [
    "MILLISECONDS",
    "NONE",
    "PERCENT",
    "PLANS",
    "ROOT",
    "SECONDS",
    "SHARE",
    "TIMES",
    "Bench",
    "BenchmarkError",
    "Finding",
    "Findings",
    "Json",
    "Run",
    "Slack",
    "Verdicts",
    "at_least",
    "at_most",
    "below",
    "count",
    "exactly",
    "in_turns",
    "main",
    "median_ms",
]
