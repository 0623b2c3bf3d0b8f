#!/usr/bin/env python3
"""Tunes sgemm for energy several times, with every cache cold, and checks the winner's figure in a loop of its own.

That loop shares no code with ptxtune. Needs a GPU of your own, cupy and nvidia-ml-py.
"""

import argparse
import json
import time

from harness import PERCENT, PLANS, SECONDS, Bench, Finding, Findings, Json, Verdicts, at_most, count, main, median_ms

LOOP_S, SIDE = 10, 2048
MOST_SECONDS, MOST_SPREAD, MOST_ERROR = 45, 0.03, 0.05


def energy_mj(candidate: Json) -> float:
    return float(candidate["metrics"]["energy_mj"])


def independent_mj(verdicts: Verdicts) -> float:
    """Launches the winner's PTX again and again, and divides what the counter gained by the launches."""
    import cupy
    import pynvml

    plan = json.loads(verdicts.path.with_name("plan.json").read_text())
    [launch] = [one for one in plan["candidates"] if one["id"] == verdicts.winner["id"]]
    kernel = cupy.RawModule(path=str(verdicts.path.parent / launch["ptx"])).get_function("sgemm")
    a, b, c = (cupy.random.random(SIDE * SIDE, dtype=cupy.float32) for _ in range(3))
    pynvml.nvmlInit()
    gpu = pynvml.nvmlDeviceGetHandleByUUID(verdicts.json["device"]["uuid"])
    cupy.cuda.Device().synchronize()
    launches, began, before = 0, time.monotonic(), pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu)
    while time.monotonic() - began < LOOP_S:
        for _ in range(100):
            kernel(tuple(launch["grid"]), tuple(launch["block"]), (c, a, b, cupy.int32(SIDE)))
        cupy.cuda.Device().synchronize()
        launches += 100
    return float(pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu) - before) / launches


def measure(bench: Bench) -> Findings:
    figures = []
    for number in range(1, bench.options.runs + 1):
        flags = ("--objective", "energy", *bench.options.tuning)
        run, verdicts = bench.tune(PLANS / "sgemm.toml", *flags, keep_as=f"energy-{number}")
        winner, contenders = verdicts.winner, [one for one in verdicts.right if "energy_mj" in one["metrics"]]
        fastest = min(contenders, key=median_ms)
        figures.append(energy_mj(winner))
        note = f"{len(contenders)} contenders; {winner['config']}: {figures[-1]:.1f} mJ, {verdicts.best_ms:.4f} ms; "
        note += f"the fastest: {energy_mj(fastest):.1f} mJ, {median_ms(fastest):.4f} ms"
        yield Finding(f"run {number}", run.wall_s, SECONDS, at_most(MOST_SECONDS), note)
    yield Finding("the winners' energies are apart", max(figures) / min(figures) - 1, PERCENT, at_most(MOST_SPREAD))
    truth = independent_mj(verdicts)
    error, note = abs(figures[-1] / truth - 1), f"{truth:.1f} mJ"
    yield Finding(f"the last is off a loop of {LOOP_S} s", error, PERCENT, at_most(MOST_ERROR), note)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=count(), default=5)
    main(measure, parser, tuning=True)
