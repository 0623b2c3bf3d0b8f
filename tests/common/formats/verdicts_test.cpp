#include <cmath>
#include <stdexcept>

#include "base/files.hpp"
#include "formats/run_options.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "samples.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

using testing::ElementsAre;

TEST(VerdictsSample, OpensWholeAndIsWrittenBackWithItsTimesAsMetrics) {
  const std::string text = read_file(test::sample_verdicts_file());
  const Verdicts verdicts = read_verdicts(test::sample_verdicts_file());
  Json written = parse_json(format_verdicts(verdicts), "written");
  EXPECT_TRUE(parse_verdicts(written.dump(), "json") == verdicts);
  EXPECT_EQ(test::verdicts_violations(written.dump()), "");
  EXPECT_EQ(written["objective"], "time_ms");
  EXPECT_EQ(written["candidates"][0]["metrics"], (Json{{"time_ms", 1.25}}));
  written.erase("objective");
  for (Json& candidate : written["candidates"]) candidate.erase("metrics");
  EXPECT_EQ(format_json(written), text);
  EXPECT_EQ(test::verdicts_violations(text), "");
  EXPECT_NO_THROW(check_verdicts(verdicts, "sample"));
  EXPECT_EQ(verdicts.device.memory_clock_mhz, 2000);
  EXPECT_EQ(verdicts.candidates.at(0).summary, (stats::Summary{3, 0, 1.25, 1, 1.5, 1, 1.5, 1.25}));
}

TEST(VerdictsJson, UnknownFieldsAreIgnoredAndANewerVersionIsNamed) {
  Json json = read_json(test::sample_verdicts_file());
  for (const char* place :
       {"", "/device", "/settings", "/work", "/excluded/0", "/candidates/0", "/candidates/0/summary"}) {
    json[Json::json_pointer(place)]["from_the_future"] = 1;
  }
  EXPECT_TRUE(parse_verdicts(json.dump(), "v.json") == read_verdicts(test::sample_verdicts_file()));
  EXPECT_EQ(test::verdicts_violations(json.dump()), "");
  json["schema"] = "ptxtune.verdicts.v2";
  json["candidates"][0] = "of another shape";
  EXPECT_THAT(input_error_of([&] { parse_verdicts(json.dump(), "v.json"); }),
              HasSubstr("'ptxtune.verdicts.v2' is newer"));
}

TEST(VerdictsJson, TheContractsFieldsAreThereEvenWhenEmpty) {
  const std::string text = format_verdicts({.candidates = {{.id = "a"}}});
  EXPECT_EQ(test::verdicts_violations(text), "");
  EXPECT_THAT(text, testing::AllOf(HasSubstr(R"("best": null)"), HasSubstr(R"("summary": null)")));
}

TEST(VerdictsJson, WhatIsNotFiniteStaysValidJsonAndCannotWin) {
  Verdicts verdicts = read_verdicts(test::sample_verdicts_file());
  verdicts.candidates[0].times_ms[0] = HUGE_VAL;
  verdicts.candidates[0].summary = stats::Summary{.n = 1, .median_ms = std::nan("")};
  verdicts.candidates[0].detail = "\xFF";
  EXPECT_FALSE(can_win(parse_verdicts(format_verdicts(verdicts), "v.json").candidates[0]));
}

TEST(VerdictsJson, AWrongAnswerWithATimeBreaksSchemaAndCheck) {
  Verdicts verdicts = read_verdicts(test::sample_verdicts_file());
  verdicts.candidates[1].status = Status::kWrongResult;
  EXPECT_NE(test::verdicts_violations(format_verdicts(verdicts)), "");
  EXPECT_THAT(input_error_of([&] { check_verdicts(verdicts, "v.json"); }),
              HasSubstr("candidates[1]: a wrong result has a time"));
}

