#!/usr/bin/env python3
"""Kills and stops `ptxtune tune`, the runner and its workers at random moments, against the fake driver.

Half of these runs also meet a passing fault of the machine. Each is followed by a resume. Every folder must end with
the statuses and the winner of an undisturbed run. No finished verdict may be lost, and no process may be left.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, BenchmarkError, Finding, Findings, Verdicts, count, main
from support.drill import ELEMENTS, STATUS_OF_KERNEL, Drill, add_drill_flags

BAD = ["null_store", "writes_half", "traps", "right_once", "spins", "writes_input", "misaligned_load"]
TIMEOUT_S = 1
FASTEST = 9

# Bad kernels are the fastest, so that the race keeps them. The first configuration is the reference.
SPEC = f"""
[kernel]
name = "drill"
ptx = "mischief.ptx"
[space]
constraints = ["KERNEL == 'good' or N == 3"]
[space.dims]
N = {{ from = 0, to = 24 }}
KERNEL = {json.dumps(["good", *BAD])}
[buffers]
out = {{ type = "f32", len = {ELEMENTS}, role = "out" }}
in = {{ type = "f32", len = {ELEMENTS}, role = "in", init = "random" }}
[[launch]]
entry = "KERNEL"
grid = {ELEMENTS // 128}
block = 128
args = ["out", "in", {{ i32 = {ELEMENTS} }}, {{ u32 = "(KERNEL == 'good') * (8000 + 1000 * abs(N - {FASTEST}))" }}]
[measure]
timeout = {TIMEOUT_S}
"""

SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGSTOP, signal.SIGSTOP, signal.SIGTERM, signal.SIGINT]


def passing_fault(chance: random.Random) -> tuple[str, dict[str, str]]:
    """Its name, and the fake driver's switches for it."""
    faults = {
        "memory taken": {"FAIL": f"cuMemAlloc_v2@{chance.randint(1, 8)}=2"},
        "ECC error": {"FAIL": f"good@{chance.randint(1, 200)}=214"},
        "display watchdog": {"FAIL": f"good@{chance.randint(1, 200)}=702"},
        "system error": {"FAIL": f"cuStreamSynchronize@{chance.randint(1, 100)}=304"},
        "heat": {"CLOCK_PERCENT": "40"},
        "low clock": {"CLOCK_PERCENT": "60", "THROTTLE_REASONS": "4"},
        "shared GPU": {"OTHER_PROCESSES": "1"},
    }
    name = chance.choice(sorted(faults))
    return name, {f"FAKE_CUDA_{switch}": value for switch, value in faults[name].items()}


def role_of(process: int) -> str:
    arguments = Path(f"/proc/{process}/cmdline").read_bytes()
    return "worker" if b"--worker" in arguments else "runner" if b"ptxtune-runner" in arguments else "tune"


def send(processes: list[int], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, number)


@dataclass
class Round:
    """One folder, from empty to finished."""

    drill: Drill
    chance: random.Random
    under_tune: bool

    @property
    def verdicts(self) -> Path:
        return self.drill.folder / "verdicts.json"

    @property
    def log(self) -> Path:
        return self.drill.folder / "runner.log"

    def start(self, switches: dict[str, str]) -> subprocess.Popen[bytes]:
        bench, folder = self.drill.bench, self.drill.folder
        command: list[str | Path] = (
            [bench.program("ptxtune"), "tune", folder / "spec.toml", "-o", folder]
            if self.under_tune
            else [bench.program("ptxtune-runner"), folder / "plan.json", "-o", self.verdicts]
        )
        environment = bench.environment(bench.fake_driver | self.drill.variables | switches)
        with self.log.open("wb") as log:
            return subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def disturb(self) -> str | None:
        """Says what was done to whom; None when nobody was there."""
        by_role: dict[str, list[int]] = {}
        for process in self.drill.processes():
            with contextlib.suppress(OSError):
                by_role.setdefault(role_of(process), []).append(process)
        if not by_role:
            return None
        role = self.chance.choice([*sorted(by_role), "all"])
        victims = sum(by_role.values(), []) if role == "all" else [self.chance.choice(by_role[role])]
        # A worker ignores the polite signals.
        number = self.chance.choice(SIGNALS[:4] if role == "worker" else SIGNALS)
        send(victims, number)
        if number == signal.SIGSTOP:
            time.sleep(self.chance.uniform(0.5, 2.5) * TIMEOUT_S)
            send(victims, signal.SIGCONT)
        return f"{number.name} to {role}"

    def journal(self) -> list[str]:
        journal = Path(f"{self.verdicts}.journal")
        return journal.read_text().split("\n")[1:-1] if journal.exists() else []

    def run_disturbed(self, longest_delay: float) -> list[str]:
        fault, switches = passing_fault(self.chance) if self.chance.random() < 0.5 else ("", {})
        before = self.journal()
        # A sanitized build checks for leaks in a child process, and waits for ever if a blow hits that one.
        program = self.start(switches | {"LSAN_OPTIONS": "detect_leaks=0"})
        blow = None
        try:
            program.wait(self.chance.uniform(0, longest_delay))
        except subprocess.TimeoutExpired:
            blow = self.disturb()
        if program.wait(120) == 2:
            raise BenchmarkError(f"exit 2 after {blow} and '{fault}':\n{self.log.read_text()}")
        self.drill.check_no_strays()
        is_complete = self.verdicts.exists() and Verdicts.read(self.verdicts).complete
        if not is_complete and self.journal()[: len(before)] != before:
            raise BenchmarkError(f"a finished verdict was lost after {blow} and '{fault}'")
        return [event for event in (blow, fault) if event]

    def finish(self, events: list[str]) -> None:
        if code := self.start({}).wait():
            raise BenchmarkError(f"after {events}, the resume exited with {code}:\n{self.log.read_text()}")
        verdicts = self.drill.bench.verdicts(self.verdicts)
        candidates, winner = verdicts.candidates, verdicts.winner["dims"]
        wrong = [one for one in candidates if one["status"] != STATUS_OF_KERNEL[one["dims"]["KERNEL"]]]
        if wrong or len(candidates) != 25 + len(BAD) or winner["N"] != FASTEST or not verdicts.complete:
            details = [(one["dims"], one["status"], one["detail"]) for one in wrong]
            raise BenchmarkError(f"after {events}: {len(candidates)} verdicts, the winner {winner}, wrong: {details}")


def play(model: Drill, longest_delay: float, blows: int, seed: str) -> Counter[str]:
    """Plays rounds until there have been this many kills and stops."""
    chance = random.Random(seed)
    counts: Counter[str] = Counter()
    while counts["kills and stops"] < blows:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(model.folder, folder, dirs_exist_ok=True)
            one = Round(Drill(model.bench, Path(folder)), chance, under_tune=chance.random() < 0.6)
            events: list[str] = []
            for number in range(min(chance.randint(1, 4), blows - counts["kills and stops"])):
                events += one.run_disturbed(longest_delay * 0.5**number)  # Less is left each time.
            one.finish(events)
        counts.update([*events, "folders", *("kills and stops" for event in events if event.startswith("SIG"))])
    return counts


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{number} {event}" for event, number in sorted(counts.items()))


def measure(bench: Bench) -> Findings:
    options, model = bench.options, Drill.compiled(bench)
    (model.folder / "spec.toml").write_text(SPEC)
    first, start = Round(model, random.Random(), under_tune=True), time.monotonic()
    first.finish([])
    undisturbed = time.monotonic() - start
    first.verdicts.unlink()
    (model.folder / "search.journal").unlink(missing_ok=True)
    shares = [len(range(job, options.kills, options.jobs)) for job in range(options.jobs)]
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [
            pool.submit(play, model, undisturbed, share, f"{options.seed} {job}") for job, share in enumerate(shares)
        ]
        counts = sum((job.result() for job in jobs), Counter[str]())
    folders, blows = counts.pop("folders"), counts.pop("kills and stops")
    faults = Counter({event: number for event, number in counts.items() if not event.startswith("SIG")})
    yield Finding("kills and stops", blows, note=listed(counts - faults))
    yield Finding("passing faults", faults.total(), note=listed(faults))
    yield Finding("folders", folders, note="each ended with the statuses and the winner of an undisturbed run")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_drill_flags(parser)
    parser.add_argument("--kills", type=count(), default=1000, help="how many kills and stops")
    parser.add_argument("--jobs", type=count(), default=2, help="how many folders at once")
    main(measure, parser)
