#include <fmt/format.h>

#include "base/files.hpp"
#include "interchange/results.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using interchange::parse_results;
using interchange::read_results;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kCacheHead = R"({
"device_name": "A100", "kernel_name": "scale", "problem_size": [64, 32], "objective": ["time"],
"tune_params_keys": ["tile", "mode"], "tune_params": {"tile": [1, 2, 4, 8, 16]},
"cache": {
)";
const std::string kCache =
    kCacheHead + R"("1,a": {"tile": 1, "mode": "NaN \"}", "time": 2.0, "times": [1.5, 2, 2.5], "GB/s": NaN},
"2,True": {"tile": 2, "mode": true, "time": 0.5, "energy": -Infinity},
"4,0.5": {"tile": 4, "mode": 0.5, "time": "RuntimeFailedConfig"},
"8,[1, 2]": {"tile": 8, "mode": [1, 2], "__error__": "CompilationFailedConfig"},
"16,a": {"tile": 16, "mode": "a", "time": "InvalidConfig"}}
})";

std::string t4_row(int tile, const std::string& invalidity, const std::string& rest = "") {
  return fmt::format(R"({{"configuration": {{"tile": {}}}, "invalidity": "{}", "correctness": 1{}}})", tile, invalidity,
                     rest);
}

std::string t4_time(const std::string& value, const std::string& unit = "") {
  return fmt::format(
      R"(, "measurements": [{{"name": "energy", "value": 9}}, {{"name": "time", "value": {}, "unit": "{}"}}])", value,
      unit);
}

std::string t4_file(const std::vector<std::string>& rows, const std::string& unit = "miliseconds") {
  return fmt::format(R"({{"results": [{}], "metadata": {{"timeunit": "{}"}}, "schema_version": "1.0.0"}})",
                     fmt::join(rows, ",\n"), unit);
}

std::vector<Status> statuses_of(const Verdicts& verdicts) {
  std::vector<Status> statuses;
  statuses.reserve(verdicts.candidates.size());
  for (const Verdict& verdict : verdicts.candidates) statuses.push_back(verdict.status);
  return statuses;
}

std::string refusal_of(const std::string& text) {
  return input_error_of([&] { parse_results(text, "in.json"); });
}

TEST(KernelTunerCache, ReadsOldAndNewFailuresAndPythonsNumbers) {
  const Verdicts run = parse_results(kCache, "cache.json");
  EXPECT_THAT(statuses_of(run), ElementsAre(Status::kOk, Status::kOk, Status::kLaunchError, Status::kCompileError));
  EXPECT_EQ(run.kernel, "scale");
  EXPECT_EQ(run.device.name, "A100");
  EXPECT_EQ(run.problem, (ProblemValues{{"problem_size_0", 64}, {"problem_size_1", 32}}));
  EXPECT_EQ(config_text(run.candidates[0].dims), "mode=NaN \"} tile=1");
  EXPECT_EQ(config_text(run.candidates[3].dims), "mode=[1,2] tile=8");
  EXPECT_THAT(run.candidates[0].times_ms, ElementsAre(1.5, 2, 2.5));
  EXPECT_EQ(run.best, config_id("scale", {{"tile", std::int64_t{2}}, {"mode", true}}));
  EXPECT_TRUE(run.complete);
  EXPECT_FALSE(run.candidates[1].checked);
}

TEST(KernelTunerCache, CutAtAnyByteKeepsTheWholeEntries) {
  const std::vector<Verdict> all = parse_results(kCache, "cache.json").candidates;
  for (std::size_t length = kCacheHead.size() - 1; length < kCache.size(); ++length) {
    const std::string text = kCache.substr(0, length);
    std::ptrdiff_t whole = 0;
    for (const char* end : {"NaN}", "Infinity}", "RuntimeFailedConfig\"}", "CompilationFailedConfig\"}"}) {
      whole += text.find(end) != std::string::npos ? 1 : 0;
    }
    for (const char* ending : {"", "\n"}) {
      const Verdicts run = parse_results(text + ending, "cache.json");
      ASSERT_EQ(run.candidates, std::vector(all.begin(), all.begin() + whole)) << text;
      EXPECT_FALSE(run.complete);
    }
  }
}

TEST(KernelTunerCache, ReadsGzipThatIsWholeOrCutShort) {
  std::string text = kCacheHead;
  for (int tile = 1; tile <= 2000; ++tile)
    text += fmt::format("\"{0}\": {{\"tile\": {0}, \"mode\": 0, \"time\": {0}}},\n", tile);
  const TempDir folder;
  const std::string packed = run_captured({.argv = {"gzip", "-c", folder.write("cache.json", text)}}).out;
  EXPECT_EQ(read_results(folder.write("whole.gz", packed)).candidates.size(), 2000);
  const Verdicts half = read_results(folder.write("half.gz", packed.substr(0, packed.size() / 2)));
  EXPECT_GT(half.candidates.size(), 500);
  EXPECT_THAT(half.notes, ElementsAre(HasSubstr("cut short")));
}

TEST(KernelTunerCache, KeepsTheToolsWinnerOnlyIfItTiesWithTheLowestMedian) {
  const auto best_tile = [](const std::string& second) {
    const Verdicts run = parse_results(kCacheHead + R"("1": {"tile": 1, "mode": 0, "time": 1, "times": [1, 1, 1]},
      "2": {"tile": 2, "mode": 0, "time": 2, "times": )" +
                                           second + "}}}",
                                       "cache.json");
    return to_string(find_verdict(run, *run.best)->dims.at("tile"));
  };
  EXPECT_EQ(best_tile("[0.999, 0.999, 0.999, 0.999, 6]"), "1");
  EXPECT_EQ(best_tile("[0.5, 0.5, 0.5, 0.5, 8]"), "2");
}

