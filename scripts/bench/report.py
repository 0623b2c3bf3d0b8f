#!/usr/bin/env python3
"""Times `ptxtune report` on a made-up Kernel Tuner cache, and the HTML page's drawing, sorting and filtering.

Needs chromium, and no GPU.
"""

import argparse
import json
import random
import re
import statistics
from pathlib import Path

from harness import SECONDS, Bench, BenchmarkError, Finding, Findings, count, in_turns, main

DIMENSIONS = "ABCDE"

# Each action ends with a layout, so that its cost is counted.
TIMER = """<script>
const times = { "load and draw": (document.body.offsetHeight, performance.now()) };
function timed(name, action) {
  const start = performance.now();
  action();
  times[name] = (document.body.offsetHeight, performance.now() - start);
}
const box = document.getElementById("filter");
timed("sort", () => document.querySelectorAll("#candidates th button")[2].click());
timed("filter", () => ((box.value = "A>=1 ok"), box.dispatchEvent(new Event("input"))));
timed("heat map", () => document.getElementById("heat-rows").dispatchEvent(new Event("change")));
document.documentElement.textContent = "TIMES" + JSON.stringify(times);
</script>"""


def made_up_cache(candidates: int) -> str:
    generator = random.Random(1)
    entries = {}
    for index in range(candidates):
        values = [index // 10 ** (len(DIMENSIONS) - 1), *map(int, f"{index:05}"[1 - len(DIMENSIONS) :])]
        ms = (1 + sum(values) / 10) * generator.uniform(1, 2)
        times = [ms * generator.uniform(1, 1.01) for _ in range(7)]
        entries[",".join(map(str, values))] = {**dict(zip(DIMENSIONS, values, strict=True)), "time": ms, "times": times}
    return json.dumps({"kernel_name": "made_up", "tune_params_keys": list(DIMENSIONS), "cache": entries})


def page_times(bench: Bench, page: Path) -> dict[str, float]:
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={page.parent / 'profile'}", "--window-size=1280,900", "--dump-dom"]
    dump = bench.command("chromium", *flags, page.as_uri(), variables=bench.warm).output
    found = re.search(r"TIMES(\{.*\})", dump)
    if found is None:
        raise BenchmarkError("the page's script did not finish")
    return {name: float(ms) for name, ms in json.loads(found[1]).items()}


def measure(bench: Bench) -> Findings:
    cache, page = bench.scratch / "cache.json", bench.scratch / "page.html"
    cache.write_text(made_up_cache(bench.options.candidates))
    run = bench.ptxtune("report", cache, "-o", page)
    yield Finding("CPU time of the report", run.cpu_s, SECONDS, note=f"a page of {page.stat().st_size / 1e6:.1f} MB")
    page.write_text(page.read_text(encoding="utf-8") + TIMER, encoding="utf-8")
    loads = yield from in_turns(lambda _: page_times(bench, page), range(bench.options.loads))
    for name in loads[0] if loads else ():
        yield Finding(name, statistics.median(load[name] for load in loads), "{:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=count(), default=10_000)
    parser.add_argument("--loads", type=count(0), default=3, help="times to open the page; 0 needs no browser")
    main(measure, parser)
