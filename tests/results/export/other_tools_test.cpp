#include "base/files.hpp"
#include "export/job.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "interchange/results.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"

namespace ptxtune::test {
namespace {

/// A candidate of every fate; the fastest is unsafe.
Verdicts mixed_run() {
  Verdicts run{.kernel = "scale",
               .entry = "scale_f32",
               .arch = "sm_90a",
               .problem = {{"n", 8}},
               .device = {.name = "H100", .compute_capability = "9.0", .driver = "580.159"},
               .replayed = true,
               .complete = true};
  const auto add = [&](Status status, std::vector<double> times_ms) -> Verdict& {
    const Config dims = {{"TILE", std::ssize(run.candidates)}, {"TYPE", "unsigned int"}, {"PAD", true}};
    Verdict verdict{.id = config_id("scale", dims), .dims = dims, .status = status, .checked = true};
    if (!times_ms.empty()) verdict.summary = stats::summarize(times_ms);
    verdict.times_ms = std::move(times_ms);
    verdict.stop_reason = StopReason::kFixed;
    verdict.repeats = 3;
    verdict.gpu_seconds = 0.25;
    return run.candidates.emplace_back(std::move(verdict));
  };
  add(Status::kOk, {1, 2, 9});
  add(Status::kOk, {50}).stop_reason = StopReason::kDropped;
  add(Status::kWrongResult, {}).detail = "3 mismatches";
  add(Status::kTimeout, {});
  add(Status::kFault, {});
  add(Status::kNotRun, {});
  add(Status::kOk, {0.1}).unsafe_candidate = true;
  Config broken = run.candidates[0].dims;
  broken["PAD"] = false;
  run.excluded = {{config_id("scale", broken), broken, Exclusion::kCompileError, "error"}};
  rank(run);
  return run;
}

std::vector<std::string> each(const Json& list, const char* field) {
  std::vector<std::string> values;
  for (const Json& item : list) values.push_back(item.at(field));
  return values;
}

TEST(T4Export, GivesEachFateItsInvalidityAndOnlyGoodRowsATime) {
  const Json results = exporter::as_t4(mixed_run())["results"];
  EXPECT_THAT(each(results, "invalidity"),
              testing::ElementsAre("correct", "correct", "correctness", "timeout", "runtime", "compile"));
  EXPECT_EQ(results[0]["measurements"], Json::parse(R"([{"name": "time", "value": 2.0, "unit": "ms"}])"));
  EXPECT_EQ(results[2]["correctness"], 0);
  EXPECT_FALSE(results[2].contains("measurements"));
}

TEST(T4Export, ValidatesAgainstThePublishedSchema) {
  const fs::path schema = shared_data_dir() / "schemas/t4-results.json";
  if (!fs::exists(schema)) GTEST_SKIP() << schema << " is absent";
  Json t4 = exporter::as_t4(mixed_run());
  EXPECT_EQ(schema_violations(schema, t4.dump()), "");
  t4["results"][0].erase("times");
  EXPECT_NE(schema_violations(schema, t4.dump()), "");
}

TEST(T4Export, ReadsBackWithItsWinnerAndItsDoubts) {
  const Verdicts run = mixed_run();
  const Verdicts back = interchange::parse_results(format_json(exporter::as_t4(run)), "t4.json");
  EXPECT_EQ(back.best, run.best);
  EXPECT_EQ(back.problem, run.problem);
  EXPECT_TRUE(back.replayed);
  EXPECT_TRUE(back.candidates[0].checked);
  EXPECT_EQ(back.candidates[0].summary, run.candidates[0].summary);
  EXPECT_EQ(back.candidates[1].stop_reason, StopReason::kDropped);
  EXPECT_EQ(back.candidates[2].detail, "3 mismatches");
}

TEST(T4Export, ReadsBackAsThePartOfASpaceThatItWas) {
  Verdicts run = mixed_run();
  run.shard = Shard{1, 3};
  run.search = SearchInfo{"random", 20, 7};
  run.budget_exhausted = true;
  run.candidates[0].batch = 32;
  const Verdicts back = interchange::parse_results(format_json(exporter::as_t4(run)), "t4.json");
  EXPECT_TRUE(back.shard == run.shard && back.search == run.search && back.budget_exhausted);
  EXPECT_EQ(back.candidates[0].batch, 32);
}

TEST(T4Export, ReplacesOnlyAnotherT4File) {
  const TempDir folder;
  write_verdicts(folder / "run.json", mixed_run());
  const auto exit_code = [&](const char* command, const char* format) {
    return run_ptxtune({command, folder / "run.json", "--format", format, "-o", folder / "t4.json"}).status.code;
  };
  EXPECT_EQ(exit_code("export", "t4"), 0);
  EXPECT_EQ(exit_code("report", "csv"), 2);
  EXPECT_EQ(exit_code("export", "results.v1"), 2);
  EXPECT_EQ(exit_code("export", "t4"), 0);
}

TEST(LaunchboundExport, HasItsFieldsAndReadsBack) {
  const Verdicts run = mixed_run();
  const Json results = exporter::as_launchbound_results(run);
  EXPECT_EQ(results["schema"], "results.v1");
  EXPECT_EQ(results["entry"], "scale_f32");
  EXPECT_EQ(results["plan_cc"], "9.0");
  EXPECT_EQ(results["driver_version"], "580.159");
  EXPECT_EQ(results["total_gpu_seconds"], 1.75);
  EXPECT_EQ(results["strategy"], "exhaustive");
  EXPECT_THAT(each(results["candidates"], "status"), testing::ElementsAre("ok", "ok", "error", "timeout", "error"));
  EXPECT_EQ(results["candidates"][0]["summary"]["median_ms"], 2);
  EXPECT_EQ(results["candidates"][2]["error"], "wrong_result: 3 mismatches");

  const Verdicts back = interchange::parse_results(format_json(results), "results.json");
  EXPECT_EQ(back.best, run.best);
  EXPECT_EQ(back.candidates[0].dims, run.candidates[0].dims);
  EXPECT_EQ(back.candidates[1].stop_reason, StopReason::kScreened);
  EXPECT_TRUE(back.replayed);
}

}  // namespace
}  // namespace ptxtune::test
