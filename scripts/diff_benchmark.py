#!/usr/bin/env python3
"""Measures how often `ptxtune diff` cries wolf, and how often it catches a kernel made about 5% slower.

For each yardstick it runs the unchanged plan and the slowed one in turn, each time in a new runner. Needs a GPU, unless
--judge-only is given the folder that an earlier --keep filled. Exits 1 on a false regression or a missed one.
"""

import argparse
import gzip
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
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


def call(*command: str | Path, allowed: tuple[int, ...] = (0,)) -> int:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in allowed:
        sys.exit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.returncode


def best_ms(path: Path) -> float:
    verdicts = json.loads(gzip.decompress(path.read_bytes()))
    return next(float(c["summary"]["median_ms"]) for c in verdicts["candidates"] if c["id"] == verdicts["best"])


@dataclass(frozen=True)
class Bench:
    """Plans and measures one yardstick."""

    yardstick: Yardstick
    build: Path
    scratch: Path
    plan_flags: list[str]
    run_flags: list[str]

    def plan(self, stretch: float | None) -> Path:
        name = self.yardstick.name
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        source = (ROOT / "plans" / f"{name}.cu").read_text()
        if stretch is not None:
            source, count = re.subn(r"int n\) \{", "int n) {\n  const Linger linger;", source)
            if count != 1:
                sys.exit(f"plans/{name}.cu: cannot find the start of the kernel's body")
            source = LINGER.replace("STRETCH", f"{stretch:.4f}f") + source
        (folder / f"{name}.cu").write_text(source)
        spec = folder / f"{name}.toml"
        shipped = (ROOT / "plans" / spec.name).read_text()
        spec.write_text(shipped.replace("[space]\n", f"[space]\nstart = {{ {self.yardstick.start} }}\n"))
        pins = [f"--set={pin}" for pin in self.yardstick.pins]
        call(self.build / "ptxtune", "plan", spec, "-o", folder / "plan", *pins, *self.plan_flags)
        return folder / "plan" / "plan.json"

    def measure(self, plan: Path, kept: Path) -> float:
        verdicts = plan.with_name("verdicts.json")
        call(self.build / "ptxtune-runner", plan, "-o", verdicts, "--fresh", *self.run_flags)
        kept.write_bytes(gzip.compress(verdicts.read_bytes()))
        return best_ms(kept)

    def slowed_plan(self, base_ms: float) -> Path:
        """Looks for the stretch that slows the best time by TARGET; other blocks use what a lingering one leaves."""
        stretch = self.yardstick.first_stretch
        tried: list[tuple[float, Path]] = []
        low, high = 0.0, float("inf")
        for _ in range(CALIBRATION_RUNS):
            plan = self.plan(stretch)
            slowdown = self.measure(plan, self.scratch / "trial.json.gz") / base_ms - 1
            print(f"{self.yardstick.name}: stretch {stretch:.3f} slows the best time by {slowdown:.1%}", flush=True)
            tried.append((abs(slowdown - TARGET), plan))
            if ACCEPTED[0] <= slowdown <= ACCEPTED[1]:
                break
            low, high = (stretch, high) if slowdown < TARGET else (low, stretch)
            stretch *= TARGET / max(slowdown, TARGET / 3)
            if not low < stretch < high:
                stretch = (low + high) / 2
        return min(tried)[1]

    def collect(self, pairs: int, keep: Path) -> None:
        name = self.yardstick.name
        base = self.plan(None)
        slowed = self.slowed_plan(self.measure(base, keep / f"{name}-base-000.json.gz"))
        for run in range(1, pairs + 1):
            self.measure(slowed, keep / f"{name}-slow-{run:03}.json.gz")
            self.measure(base, keep / f"{name}-base-{run:03}.json.gz")


def regressions(program: Path, pairs: list[tuple[Path, Path]]) -> int:
    """The pairs that do not pass, also for want of a judgement."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return sum(pool.map(lambda pair: call(program, "diff", *pair, allowed=(0, 1, 3)) != 0, pairs))


def judge(name: str, program: Path, keep: Path, all_pairs: bool) -> bool:
    base = sorted(keep.glob(f"{name}-base-*.json.gz"))
    slow = sorted(keep.glob(f"{name}-slow-*.json.gz"))
    if len(base) < 2 or not slow:
        sys.exit(f"{keep}: too few runs of {name}")
    base_ms = [best_ms(path) for path in base]
    middle = statistics.median(base_ms)
    slowdown = statistics.median(best_ms(path) for path in slow) / middle - 1
    print(
        f"{name}: best time {middle * 1000:.4g} us (runs from {min(base_ms) / middle - 1:+.1%} "
        f"to {max(base_ms) / middle - 1:+.1%}); the slowed kernel's is {slowdown:+.1%}"
    )
    trials = [("consecutive runs", list(itertools.pairwise(base)), list(zip(base, slow, strict=False)))]
    if all_pairs:
        trials.append(("all pairs of runs", list(itertools.permutations(base, 2)), list(itertools.product(base, slow))))
    passed = True
    for label, unchanged, slowed in trials:
        false, caught = regressions(program, unchanged), regressions(program, slowed)
        print(f"  {label}: {false} false regressions in {len(unchanged)}; caught {caught} in {len(slowed)}", flush=True)
        passed = passed and false == 0 and caught == len(slowed)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder with the two programs")
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--only", choices=[yardstick.name for yardstick in YARDSTICKS])
    parser.add_argument("--stopping", choices=["race", "fixed"], default="race")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="passed to `ptxtune plan`")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the verdicts here, gzipped")
    parser.add_argument("--judge-only", type=Path, metavar="DIR", help="diff kept verdicts again, without a GPU")
    parser.add_argument("--all-pairs", action="store_true", help="also diff every run against every other")
    args = parser.parse_args()

    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        keep = args.judge_only or args.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        for yardstick in YARDSTICKS:
            if args.only not in (None, yardstick.name):
                continue
            if not args.judge_only:
                if any(keep.glob(f"{yardstick.name}-*.json.gz")):
                    sys.exit(f"{keep} already holds runs of {yardstick.name}; name another folder")
                plan_flags = [f"--set={setting}" for setting in args.set]
                bench = Bench(yardstick, args.build, Path(scratch), plan_flags, ["--stopping", args.stopping])
                bench.collect(args.pairs, keep)
            passed = judge(yardstick.name, args.build / "ptxtune", keep, args.all_pairs) and passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
