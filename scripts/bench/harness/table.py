"""Prints findings as a Markdown table, a row as soon as it is known."""

import math

from harness.findings import Finding, Slack


def print_cells(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", r"\|").replace("\n", " ") for cell in cells), "|", flush=True)


def text_of(finding: Finding) -> str:
    return "not measured" if math.isnan(finding.value) else finding.form.format(finding.value)


def change_of(ours: float, theirs: float) -> str:
    return f"{ours / theirs - 1:+.1%}" if theirs > 0 and math.isfinite(ours + theirs) else ""


class Table:
    def __init__(self, beside: bool) -> None:
        self.values = ["This build", "The other", "Change"] if beside else ["Measured"]
        self.missed = 0
        print_cells("What", *self.values, "Target", "Met", "Notes")
        print(f"|---|{'--:|' * len(self.values)}---|---|---|", flush=True)

    def add(self, ours: Finding, theirs: Finding | None = None) -> None:
        values, note, target = [text_of(ours)], ours.note, ours.target
        if theirs:
            values += [text_of(theirs), change_of(ours.value, theirs.value)]
            note += f" (the other: {theirs.note})" if theirs.note not in ("", ours.note) else ""
        if isinstance(target, Slack):
            target = target.over(theirs.value) if theirs else None
        judgement = ["", ""]
        if target:
            met = target.holds(ours.value, target.limit)
            self.missed += not met
            judgement = [f"{target.words} {ours.form.format(target.limit)}", "yes" if met else "NO"]
        print_cells(ours.what, *values, *judgement, note)

    def add_stop(self) -> None:
        print_cells("the rest did not run", *[""] * len(self.values), "", "NO", "")
