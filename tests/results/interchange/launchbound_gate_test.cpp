#include <fmt/format.h>

#include "formats/serialize.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class LaunchboundRun : public testing::Test {
 protected:
  void write_gate(const std::string& verdict_of_fast) {
    folder_.write("verdicts.json", fmt::format(R"({{"candidates": [{{"id": "slow", "verdict": "clean"}},
      {{"id": "fast", "verdict": "{}"}}], "kernel": "scale", "schema": "verdicts.v1"}})",
                                               verdict_of_fast));
  }
  Captured exported() { return run_ptxtune({"export", results_}); }

  TempDir folder_;
  std::string results_ = folder_.write("results.json", R"(// Measured with --allow-unsafe.
    {"schema": "results.v1", "kernel": "scale", "candidates": [
    {"id": "slow", "config": "tile=32", "status": "ok", "times_ms": [2, 2, 2]},
    {"id": "fast", "config": "tile=64", "status": "ok", "times_ms": [1, 1, 1]}]})");
};

TEST_F(LaunchboundRun, OnlyWhatItsGateAdmittedIsExported) {
  for (const auto& [verdict, tile] :
       {std::pair{"disqualified", 32}, {"tool_error", 32}, {"admitted_with_caveats", 64}, {"ungated", 64}}) {
    write_gate(verdict);
    const Captured run = exported();
    EXPECT_THAT(run.out, HasSubstr(fmt::format("SCALE_tile {}", tile))) << verdict;
    EXPECT_THAT(run.err, Not(HasSubstr("--allow-unsafe")));
  }
}

TEST_F(LaunchboundRun, ADisqualifiedCandidateWinsNoReplay) {
  write_gate("disqualified");
  const Captured run = run_ptxtune({"tune", "--replay", results_, "-o", folder_ / "out"});
  ASSERT_EQ(run.status.code, 0) << run.err;
  EXPECT_EQ(read_verdicts(folder_ / "out").best, "slow");
}

TEST_F(LaunchboundRun, WithoutItsGatesVerdictsThereIsAWarning) {
  const auto expect_warning = [&] {
    const Captured run = exported();
    EXPECT_EQ(run.status.code, 0);
    EXPECT_THAT(run.err, testing::AllOf(HasSubstr("--allow-unsafe"), HasSubstr("verdicts.json")));
  };
  expect_warning();
  folder_.write("verdicts.json", R"({"schema": "verdicts.v1", "candidates": [{"id": "slow", "verdict": "clean"}]})");
  expect_warning();
  write_verdicts(folder_ / "verdicts.json", {.kernel = "scale"});
  expect_warning();
}

TEST_F(LaunchboundRun, DamagedVerdictsAreAnError) {
  folder_.write("verdicts.json", R"({"candidates": [{"id": "fast", "verd)");
  const Captured run = exported();
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, HasSubstr("verdicts.json:1:"));
}

}  // namespace
}  // namespace ptxtune::test
