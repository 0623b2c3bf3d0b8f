#include "diff/diff_report.hpp"
#include "formats/kernel_table.hpp"
#include "report/csv_report.hpp"
#include "report/figures.hpp"
#include "report/html_report.hpp"
#include "report/junit_report.hpp"
#include "report/text_report.hpp"
#include "runs.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

report::DiffReport report_on_diff(const Verdicts& before, const Verdicts& after) {
  return report::diff_report(report::diff_verdicts({"old", before}, {"new", after}), 0);
}

/// The runs as the problems n=1, n=2 and so on.
Results sweep_of(std::vector<Verdicts> runs) {
  Results results{.sweep = {.kernel = "scale"}, .runs = std::move(runs)};
  for (Verdicts& run : results.runs) {
    run.problem = {{"m", 8}, {"n", std::ssize(results.sweep.problems) + 1}};
    results.sweep.problems.push_back({.problem = run.problem});
  }
  choose_kernels(results, {});
  return results;
}

TEST(NewMetric, IsSpeltWithItsUnit) {
  EXPECT_EQ(report::figure_text({"energy_mj", "energy", "mJ"}, 12.5), "12.50 mJ");
  EXPECT_EQ(report::figure_text({"dram_percent", "DRAM", "%"}, 80), "80.00%");
  EXPECT_EQ(report::figure_text({"setup_ms", "set-up", "ms"}, 0.25), "250.0 µs");
  EXPECT_EQ(report::figure_text(describe_metric("leak_w"), -0.00125), "-0.001250");
}

TEST(NewMetric, ReachesEveryFormat) {
  const Results results = results_of(noisy_run({50, 40, 30, 20}));
  EXPECT_THAT(
      report::text_report(results),
      AllOf(ContainsRegex("Winner +TILE=1\nTime +1.000 ms [^\n]*\nnoise_db +50.00 .95% interval 49.90 to 50.10"),
            ContainsRegex("vs first +noise_db"), ContainsRegex("100% +40.00"), Not(HasSubstr("Objective"))));
  EXPECT_THAT(report::markdown_report(results, 0), HasSubstr("40.00"));
  EXPECT_THAT(report::csv_report(results), AllOf(HasSubstr(",time_ms,noise_db,chosen\n"), HasSubstr(",2,40,false\n")));
  EXPECT_THAT(report::junit_report(results),
              AllOf(HasSubstr(R"(name="best_noise_db" value="50")"), HasSubstr("time 2.000 ms, noise_db 40.00")));
  EXPECT_THAT(report::html_report(results), AllOf(HasSubstr("noise_db</dt>"), HasSubstr(R"("others":[40.0])")));
}

TEST(NewMetric, IsShownButNotJudgedByDiff) {
  const report::DiffReport diff = report_on_diff(noisy_run({50, 40}), noisy_run({75, 40}));
  EXPECT_EQ(diff.code, ExitCode::kDone);
  EXPECT_THAT(report::as_text(diff.document, false), ContainsRegex("Best noise_db +50.00 → 75.00"));
  EXPECT_EQ(diff.json["best"]["new"]["metrics"]["noise_db"], 75);
}

TEST(NewObjective, RanksAndLeavesOutWhatLacksIt) {
  Verdicts run = noisy_run({50, 20.1, 30, 20, 1}, "noise_db");
  run.candidates[4].metrics = {};
  rank(run);
  EXPECT_EQ(run.best, run.candidates[3].id);
  EXPECT_THAT(run.ties, ElementsAre(run.candidates[1].id));
  EXPECT_EQ(first_of_fastest({&run.candidates[0], &run.candidates[1], &run.candidates[3]}, {}, run.objective),
            &run.candidates[1]);
  EXPECT_EQ(losses_of(run).size(), 4U);
  EXPECT_DOUBLE_EQ(losses_of(run).at(run.candidates[0].id), 1.5);
  EXPECT_THAT(
      report::text_report(results_of(run)),
      AllOf(ContainsRegex("Winner +TILE=4\nnoise_db +20.00 [^\n]*\nTime +4.000 ms"),
            ContainsRegex("Objective +the lowest noise_db"), ContainsRegex("noise_db +95% interval +vs first +time"),
            ContainsRegex("4 +1 +50.00 +49.90 to 50.10 +.150% +1.000 ms"), Not(HasSubstr("5.000 ms"))));
  EXPECT_THAT(report::junit_report(results_of(run)), HasSubstr(R"(name="objective" value="noise_db")"));
}

TEST(NewObjective, IsWhatDiffJudges) {
  const Verdicts before = noisy_run({50, 40}, "noise_db");
  EXPECT_THAT(report_on_diff(before, noisy_run({50, 44}, "noise_db")).conclusion,
              HasSubstr("Regression: best noise_db +10.0%"));
  Verdicts slower = before;
  slower.candidates[1].summary = timed(tile(2), 9).summary;
  const report::DiffReport diff = report_on_diff(before, slower);
  EXPECT_EQ(diff.code, ExitCode::kDone);
  EXPECT_THAT(report::as_text(diff.document, false), ContainsRegex("Best time +2.000 ms → 9.000 ms"));
  EXPECT_THAT(input_error_of([&] {
                report_on_diff(before, noisy_run({50, 40}));
              }),
              HasSubstr("the objectives differ (noise_db against time_ms)"));
}

TEST(NewObjective, ChoosesTheTableOfKernels) {
  Results results = sweep_of({noisy_run({10, 11, 30}, "noise_db"), noisy_run({30, 12, 10}, "noise_db")});
  choose_kernels(results, {.max_kernels = 1});
  EXPECT_THAT(report::text_report(results),
              AllOf(ContainsRegex("Worst loss +.20.0% at n=2"), ContainsRegex("kernel +time +noise_db +loss"),
                    ContainsRegex("2 +A +2.000 ms +12.00 +.20.0%")));
}

TEST(ManyProblems, ShareTheTitleRemarksAndFailuresOfOne) {
  Verdicts failing = run_of({timed(tile(1), 1), failed(tile(2), Status::kTimeout, "no end after 10 s")});
  failing.complete = false;
  Results results = sweep_of({run_of_times({2, 1}), failing});
  for (Verdicts& run : results.runs) run.notes = {"no NVML"};
  EXPECT_THAT(report::text_report(results),
              AllOf(testing::StartsWith("scale on H100, m=8, 2 problems\n"),
                    HasSubstr("2 configurations in 4 runs: 3 ok, 1 failed"), HasSubstr("At n=2: Incomplete"),
                    HasSubstr("\nNote: no NVML\n"), ContainsRegex("timeout +TILE=2 at n=2 +no end")));
  EXPECT_THAT(report::csv_report(results), testing::StartsWith("problem.n,id,config,TILE,status,"));
  EXPECT_THAT(report::junit_report(results), HasSubstr(R"(classname="scale n=2")"));
  EXPECT_THAT(report::html_report(results), AllOf(HasSubstr(R"(<td class="chosen")"), HasSubstr("no end after")));
}

}  // namespace
}  // namespace ptxtune::test