TEST(Rank, PicksTheLowestSafeMedianAndOrdersItsTies) {
  const auto timed = [](const char* id, double median, double spread = 0) {
    return Verdict{
        .id = id, .status = Status::kOk, .summary = stats::Summary{9, 0, median, median - spread, median + spread}};
  };
  Verdicts verdicts{.candidates = {timed("wide", 1.5, 0.6), timed("slow", 2), timed("a", 1), timed("b", 1),
                                   timed("unsafe", 0.5), timed("fault", 0.1)}};
  verdicts.candidates[4].unsafe_candidate = true;
  verdicts.candidates[5].status = Status::kFault;
  rank(verdicts);
  EXPECT_EQ(verdicts.best, "a");
  EXPECT_THAT(verdicts.ties, ElementsAre("b", "wide"));
  rank(verdicts, "b");
  EXPECT_EQ(verdicts.best, "b");
  EXPECT_THAT(verdicts.ties, ElementsAre("a", "wide"));
  rank(verdicts, "unsafe");
  EXPECT_EQ(verdicts.best, "a");
  verdicts.candidates.clear();
  rank(verdicts);
  EXPECT_FALSE(verdicts.best);
  EXPECT_THAT(verdicts.ties, ElementsAre());
}

TEST(Metrics, AreCarriedByNameAndTheTimeIsAlwaysTheSummarys) {
  Verdicts verdicts = read_verdicts(test::sample_verdicts_file());
  Metrics& metrics = verdicts.candidates[0].metrics;
  metrics.set("noise_db", {40, 39, 42});
  metrics.set("heat_k", 300);
  metrics.set("broken_k", std::nan(""));
  EXPECT_THROW(metrics.set("time_ms", 9), std::invalid_argument);
  verdicts.objective = "noise_db";
  Json json = parse_json(format_verdicts(verdicts), "v.json");
  EXPECT_EQ(test::verdicts_violations(json.dump()), "");
  EXPECT_EQ(json["candidates"][0]["metrics"], (Json{{"time_ms", 1.25}, {"heat_k", 300}, {"noise_db", 40}}));
  json["candidates"][0]["metrics"]["time_ms"] = 9;
  EXPECT_TRUE(parse_verdicts(json.dump(), "v.json") == verdicts);

  json["candidates"][0]["intervals"]["noise_db"] = {41, 42};
  EXPECT_THAT(input_error_of([&] { parse_verdicts(json.dump(), "v.json"); }),
              HasSubstr("candidates[0].intervals.noise_db: expected [low, high] around 40"));
  verdicts.candidates[0].summary.reset();
  EXPECT_FALSE(metric_of(verdicts.candidates[0], "heat_k"));
}

TEST(StoredFailure, IsTheKernelsOnlyWhereItSaysSo) {
  EXPECT_TRUE(may_be_the_machines({.status = Status::kFault}));
  EXPECT_TRUE(may_be_the_machines({.status = Status::kFault, .cause = Cause::kMachine}));
  EXPECT_FALSE(may_be_the_machines({.status = Status::kFault, .cause = Cause::kKernel}));
  EXPECT_FALSE(may_be_the_machines({.status = Status::kOk}));
  EXPECT_FALSE(blames_machine({.status = Status::kFault, .detail = "CUDA_ERROR_OUT_OF_MEMORY"}));
}

TEST(RunOptions, AreSpelledAsFlagsAndOverrideThePlan) {
  EXPECT_THAT(runner_arguments({}), ElementsAre());
  const RunOptions options{
      .timeout_s = 0.25, .cache = CacheMode::kCold, .device = 2, .shard = Shard{1, 4}, .fresh = true};
  EXPECT_THAT(runner_arguments(options),
              ElementsAre("--timeout", "0.25", "--cache", "cold", "--device", "2", "--shard", "1/4", "--fresh"));
  EXPECT_EQ(effective_settings({.stopping = Stopping::kFixed}, options),
            (MeasureSettings{.stopping = Stopping::kFixed, .cache = CacheMode::kCold, .timeout_s = 0.25}));
}

}  // namespace
}  // namespace ptxtune
