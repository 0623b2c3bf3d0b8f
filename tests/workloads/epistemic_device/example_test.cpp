#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "pipeline.hpp"

namespace ptxtune::epistemic {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(EpistemicDevice, WorkedExampleWithItsTraces) {
  const Json verdicts = tune_all_ok(spec("FUSE = ['all', 'none']"), write_problem(example_json()));
  EXPECT_THAT(saved("rejection_reasons"), ElementsAre(5, 5, 5, 0, 5, 5, 5, 5));
  EXPECT_THAT(saved("accepted"), ElementsAre(3));
  EXPECT_THAT(saved("out.x"), testing::UnorderedElementsAre(1, 3));
  ASSERT_EQ(verdicts.size(), 2);
  for (const Json& verdict : verdicts) {
    Json records = {verdict["trace"]["candidate_validation"], verdict["trace"]["model_membership"]};
    for (Json& record : records) {
      EXPECT_EQ(record["kernel_timing"]["cuda_event_pairs"], record["kernel_launches"]);
      EXPECT_GT(record["kernel_timing"]["timing_sync_ops"], 0);
      EXPECT_GT(record["kernel_timing"]["kernel_elapsed_nanos"], 0);
      record.erase("kernel_timing");
    }
    EXPECT_THAT(records[0], ElementsAre(3, 8, 24, 8, 8, 1, 0));
    EXPECT_THAT(records[1], ElementsAre(3, 8, 1, 2, 48, 3, 3, 3, 8, "StableModelTupleBuffer", 4, 0));
  }
}

TEST_F(EpistemicDevice, ThePlaceholderIsNoAnswer) {
  Json problem = example_json();
  problem["placeholder"] = true;
  const Captured run =
      test::run_ptxtune({"tune", spec("FUSE = ['all']"), "--input", write_problem(problem), "-o", dir / "out"});
  EXPECT_EQ(run.status.code, 1) << run.err;
  const Json verdict = read_json(dir.path() / "out/verdicts.json")["candidates"][0];
  EXPECT_EQ(verdict["status"], "wrong_result");
  EXPECT_THAT(verdict["detail"].dump(), HasSubstr("placeholder"));
  EXPECT_EQ(verdict["trace"]["model_membership"]["membership_source"], "ReducedOutputRowCountOnly");
}

TEST_F(EpistemicDevice, AHostWriteBetweenStagesIsNotOk) {
  const Captured planned =
      test::run_ptxtune({"plan", spec("FUSE = ['all']"), "--input", write_problem(example_json()), "-o", dir / "out"});
  ASSERT_EQ(planned.status.code, 0) << planned.err;
  Plan plan = read_plan(dir.path() / "out/plan.json");
  plan.candidates[0].launches[1].fills.push_back({"rejection_reasons", 0});
  const Captured run = test::run_runner({dir.write("out/plan.json", format_plan(plan)), "-o", dir / "verdicts.json"});
  EXPECT_EQ(run.status.code, 1) << run.err;
  EXPECT_THAT(read_json(dir.path() / "verdicts.json")["candidates"][0]["detail"].dump(), HasSubstr("the host wrote"));
}

TEST_F(EpistemicDevice, TheConditionsNoticeWorkThatTheDeviceLeftOut) {
  const Captured planned =
      test::run_ptxtune({"plan", spec("FUSE = ['none']\nBLOCK = [32]", "literals = 7\nrows = 64"), "-o", dir / "out"});
  ASSERT_EQ(planned.status.code, 0) << planned.err;
  const Plan whole = read_plan(dir.path() / "out/plan.json");
  const auto failure_with_a_block_less = [&](const std::string& label, std::size_t axis) {
    Plan plan = whole;
    --std::ranges::find(plan.candidates[0].launches, label, &Launch::label)->grid[axis];
    test::run_runner({dir.write("out/plan.json", format_plan(plan)), "-o", dir / "verdicts.json", "--fresh"});
    return read_verdicts(dir.path() / "verdicts.json").candidates.at(0).detail;
  };
  EXPECT_THAT(failure_with_a_block_less("validate_candidates", 0), HasSubstr("require_matches_candidate_generation"));
  EXPECT_THAT(failure_with_a_block_less("sources", 1), HasSubstr("require_planned_tuple_key_column_reads"));
}

TEST_F(EpistemicDevice, PrintsWorldViewsFromSavedOutputs) {
  if (!has_clingo()) GTEST_SKIP() << "python3 has no clingo";
  const std::string program = dir.write("program.lp", "p :- not &k{q}. q :- not &k{p}. :- p, q.");
  ASSERT_EQ(run_world_views({"encode", program, "-o", dir / "problem"}).status.code, 0);
  tune_all_ok(spec("FUSE = ['all']"), dir / "problem");
  EXPECT_THAT(saved("rejection_reasons"), ElementsAre(4, 0, 0, 5));
  EXPECT_EQ(run_world_views({"show", dir / "problem", dir / "saved"}).out,
            "World view: &k{p}\nWorld view: &k{q}\nWorld views: 2\n");
}

}  // namespace
}  // namespace ptxtune::epistemic
