#include "formats/plan_files.hpp"

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "samples.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

/// A copy of the sample plan's folder that a test may change.
class PlanCopy : public testing::Test {
 protected:
  PlanCopy() { fs::copy(test::sample_plan_dir(), folder_.path(), fs::copy_options::recursive); }

  Plan read_with(const std::string& pointer, const std::string& value) {
    Json json = read_json(test::sample_plan_dir() / "plan.json");
    json[Json::json_pointer(pointer)] = Json::parse(value);
    return read_plan(folder_.write("plan.json", json.dump()));
  }

  /// Which of the inputs, setup, first candidate and plan digests differ from the sample's.
  std::string changed_digests(Plan plan) {
    Plan sample = read_plan(test::sample_plan_dir());
    plan.inputs = sample.inputs = "";
    const PlanFolder here(folder_.path());
    const PlanFolder there(test::sample_plan_dir());
    std::string changed;
    if (inputs_digest(plan, here) != inputs_digest(sample, there)) changed += "inputs ";
    if (setup_digest(plan, here) != setup_digest(sample, there)) changed += "setup ";
    if (candidate_digest(plan.candidates[0], here) != candidate_digest(sample.candidates[0], there))
      changed += "candidate ";
    if (plan_digest(plan, here) != plan_digest(sample, there)) changed += "plan";
    return changed;
  }

  test::TempDir folder_;
};

TEST_F(PlanCopy, DigestsAreThoseInReleasedVerdicts) {
  // `export` finds the measured code by them. Printers differ on this number.
  const Plan small = read_with("/candidates/1/args/1", R"({"kind": "f64", "value": 1e-4})");
  EXPECT_EQ(plan_digest(small, PlanFolder(folder_.path())), "2c57dc1e325e5e911debb0959012a5c6");
  const fs::path sweep = test::source_dir() / "tests/samples/sweep.v1";
  EXPECT_EQ(plan_digest(read_plan(sweep / "plan.blocks=2.json"), PlanFolder(sweep)),
            read_verdicts(sweep / "sweep/blocks=2.json").plan_digest);
}

