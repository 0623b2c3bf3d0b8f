#include "diff/diff_report.hpp"
#include "report/bounds.hpp"
#include "report/frontier.hpp"
#include "report/text_report.hpp"
#include "runs.hpp"

namespace ptxtune::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Verdict with_counters(const std::map<std::string_view, double>& figures) {
  Verdict verdict = timed(tile(1), 1);
  for (const auto& [name, value] : figures) verdict.metrics.set(std::string(name), value);
  return verdict;
}

TEST(Bound, IsTheBusiestUnit) {
  EXPECT_EQ(report::bound_text(with_counters({{counters::kDram, 80}, {counters::kL2, 70}, {counters::kLimit, 80}})),
            "by DRAM, at 80% of the peak: at most 1.25× is left, unless it moves fewer bytes.");
  EXPECT_EQ(report::bound_text(timed(tile(1), 1)), "");
}

TEST(Bound, IsNotAnL1ThatIsBusyOnFewSms) {
  EXPECT_EQ(report::bound_text(with_counters({{counters::kL1, 90}, {counters::kActive, 10}, {counters::kLimit, 9}})),
            "by latency: at most 11× is left by waiting less, as its busiest unit, L1 and shared memory, is at 9% of "
            "the peak. The SMs have work for only 10% of the time.");
}

TEST(Roofline, NeedsTheOperationsAndTakesItsRoofFromTheArithmeticUnits) {
  Verdicts run = counted_run();
  const report::Roofline roofline = report::roofline_of(run, report::standings_of(run)).value();
  EXPECT_DOUBLE_EQ(roofline.gflop_per_s, 4000);
  ASSERT_EQ(roofline.points.size(), 2U);
  EXPECT_DOUBLE_EQ(roofline.points[0].flops_per_byte, 200);
  EXPECT_DOUBLE_EQ(roofline.points[1].gflop_per_s, 500);
  run.work.flops.reset();
  EXPECT_FALSE(report::roofline_of(run, report::standings_of(run)));
}

TEST(Counters, HaveATableOfTheirOwn) {
  EXPECT_THAT(report::text_report(results_of(counted_run())),
              AllOf(ContainsRegex("Hardware counters\n[^\n]*DRAM traffic[^\n]*\n([^\n]*\n)? *start +2.000 GB"),
                    Not(ContainsRegex("vs first[^\n]*DRAM"))));
}

TEST(Frontier, HoldsThoseThatNoneBeatsBeyondTheNoise) {
  // The second is as quick as the first and takes more. The fourth takes as little as the third, and is slower.
  const Verdicts run = energy_run({{1, 500}, {1.002, 540}, {1.1, 450}, {1.2, 449}, {1.3, 400}, {1.4, 480}});
  const report::Standings standings = report::standings_of(run);
  std::vector<std::size_t> places;
  for (const report::Entry* entry : report::frontier_of(standings)) places.push_back(entry->order);
  EXPECT_THAT(places, testing::ElementsAre(1, 3, 5));
  EXPECT_THAT(report::text_report(results_of(run)),
              AllOf(HasSubstr("-20.0% energy for +30.0% time"), HasSubstr("Unbeaten in both time and energy")));
}

TEST(EnergyDiff, JudgesContendersAndBlamesTheMachineForNoFigure) {
  const auto diff = [](const Verdicts& before, const Verdicts& after) {
    return report::diff_report(report::diff_verdicts({"old", before}, {"new", after}), 0);
  };
  const Verdicts before = energy_run({{1, 500}, {5, 0}});
  EXPECT_THAT(report::as_text(diff(before, before).document, false), HasSubstr("1 candidate: 1 same"));
  EXPECT_THAT(diff(before, energy_run({{1, 600}, {5, 0}})).conclusion,
              HasSubstr("Regression: best energy +20.0%, 1 candidate worse"));
  EXPECT_THAT(diff(before, energy_run({{1, 0}, {5, 0}})).conclusion,
              HasSubstr("Cannot judge, so measure again: the new run has no figure of energy"));
}

}  // namespace
}  // namespace ptxtune::test