TEST(KernelTunerCache, NamesTheEntryThatIsWrong) {
  EXPECT_THAT(refusal_of(kCacheHead + R"("1": {"tile": 1, "time": 1}}})"), HasSubstr("cache[\"1\"]: parameter 'mode'"));
  EXPECT_THAT(refusal_of(kCacheHead + R"("1": {"tile": 1, "mode": 0, "time": -1}}})"), HasSubstr("positive"));
  EXPECT_THAT(refusal_of(kCacheHead + R"("1": {"tile": 1, "mode": 0, "times": [NaN]}}})"), HasSubstr("a sample"));
  EXPECT_THAT(refusal_of(kCacheHead + R"("1": {"tile": 1 "mode": 0}}})"), HasSubstr(":5:"));
  EXPECT_THAT(refusal_of(kCacheHead + "\"1\": 7}}"), HasSubstr("expected an object"));
  EXPECT_THAT(refusal_of(kCacheHead + "\"1\": " + std::string(100'000, '[')), HasSubstr("nested"));
  EXPECT_THAT(refusal_of(R"({"cache": {}})"), HasSubstr("tune_params_keys"));
}

TEST(T4, ReadsEachInvalidityOnceForEachConfiguration) {
  const Verdicts run = parse_results(
      t4_file({t4_row(1, "correct", R"(, "times": {"runtimes": [3, 1, 2]})"), t4_row(1, "correct", t4_time("0.1")),
               t4_row(2, "compile"), t4_row(3, "runtime", t4_time("\"RuntimeFailedConfig\"")), t4_row(4, "timeout"),
               t4_row(5, "correctness", t4_time("0.01")), t4_row(6, "constraints")}),
      "t4.json");
  EXPECT_THAT(statuses_of(run), ElementsAre(Status::kOk, Status::kCompileError, Status::kLaunchError, Status::kTimeout,
                                            Status::kWrongResult));
  EXPECT_EQ(run.candidates[0].summary->median_ms, 2);
  EXPECT_EQ(run.best, run.candidates[0].id);
  EXPECT_FALSE(run.candidates[4].summary);
}

TEST(T4, ConvertsTimeUnits) {
  const Verdicts run =
      parse_results(t4_file({t4_row(1, "correct", R"(, "times": {"runtimes": [500]})"),
                             t4_row(2, "correct", t4_time("250")), t4_row(3, "correct", t4_time("2", "s"))},
                            "Microseconds"),
                    "t4.json");
  EXPECT_DOUBLE_EQ(run.candidates[0].summary->median_ms, 0.5);
  EXPECT_DOUBLE_EQ(run.candidates[1].summary->median_ms, 0.25);
  EXPECT_DOUBLE_EQ(run.candidates[2].summary->median_ms, 2000);
}

TEST(T4, TakesASampleOfZeroButNoSuchMedian) {
  const auto with = [](const std::string& samples) {
    return t4_file({t4_row(1, "correct", R"(, "times": {"runtimes": )" + samples + "}")});
  };
  EXPECT_EQ(parse_results(with("[0.0, 2, 2]"), "t4.json").candidates.at(0).summary->median_ms, 2);
  EXPECT_THAT(refusal_of(with("[0, 0, 0]")), HasSubstr("median is 0"));
}

TEST(T4, CutShortKeepsTheWholeResults) {
  const std::string text = t4_file({t4_row(1, "correct", t4_time("1")), t4_row(2, "correct", t4_time("0.125"))});
  const Verdicts run = parse_results(text.substr(0, text.find("0.125") + 3), "t4.json");
  EXPECT_EQ(run.candidates.size(), 1);
  EXPECT_FALSE(run.complete);
}

TEST(T4, NamesTheResultThatIsWrong) {
  EXPECT_THAT(refusal_of(t4_file({t4_row(1, "compile"), t4_row(2, "fine")})), HasSubstr("results[1]: 'invalidity'"));
  EXPECT_THAT(refusal_of(t4_file({t4_row(1, "correct")})), HasSubstr("neither samples nor a 'time'"));
  EXPECT_THAT(refusal_of(t4_file({"{}"})), HasSubstr("'configuration'"));
  EXPECT_THAT(refusal_of(t4_file({}, "fortnights")), HasSubstr("fortnights"));
  EXPECT_THAT(refusal_of(R"({"results": [], "schema_version": "2.0.0"})"), HasSubstr("2.0.0"));
}

TEST(PublishedRecordings, WorkWithReportAndDiff) {
  const fs::path recordings = shared_data_dir() / "recordings";
  if (!fs::exists(recordings)) GTEST_SKIP() << recordings << " is absent";
  const Captured t4 = run_ptxtune({"report", recordings / "convolution_a100.t4.json.gz"});
  EXPECT_THAT(t4.out, HasSubstr("4362 configurations: 4201 ok, 161 failed"));
  EXPECT_THAT(t4.out, HasSubstr("Winner    block_size_x=32 block_size_y=4 "));

  const std::string cache = recordings / "pnpoly_rtx3090.cache.json.gz";
  const TempDir folder;
  ASSERT_EQ(run_ptxtune({"export", cache, "--format", "t4", "-o", folder / "t4.json"}).status.code, 0);
  const Captured diff = run_ptxtune({"diff", cache, folder / "t4.json"});
  EXPECT_EQ(diff.status.code, 0) << diff.err;
  EXPECT_THAT(diff.out, HasSubstr("4092 candidates: 3774 same, 318 still failing"));
  EXPECT_THAT(diff.out, HasSubstr("between_method=0 block_size_x=64 tile_size=20 use_method=0\n"));
}

}  // namespace
}  // namespace ptxtune::test
