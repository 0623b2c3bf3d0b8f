"""What the benchmarks of the IFDS and epistemic workloads say of a tune."""

from harness import MILLISECONDS, NONE, Finding, Findings, Verdicts


def findings_of(name: str, verdicts: Verdicts) -> Findings:
    winner, excluded = verdicts.winner, len(verdicts.json["excluded"])
    steps = ", ".join(f"{step} {nanos / 1e3:.1f}" for step, nanos in winner["trace"].get("step_nanos", {}).items())
    note = f"{winner['config']}; steps in the checking run, us: {steps}"
    yield Finding(name, verdicts.best_ms, MILLISECONDS, note=note)
    yield Finding(f"{name}, rate", verdicts.json["work"]["bytes"] / verdicts.best_ms / 1e6, "{:,.0f} GB/s")
    tried = f"of {len(verdicts.candidates) + excluded}"
    yield Finding(f"{name}, configurations not ok", len(verdicts.failed) + excluded, target=NONE, note=tried)
