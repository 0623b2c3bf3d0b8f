"""The rows that tune sgemm and Jacobi on a GPU, from source to checked winner."""

import argparse
from collections.abc import Iterator
from statistics import median

from tuning.bench import Bench, BenchmarkError, Finding, Json, Run, median_ms, winner_of
from tuning.yardstick import spec_path

MODEL_SEEDS = 5
JACOBI_RUNS = 10
PAIRS = {"sgemm": 5, "jacobi": 21}  # Starting CUDA varies by about as much as jacobi may differ.


def tune_checked(bench: Bench, kernel: str, name: str, *flags: object) -> tuple[Run, Json]:
    run, verdicts = bench.tune(spec_path(kernel), *flags, keep_as=name)
    if not verdicts["complete"] or not winner_of(verdicts)["checked"]:
        raise BenchmarkError(f"{name} did not end with a checked winner")
    return run, verdicts


def exhaust_sgemm(bench: Bench) -> Json:
    run, verdicts = tune_checked(bench, "sgemm", "sgemm", "--strategy", "exhaustive")
    result: Json = {
        "device": verdicts["device"]["name"],
        "seconds": run.wall_s,
        "winner": winner_of(verdicts)["config"],
        "times_ms": {entry["config"]: median_ms(entry) for entry in verdicts["candidates"] if entry["status"] == "ok"},
    }
    bench.save(f"ptxtune sgemm on {result['device']}", result)
    return result


def sgemm(bench: Bench) -> Iterator[Finding]:
    ours = exhaust_sgemm(bench)
    yield Finding(
        f"ptxtune on {ours['device']}, {len(ours['times_ms'])} right",
        f"{ours['seconds']:.2f} s; {ours['winner']}, {ours['times_ms'][ours['winner']]:.4f} ms",
    )
    peer = bench.independent("peer", "sgemm", ours["device"])["runs"][0]
    yield Finding(
        f"Kernel Tuner {peer['version']}, {peer['configurations']} tried",
        f"{peer['seconds']:.1f} s; {peer['winner']}, {peer['winner_ms']:.4f} ms",
    )
    speedup = peer["seconds"] / ours["seconds"]
    yield Finding("sooner than Kernel Tuner", f"{speedup:.1f}x", "10x", speedup >= 10)


def sgemm_nvcc(bench: Bench) -> Iterator[Finding]:
    run, verdicts = tune_checked(bench, "sgemm", "sgemm-nvcc", "--strategy", "exhaustive", "--compiler", "nvcc")
    winner = winner_of(verdicts)
    if winner["code"] != "cubin":
        raise BenchmarkError("the winner did not run nvcc's machine code")
    right = sum(entry["status"] == "ok" for entry in verdicts["candidates"])
    yield Finding(f"{verdicts['compiler']}, {right} right", f"{winner['config']}, {median_ms(winner):.4f} ms")
    yield Finding("the whole command", f"{run.wall_s:.2f} s; {run.cpu_s:.0f} CPU-seconds", "22 s", run.wall_s <= 22)


def sgemm_model(bench: Bench) -> Iterator[Finding]:
    flags = ("--strategy", "model", "--evals", 60, "--seed")
    runs = [tune_checked(bench, "sgemm", f"sgemm-model-{seed}", *flags, seed) for seed in range(MODEL_SEEDS)]
    device = runs[0][1]["device"]["name"]
    exhaustive = bench.measurements.get(f"ptxtune sgemm on {device}") or exhaust_sgemm(bench)
    # Both times come from the exhaustive run, so that drift between runs does not count as a worse choice.
    times = exhaustive["times_ms"]
    excesses = [times[winner_of(verdicts)["config"]] / times[exhaustive["winner"]] - 1 for _, verdicts in runs]
    each = ", ".join(f"{excess:.1%}" for excess in excesses)
    yield Finding(
        "slower than the exhaustive winner", f"{median(excesses):.1%} ({each})", "2%", median(excesses) <= 0.02
    )
    seconds = median(run.wall_s for run, _ in runs)
    yield Finding(f"median of {MODEL_SEEDS} seeds", f"{seconds:.2f} s", "2.0 s", seconds <= 2)
    speedup = bench.independent("peer", "sgemm", device)["runs"][0]["seconds"] / seconds
    yield Finding("sooner than Kernel Tuner", f"{speedup:.1f}x", "30x", speedup >= 30)


def jacobi(bench: Bench) -> Iterator[Finding]:
    runs = [tune_checked(bench, "jacobi", f"jacobi-{number}") for number in range(JACOBI_RUNS)]
    winners = [winner_of(verdicts) for _, verdicts in runs]
    device = runs[0][1]["device"]["name"]
    yield Finding(
        f"ptxtune on {device}, median of {JACOBI_RUNS} runs",
        f"{median(run.wall_s for run, _ in runs):.2f} s; {len({winner['id'] for winner in winners})} distinct winners",
    )
    true_ms = bench.independent("truth", "jacobi", device)["times_ms"]
    best = min(true_ms, key=true_ms.get)
    yield Finding("the true best", f"{best}, {true_ms[best] * 1000:.3f} us")
    excess = max(true_ms[winner["config"]] / true_ms[best] - 1 for winner in winners)
    yield Finding("worst winner, slower than the true best", f"{excess:.1%}", "2%", excess <= 0.02)
    error = max(abs(median_ms(winner) / true_ms[winner["config"]] - 1) for winner in winners)
    yield Finding("worst error of the reported time", f"{error:.1%}", "10%", error <= 0.1)
    for peer in bench.independent("peer", "jacobi", device)["runs"]:
        yield Finding(
            f"Kernel Tuner {peer['version']}, unchecked",
            f"{peer['seconds']:.2f} s; winner {true_ms[peer['winner']] / true_ms[best] - 1:.1%} slower than the true "
            f"best, reported as {peer['winner_ms'] * 1000:.1f} us",
        )


def beside(bench: Bench) -> Iterator[Finding]:
    """Whole exhaustive tunes, by turns with another release's programs, which go first in every other pair."""
    if not bench.options.other_build:
        raise BenchmarkError("--other-build names the programs to compare with")
    other = Bench(argparse.Namespace(**vars(bench.options) | {"build": bench.options.other_build}), bench.scratch)
    for kernel, pairs in PAIRS.items():
        seconds: dict[Bench, list[float]] = {bench: [], other: []}
        for pair in range(pairs):
            for side in (bench, other) if pair % 2 else (other, bench):
                seconds[side].append(tune_checked(side, kernel, "", "--strategy", "exhaustive")[0].wall_s)
        for name, times in (("this build", seconds[bench]), ("the other build", seconds[other])):
            yield Finding(f"{kernel}, {name}", f"{median(times):.2f} s ({min(times):.2f} to {max(times):.2f})")
        change = median(seconds[bench]) / median(seconds[other]) - 1
        if kernel == "sgemm":
            yield Finding("sgemm, slower by", f"{change:+.1%}", "8%", change <= 0.08)
        else:
            added_s = median(seconds[bench]) - median(seconds[other])
            yield Finding("jacobi, slower by", f"{added_s:+.2f} s", "0.15 s", added_s <= 0.15)
