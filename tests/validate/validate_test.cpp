#include "base/files.hpp"
#include "common/formats/samples.hpp"
#include "input/json.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

using testing::HasSubstr;

std::string accepted(const fs::path& file) {
  const Captured run = test::run_ptxtune({"validate", file.string()});
  EXPECT_EQ(run.status.code, 0) << run.err;
  return run.out;
}

std::string refused(const fs::path& file) {
  const Captured run = test::run_ptxtune({"validate", file.string()});
  EXPECT_EQ(run.status.code, 2) << run.err;
  EXPECT_EQ(run.out, "");
  return run.err;
}

TEST(Validate, TellsTheKindsApart) {
  EXPECT_THAT(accepted(test::sample_plan_dir()),
              HasSubstr("is valid: a plan for scale, with 2 candidates and 1 excluded"));
  EXPECT_THAT(accepted(test::sample_verdicts_file()),
              HasSubstr("is valid: incomplete verdicts for scale, with 4 candidates"));
  EXPECT_THAT(accepted(test::source_dir() / "tests/samples/spec.v1.toml"), HasSubstr("is valid: a spec"));
  const test::TempDir folder;
  EXPECT_THAT(refused(folder.write("other.json", R"({"a": 1})")), HasSubstr("not a spec, a plan or a verdict file"));
  EXPECT_THAT(refused(folder.write("t1.json", R"({"ConfigurationSpace": {}})")), HasSubstr("is missing"));
  EXPECT_THAT(refused(folder / "absent.toml"), HasSubstr("No such file"));
}

TEST(Validate, LooksAtTheFilesThatAreNamed) {
  const test::TempDir folder;
  fs::copy(test::source_dir() / "tests/samples", folder.path(), fs::copy_options::recursive);
  EXPECT_THAT(refused(folder / "plan.v1/launchbound.json"), HasSubstr("argument 2 of 'scale' has 8 bytes"));
  folder.write("plan.v1/ptx/finish.ptx", "not PTX");
  EXPECT_THAT(refused(folder / "plan.v1"), HasSubstr("ptx/finish.ptx"));
  fs::remove(folder / "plan.v1/data/expected.npy");
  EXPECT_THAT(refused(folder / "plan.v1/by-hand.json"), HasSubstr("expected.npy is missing"));
  EXPECT_THAT(refused(folder / "spec.v1.toml"), HasSubstr("expected.npy"));
}

TEST(Validate, RefusesAWinnerThatCannotWin) {
  Json verdicts = read_json(test::sample_verdicts_file());
  verdicts["best"] = verdicts["candidates"][3]["id"];
  const test::TempDir folder;
  EXPECT_THAT(refused(folder.write("v.json", verdicts.dump())), HasSubstr("best: c1-"));
}

TEST(Validate, RefusesAHostileSizeOrDepth) {
  const test::TempDir folder;
  const std::string huge = folder.write("huge.json", "{");
  fs::resize_file(huge, std::uint64_t{8} << 30U);
  EXPECT_THAT(refused(huge), HasSubstr("larger than the limit"));
  EXPECT_THAT(refused(folder.write("deep.json", std::string(1'000'000, '['))), HasSubstr("nested deeper"));
}

}  // namespace
}  // namespace ptxtune
