#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

TEST(Examples, EveryLaunchOfClangsPtxIsCleanAndRight) {
  const test::TempDir folder;
  const Captured run = test::run_ptxtune({"tune", (test::source_dir() / "examples/foreign_ptx/row_sums.toml").string(),
                                          "--set", "rows=9", "--set", "columns=100", "-o", folder.path().string()});
  ASSERT_EQ(run.status.code, 0) << run.err;
  for (const Candidate& candidate : read_plan(folder.path()).candidates) {
    EXPECT_EQ(candidate.gate.verdict, GateVerdict::kClean) << candidate.gate.reason;
  }
  const Verdicts verdicts = read_verdicts(folder / "verdicts.json");
  EXPECT_EQ(verdicts.candidates.size(), 24U);
  for (const Verdict& verdict : verdicts.candidates) EXPECT_EQ(verdict.status, Status::kOk) << verdict.detail;
}

}  // namespace
}  // namespace ptxtune
