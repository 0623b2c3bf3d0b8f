#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "formats/results.hpp"
#include "support/first_plan.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

fs::path stored_sweep() { return test::source_dir() / "tests/samples/sweep.v1"; }

TEST(SweepFile, AStoredOneOpensWhole) {
  const Results results = read_results(stored_sweep());
  EXPECT_EQ(results.sweep.selection, Selection{.max_kernels = 1});
  ASSERT_EQ(results.runs.size(), 2U);
  EXPECT_EQ(config_text(results.runs[1].problem), "blocks=2 t=f32");
  EXPECT_EQ(results.sweep.problems[1].chosen, results.runs[1].candidates.at(1).id);
  EXPECT_EQ(config_text(test::first_plan(stored_sweep()).problem), "blocks=1 t=f32");
  const test::TempDir folder;
  write_sweep(folder / "again.json", results.sweep);
  EXPECT_EQ(read_file(folder / "again.json"), read_file(stored_sweep() / "sweep.json"));
}

TEST(Results, ASingleProblemIsASweepOfOne) {
  const fs::path folder = test::source_dir() / "tests/samples/released-run/out";
  const Results results = read_results(folder);
  ASSERT_EQ(results.runs.size(), 1U);
  EXPECT_EQ(results.verdicts_file(0), folder / "verdicts.json");
  EXPECT_EQ(results.sweep.problems.at(0).chosen, results.runs[0].best.value());
  const PlanList plans = read_plan_list(folder);
  ASSERT_EQ(plans.size(), 1U);
  EXPECT_EQ(plans.plan_file_for(results.runs[0].problem), folder / "plan.json");
  EXPECT_EQ(plans.read(0).kernel, results.sweep.kernel);

  const test::TempDir out;
  const RunFiles files = RunFiles::in_folder(out.path(), plans.sweep);
  EXPECT_EQ(files.verdicts(0), out / "verdicts.json");
  EXPECT_EQ(files.search_journal(0), out / "search.journal");
  EXPECT_EQ(files.outputs_folder("saved", 0), "saved");
  files.write_list(results.sweep);
  EXPECT_TRUE(fs::is_empty(out.path()));
}

TEST(Results, SeveralProblemsHaveAListAndAFileEach) {
  const PlanList plans = read_plan_list(stored_sweep());
  ASSERT_EQ(plans.size(), 2U);
  EXPECT_EQ(plans.plan_file(1), stored_sweep() / "plan.blocks=2.json");
  EXPECT_FALSE(plans.plan_file_for({{"blocks", 3}}));
  EXPECT_THAT(test::input_error_of([&] { plans.require_listed(0, plans.read(1)); }),
              testing::HasSubstr("it is not the plan of"));

  const test::TempDir out;
  const RunFiles files = RunFiles::in_folder(out.path(), plans.sweep);
  EXPECT_EQ(files.search_journal(1), out / "sweep/blocks=2.search.journal");
  EXPECT_EQ(files.outputs_folder("saved", 1), "saved/blocks=2");
  const Sweep list = files.blank_results(plans.file).sweep;
  files.write_list(list);
  EXPECT_EQ(files.earlier_list(), list);
  EXPECT_EQ(listed_verdicts(out.path()).at(1).file, files.verdicts(1));
}

TEST(SweepFile, MistakesNameTheirPlace) {
  const auto error = [](const std::string& from, const std::string& to) {
    std::string text = read_file(stored_sweep() / "sweep.json");
    const test::TempDir folder;
    const fs::path file = folder.write("sweep.json", text.replace(text.find(from), from.size(), to));
    return test::input_error_of([&] { return read_results(file); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(error(R"("blocks": 2)", R"("blocks": 1)"), HasSubstr("problems[1]: this problem is listed twice"));
  EXPECT_THAT(error(R"("blocks": 2)", R"("rows": 2)"), HasSubstr("the first problem's constants"));
  EXPECT_THAT(error(R"("max_kernels": 1)", R"("max_kernels": 0)"), HasSubstr("max_kernels: expected 1 or more"));
  EXPECT_THAT(error(R"("max_kernels": 1)", R"("within_percent": -1)"), HasSubstr("within_percent: expected 0 or more"));
  EXPECT_THAT(error("sweep.v1", "sweep.v2"), HasSubstr("is newer than this program"));
}

}  // namespace
}  // namespace ptxtune
