#!/usr/bin/env python3
"""Measures how often `ptxtune diff` cries wolf, and how often it catches a kernel made about 5% slower.

For each yardstick it runs the unchanged plan and the slowed one in turn, each time in a new runner. Needs a GPU, unless
--judge-only is given the folder that an earlier --keep filled.
"""

import argparse
import itertools
import os
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import NONE, PLANS, Bench, BenchmarkError, Finding, Findings, Verdicts, count, exactly, main

TARGET = 0.05
ACCEPTED = (0.046, 0.052)
CALIBRATION_RUNS = 8

# Each thread lingers for a share of its own running time. The outputs stay right, and the GPU really takes longer.
LINGER = """
struct Linger {
  static __device__ unsigned now() {
    unsigned cycles;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles) : : "memory");
    return cycles;
  }
  unsigned start = now();
  __device__ ~Linger() {
    const unsigned total = static_cast<unsigned>(static_cast<float>(now() - start) * (1.0f + STRETCH));
    while (now() - start < total) {}
  }
};
"""


@dataclass(frozen=True)
class Yardstick:
    name: str
    pins: tuple[str, ...]
    first_stretch: float
    start: str
    """A slow configuration, so that the diff guards one that is no finalist."""


YARDSTICKS = (
    Yardstick("jacobi", (), 0.015, "BLOCK_X = 16, BLOCK_Y = 1, ROWS = 1"),
    # 48 of its 427 configurations
    Yardstick("sgemm", ("BLOCK_X=16", "TILE_K=16"), 0.05, "BLOCK_Y = 16, TILE_X = 1, TILE_Y = 1"),
)


@dataclass(frozen=True)
class Trial:
    """Plans and measures one yardstick."""

    bench: Bench
    yardstick: Yardstick
    kept: Path

    def plan(self, stretch: float | None) -> Path:
        name = self.yardstick.name
        folder = self.bench.folder()
        source = (PLANS / f"{name}.cu").read_text()
        if stretch is not None:
            source, found = re.subn(r"int n\) \{", "int n) {\n  const Linger linger;", source)
            if found != 1:
                raise BenchmarkError(f"plans/{name}.cu: cannot find the start of the kernel's body")
            source = LINGER.replace("STRETCH", f"{stretch:.4f}f") + source
        (folder / f"{name}.cu").write_text(source)
        spec = folder / f"{name}.toml"
        shipped = (PLANS / spec.name).read_text()
        spec.write_text(shipped.replace("[space]\n", f"[space]\nstart = {{ {self.yardstick.start} }}\n"))
        pins = [f"--set={pin}" for pin in (*self.yardstick.pins, *self.bench.options.set)]
        self.bench.ptxtune("plan", spec, "-o", folder / "plan", *pins, variables=self.bench.warm)
        return folder / "plan"

    def best_ms(self, plan: Path, name: str) -> float:
        flags = ("--fresh", "--stopping", self.bench.options.stopping)
        keep_as = f"{self.yardstick.name}-{name}"
        return self.bench.run_plan(plan, *flags, keep_as=keep_as, variables=self.bench.warm)[1].best_ms

    def runs(self, kind: str) -> list[Path]:
        return sorted(self.kept.glob(f"{self.yardstick.name}-{kind}-*.json.gz"))

    def slowed_plan(self, base_ms: float) -> Path:
        """Looks for the stretch that slows the best time by TARGET; other blocks use what a lingering one leaves."""
        stretch = self.yardstick.first_stretch
        tried: list[tuple[float, Path]] = []
        low, high = 0.0, float("inf")
        for _ in range(CALIBRATION_RUNS):
            plan = self.plan(stretch)
            slowdown = self.best_ms(plan, "trial") / base_ms - 1
            print(
                f"{self.yardstick.name}: stretch {stretch:.3f} slows the best time by {slowdown:.1%}", file=sys.stderr
            )
            tried.append((abs(slowdown - TARGET), plan))
            if ACCEPTED[0] <= slowdown <= ACCEPTED[1]:
                break
            low, high = (stretch, high) if slowdown < TARGET else (low, stretch)
            stretch *= TARGET / max(slowdown, TARGET / 3)
            if not low < stretch < high:
                stretch = (low + high) / 2
        return min(tried)[1]

    def collect(self) -> None:
        if self.runs("*"):
            raise BenchmarkError(f"{self.kept} already holds runs of {self.yardstick.name}; name another folder")
        base = self.plan(None)
        slowed = self.slowed_plan(self.best_ms(base, "base-000"))
        for run in range(1, self.bench.options.pairs + 1):
            self.best_ms(slowed, f"slow-{run:03}")
            self.best_ms(base, f"base-{run:03}")

    def regressions(self, pairs: list[tuple[Path, Path]]) -> int:
        """The pairs that do not pass, also for want of a judgement."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return sum(pool.map(lambda pair: self.bench.ptxtune("diff", *pair, allowed=(0, 1, 3)).code != 0, pairs))

    def judge(self) -> Findings:
        name, base, slow = self.yardstick.name, self.runs("base"), self.runs("slow")
        if len(base) < 2 or not slow:
            raise BenchmarkError(f"{self.kept}: too few runs of {name}")
        base_ms = [Verdicts.read(path).best_ms for path in base]
        middle = statistics.median(base_ms)
        spread = f"runs from {min(base_ms) / middle - 1:+.1%} to {max(base_ms) / middle - 1:+.1%}"
        yield Finding(f"{name}: best time", middle * 1000, "{:.4g} us", note=spread)
        slowdown = statistics.median(Verdicts.read(path).best_ms for path in slow) / middle - 1
        yield Finding(f"{name}: the slowed kernel's", slowdown, "{:+.1%}")
        pairings = [("consecutive runs", list(itertools.pairwise(base)), list(zip(base, slow, strict=False)))]
        if self.bench.options.all_pairs:
            pairings.append(("all pairs", list(itertools.permutations(base, 2)), list(itertools.product(base, slow))))
        for label, unchanged, slowed in pairings:
            false = self.regressions(unchanged)
            yield Finding(f"{name}, {label}: false regressions", false, target=NONE, note=f"in {len(unchanged)}")
            yield Finding(f"{name}, {label}: caught", self.regressions(slowed), target=exactly(len(slowed)))


def measure(bench: Bench) -> Findings:
    options = bench.options
    bench.kept = options.judge_only or bench.kept or bench.folder()
    for yardstick in YARDSTICKS:
        if options.only in (None, yardstick.name):
            trial = Trial(bench, yardstick, bench.kept)
            if not options.judge_only:
                trial.collect()
            yield from trial.judge()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--pairs", type=count(), default=20)
    add("--only", choices=[yardstick.name for yardstick in YARDSTICKS])
    add("--stopping", choices=["race", "fixed"], default="race")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="passed to `ptxtune plan`")
    add("--judge-only", type=Path, metavar="DIR", help="diff kept verdicts again, without a GPU")
    add("--all-pairs", action="store_true", help="also diff every run against every other")
    main(measure, parser)