TEST_F(PlanCopy, EachFaultIsNamedWithItsPlace) {
  const std::vector<std::array<const char*, 3>> faults{
      {"/schema", R"("ptxtune.plan.v2")", "'ptxtune.plan.v2' is newer"},
      {"/schema", R"("ptxtune.verdicts.v1")", "where a ptxtune.plan.v1 file is expected"},
      {"/bufers", "[]", "plan.json: unknown key 'bufers'; did you mean 'buffers'?"},
      {"/measure/repeat", "1", "measure: unknown key 'repeat'; did you mean 'repeats'?"},
      {"/measure/timeout", "0", "measure: timeout must be a positive"},
      {"/candidates/1/gird", "1", "candidates[1]: unknown key 'gird'; did you mean 'grid'?"},
      {"/candidates/1/grid/0", "-1", "candidates[1].grid[0]: expected an integer from 0 to 4294967295, found -1"},
      {"/candidates/1/block", "null", "candidates[1]: 'block' is missing"},
      {"/candidates/0/repeats", "0", "candidates[0]: repeats must be at least 1"},
      {"/candidates/0/args/1", R"({"kind": "u8", "value": 256})", "args[1].value: 256 does not fit the type u8"},
      {"/candidates/0/args/1/value", "1e39", "expected a number that fits f32"},
      {"/candidates/0/args/0/name", R"("key")", "args[0]: there is no buffer 'key'; did you mean 'keys'?"},
      {"/candidates/0/args/0/offset", "33", "do not fit in buffer 'x'"},
      {"/candidates/1/steps/0/args/0/patches/1/offset", "13", "steps[0]: args[0]: patches[1]: 4 bytes at offset 13"},
      {"/candidates/1/steps/0/args/0/hex", R"("0g")", "two hex digits"},
      {"/candidates/1/steps/0/fills/0/buffer", R"("keys")", "must not change"},
      {"/candidates/0/ptx", R"("ptx/absent.ptx")", "absent.ptx is missing"},
      {"/candidates/0/ptx", R"("ptx/../../outside.ptx")", "leaves the folder"},
      {"/candidates/0/ptx", R"("/outside.ptx")", "is absolute"},
      {"/buffers/1/name", R"("x")", "two buffers are named 'x'"},
      {"/buffers/1/len", "5", "data/keys.bin holds 4 u32 elements, but buffer 'keys' has 5"},
      {"/buffers/2/len", R"("n - 9")", "negative"},
      {"/buffers/2/init/max", "-2", "random range"},
      {"/buffers/6/len", R"("rooom")", "did you mean 'room'?"},
      {"/checks/0/rtol", "-0.1", "checks[0]: a tolerance must be finite and not negative"},
      {"/checks/2/count/offset", "5", "checks[2]: 4 bytes at offset 5"},
      {"/reference", "null", "checks[1]: there is nothing to compare with"},
      {"/trace/2/elements", "3", "trace[2]: 12 bytes at offset 0"},
      {"/conditions/0/require", R"("status.cod == 3")", "did you mean 'status.code'?"},
      {"/outputs/0/name", R"("../pairs")", "cannot be a file's name"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(input_error_of([&] { read_with(fault[0], fault[1]); }), HasSubstr(fault[2]));
  }
}

TEST_F(PlanCopy, RepeatedIdsAreRefused) {
  const std::string first_id = Json(read_plan(folder_.path()).candidates[0].id).dump();
  EXPECT_THAT(input_error_of([&] { read_with("/candidates/1/id", first_id); }),
              HasSubstr("also that of candidates[0]"));
}

TEST_F(PlanCopy, ALinkMayNotLeaveTheFolder) {
  const test::TempDir elsewhere;
  elsewhere.write("k.ptx", "");
  fs::create_directory_symlink(elsewhere.path(), folder_ / "out");
  fs::create_directory_symlink("ptx", folder_ / "in");
  fs::create_directory_symlink(folder_.path(), elsewhere / "plan");
  const PlanFolder folder(elsewhere / "plan");
  EXPECT_TRUE(fs::exists(folder.resolve("in/scale.ptx")));
  EXPECT_THAT(input_error_of([&] { return folder.resolve("out/k.ptx"); }), HasSubstr("through a link"));
}

TEST_F(PlanCopy, DigestsFollowContentsAndNotNames) {
  fs::copy(folder_ / "data/keys.bin", folder_ / "renamed.bin");
  EXPECT_EQ(changed_digests(read_with("/buffers/1/init/path", R"("renamed.bin")")), "");
  EXPECT_EQ(changed_digests(read_with("/candidates/0/gate/reason", R"("reworded")")), "");
  EXPECT_EQ(changed_digests(read_with("/measure/cache", R"("warm")")), "plan");
  EXPECT_EQ(changed_digests(read_with("/checks/0/rtol", "0.5")), "setup plan");
  EXPECT_EQ(changed_digests(read_with("/candidates/0/block/0", "9")), "candidate plan");
  folder_.write("other.ptx", read_file(folder_ / "ptx/scale.ptx") + " ");
  EXPECT_EQ(changed_digests(read_with("/candidates/0/ptx", R"("other.ptx")")), "candidate plan");
  EXPECT_EQ(changed_digests(read_with("/sizes/0/value", "\"4 + 4\"")), "setup plan");
  folder_.write("data/keys.bin", std::string(16, 'x'));
  EXPECT_EQ(changed_digests(read_with("/kernel", R"("scale")")), "inputs setup plan");
}

TEST_F(PlanCopy, ACandidatesBuffersReplaceThePlansInPlace) {
  Plan plan = read_plan(folder_.path());
  plan.candidates[1].buffers.push_back({.name = "extra"});
  const std::vector<Buffer> buffers = buffers_of(plan, plan.candidates[1]);
  ASSERT_EQ(buffers.size(), plan.buffers.size() + 1);
  EXPECT_EQ(buffers[6].len, Quantity(64));
  EXPECT_EQ(std::get<TraceConstant>(trace_of(plan, plan.candidates[1])[0].source).value, "two steps");
}

TEST_F(PlanCopy, PtxProblemsNameThePositionAndBothSizes) {
  const auto problems = [&](const Plan& plan) { return ptx_problems(plan, PlanFolder(folder_.path())); };
  using testing::ElementsAre;
  EXPECT_THAT(problems(read_plan(folder_.path())), ElementsAre());
  EXPECT_THAT(problems(read_with("/candidates/0/args/2/type", R"("u64")")),
              ElementsAre(HasSubstr("argument 3 of 'scale' has 8 bytes, but the PTX parameter has 4 bytes")));
  EXPECT_THAT(problems(read_with("/candidates/0/args", R"(["x"])")),
              ElementsAre(HasSubstr("1 arguments for 3 parameters")));
  EXPECT_THAT(problems(read_with("/candidates/0/entry", R"("scael")")),
              ElementsAre(HasSubstr("did you mean 'scale'?")));
}

}  // namespace
}  // namespace ptxtune
