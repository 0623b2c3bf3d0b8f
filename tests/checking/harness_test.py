"""Tests the judgement of scripts/bench/harness, on made-up benchmarks."""

import argparse
import contextlib
import io
import math
import sys
import unittest
from collections.abc import Callable
from unittest import mock

from harness import Bench, Finding, Findings, Slack, at_least, at_most, below, in_turns, main


def run(measure: Callable[[Bench], Findings], *flags: str) -> tuple[object, str]:
    """The exit code, and all that was printed."""
    printed = io.StringIO()
    with (
        mock.patch("sys.argv", ["bench", *flags]),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        try:
            main(measure, argparse.ArgumentParser())
        except SystemExit as end:
            return end.code, printed.getvalue()


class Harness(unittest.TestCase):
    def test_a_missed_target_shows_and_the_rest_still_runs(self) -> None:
        code, table = run(lambda _: iter([Finding("a", 2, target=below(2)), Finding("b", 2, target=at_most(2))]))
        self.assertEqual(code, 1)
        self.assertIn("| a | 2 | below 2 | NO |  |\n| b | 2 | at most 2 | yes |  |", table)

    def test_what_was_not_measured_misses_only_a_target(self) -> None:
        for target, code in ((at_most(1), 1), (at_least(1), 1), (None, 0)):
            self.assertEqual(run(lambda _, target=target: iter([Finding("a", math.nan, target=target)]))[0], code)

    def test_a_failed_command_stops_it_and_is_quoted(self) -> None:
        def measure(bench: Bench) -> Findings:
            yield Finding("a", bench.command(sys.executable, "-c", "raise SystemExit('no' + ' luck')").wall_s)

        code, printed = run(measure)
        self.assertEqual(code, 2)
        self.assertIn("exited with 1:\nno luck", printed)

    def test_caches_are_cold_unless_asked(self) -> None:
        def measure(bench: Bench) -> Findings:
            count = 'mkdir -p "$XDG_CACHE_HOME" && cd "$XDG_CACHE_HOME" && echo >>runs && wc -l <runs'
            for variables in (None, None, bench.warm, bench.warm):
                runs.append(int(bench.command("sh", "-c", count, variables=variables).output))
                yield None

        runs: list[int] = []
        run(measure)
        self.assertEqual(runs, [1, 1, 1, 2])

    def test_two_builds_take_turns_and_this_one_is_judged(self) -> None:
        def measure(bench: Bench) -> Findings:
            yield from in_turns(lambda _: order.append(bench.build.name), range(3))
            yield Finding("a", int(bench.build.name), "{:.0f}", Slack(share=0.1))

        order: list[str] = []
        code, table = run(measure, "--build", "120", "--beside", "100")
        self.assertEqual(order, ["100", "120", "120", "100", "100", "120"])
        self.assertEqual(code, 1)
        self.assertIn("| a | 120 | 100 | +20.0% | at most 110 | NO |", table)
        self.assertEqual(run(measure, "--build", "100", "--beside", "120")[0], 0)


if __name__ == "__main__":
    unittest.main()
