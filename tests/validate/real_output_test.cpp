#include "base/files.hpp"
#include "common/formats/samples.hpp"
#include "formats/serialize.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"

namespace ptxtune {
namespace {

/// What the programs wrote into `folder` must pass both the schemas and `validate`.
void expect_valid_output(const fs::path& folder) {
  EXPECT_EQ(test::plan_violations(read_file(folder / "plan.json")), "");
  EXPECT_EQ(test::verdicts_violations(read_file(folder / "verdicts.json")), "");
  for (const char* file : {"plan.json", "verdicts.json"}) {
    const Captured run = test::run_ptxtune({"validate", (folder / file).string()});
    EXPECT_EQ(run.status.code, 0) << run.err;
  }
}

TEST(RealOutput, TheSampleSpecOpensWholeAndItsFilesFollowTheSchemas) {
  const test::TempDir folder;
  const Captured planned =
      test::run_ptxtune({"plan", (test::source_dir() / "tests/samples/spec.v1.toml").string(), "-o", folder.path()});
  ASSERT_EQ(planned.status.code, 0) << planned.err;
  const Captured run = test::run_runner({folder / "plan.json", "-o", folder / "verdicts.json"});
  ASSERT_EQ(run.status.code, 0) << run.err;
  expect_valid_output(folder.path());

  const Plan plan = read_plan(folder.path());
  EXPECT_EQ(plan.measure, (MeasureSettings{1, 7, Stopping::kFixed, CacheMode::kWarm, 20, 1}));
  EXPECT_EQ(std::get<ValuesCheck>(plan.checks.at(0)).tolerance, (Tolerance{0.001, 0}));
  std::map<std::string, Status> statuses;
  for (const Verdict& verdict : read_verdicts(folder.path()).candidates)
    statuses[config_text(verdict.dims)] = verdict.status;
  EXPECT_EQ(statuses, (std::map<std::string, Status>{
                          {"BLOCK=4", Status::kWrongResult}, {"BLOCK=32", Status::kOk}, {"BLOCK=64", Status::kOk}}));
}

TEST(RealOutput, ATunedWorkloadFollowsTheSchemas) {
  const test::TempDir folder;
  const Captured run = test::run_ptxtune(
      {"tune", (test::source_dir() / "plans/ifds.toml").string(), "--evals", "1", "-o", folder.path()});
  ASSERT_EQ(run.status.code, 0) << run.err;
  expect_valid_output(folder.path());
}

TEST(RealOutput, APlanWrittenByHandRuns) {
  const test::TempDir folder;
  const Captured run =
      test::run_runner({(test::sample_plan_dir() / "by-hand.json").string(), "-o", folder / "verdicts.json"});
  ASSERT_EQ(run.status.code, 0) << run.err;
  EXPECT_EQ(test::verdicts_violations(read_file(folder / "verdicts.json")), "");
  EXPECT_TRUE(read_verdicts(folder.path()).candidates.at(0).checked);
}

}  // namespace
}  // namespace ptxtune
