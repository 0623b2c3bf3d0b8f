#include "failure/trial.hpp"
#include "support/schemas.hpp"

namespace ptxtune::test {
namespace {

/// Starts with `features.cubin`, which the driver made, and no candidates.
class MachineCode : public Trial {
 protected:
  void SetUp() override {
    add_feature("takes_tickets", {BufferArg{"out"}, BufferArg{"in"}}).launches[0].symbols = {{"tickets", i32(0)}};
    ASSERT_THAT(run().statuses(), ElementsAre("ok"));
    fs::copy(fs::directory_iterator(folder / "code")->path(), folder / "features.cubin");
    fs::remove(output);
    plan.candidates.clear();
  }

  Launch& add_without_ptx(const std::string& entry, std::vector<Arg> args = {BufferArg{"out"}, BufferArg{"in"}}) {
    Launch& launch = add_feature(entry, std::move(args)).launches[0];
    launch.ptx.clear();
    launch.cubin = "features.cubin";
    return launch;
  }

  /// Tunes a spec that has only the cubin.
  Captured tune(const std::string& launches) {
    folder.write("spec.toml", R"([kernel]
name = "k"
cubin = "features.cubin"
[space.dims]
BLOCK = [128]
[buffers]
in = { type = "f32", len = 1024, role = "in", init = "iota" }
out = { type = "f32", len = 1024, role = "out" }
)" + launches);
    return run_ptxtune({"tune", folder / "spec.toml", "-o", folder / "out"});
  }

  static std::string launch_of(const std::string& entry, const std::string& more) {
    return fmt::format("[[launch]]\nentry = '{}'\ngrid = 8\nblock = 'BLOCK'\nargs = ['out', 'in']\n{}\n", entry, more);
  }
};

TEST_F(MachineCode, RunsWithoutPtxAndSkipsOnlyTheProbeThatNeedsIt) {
  add_without_ptx("takes_tickets").symbols = {{"tickets", i32(0)}};
  const Outcome outcome = run();
  EXPECT_EQ(plan_violations(read_file(folder / "plan.json")), "");
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome[0].detail;
  EXPECT_EQ(outcome[0].code, Code::kCubin);
  EXPECT_THAT(outcome[0].audit.value().probes, AllOf(Contains(Probe::kSharedPoison), Not(Contains(Probe::kStagger))));
}

TEST_F(MachineCode, MayFollowALaunchThatHasPtx) {
  const Launch second = add_without_ptx("adds_to");
  std::vector<Launch>& launches = plan.candidates[0].launches;
  launches = {second, second, second};
  launches[0].ptx = "features.ptx";
  launches[0].cubin.clear();
  launches[0].entry = "takes_tickets";
  launches[0].symbols = {{"tickets", i32(0)}};
  launches[1].fills = {{"out", 0}};
  const Outcome outcome = run();
  EXPECT_EQ(read_plan(folder / "plan.json").candidates[0].launches, launches);
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome[0].detail;
  EXPECT_EQ(outcome[0].code, Code::kMixed);
  EXPECT_THAT(outcome[0].audit.value().probes, Contains(Probe::kStagger));
}

TEST_F(MachineCode, TheDriverTellsWhatDoesNotFit) {
  add_without_ptx("adds_to", {BufferArg{"out"}, i32(1)});
  add_without_ptx("adds_to", {BufferArg{"out"}});
  add_without_ptx("absent");
  add_without_ptx("adds_to").symbols = {{"absent", i32(0)}};
  const Outcome outcome = run();
  ASSERT_THAT(outcome.statuses(), Each("launch_error")) << outcome.err;
  EXPECT_THAT(outcome[0].detail, HasSubstr("argument 2 of 'adds_to' has 4 bytes, but the kernel's parameter has 8"));
  EXPECT_THAT(outcome[1].detail, HasSubstr("1 arguments for 2 parameters"));
  EXPECT_THAT(outcome[2].detail, HasSubstr("features.cubin has no entry 'absent'"));
  EXPECT_THAT(outcome[3].detail, HasSubstr("features.cubin has no symbol 'absent'"));
}

TEST_F(MachineCode, AFatbinMustBeWholeAndFitTheGpu) {
  if (on_real_gpu()) GTEST_SKIP() << "needs the fake driver";
  const std::string cubin = read_file(folder / "features.cubin");
  const std::string fatbin =
      std::string(bytes_of(std::array<std::uint64_t, 2>{0x00100001ba55ed50, cubin.size()})) + cubin;
  folder.write("whole.fatbin", fatbin);
  folder.write("short.fatbin", fatbin.substr(0, fatbin.size() - 1));
  for (const char* file : {"whole.fatbin", "short.fatbin"}) {
    Launch& launch = add_without_ptx("takes_tickets");
    launch.symbols = {{"tickets", i32(0)}};
    launch.cubin = file;
  }
  const Outcome outcome = run();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok", "compile_error")) << outcome.err;
  EXPECT_THAT(outcome[1].detail, HasSubstr("cut short"));
  EXPECT_THAT(run_ptxtune({"validate", folder / "plan.json"}).err,
              HasSubstr("short.fatbin is not a cubin or a fatbin"));
  const Outcome elsewhere = run({"--fresh"}, {{"FAKE_CUDA_DEVICES", "a100"}});
  EXPECT_EQ(elsewhere[0].status, Status::kCompileError);
  EXPECT_THAT(elsewhere[0].detail, HasSubstr("whole.fatbin does not fit this GPU"));
}

TEST_F(MachineCode, ASpecMayHaveNothingElseAndEveryCommandTakesItsResults) {
  const Captured tuned = tune(launch_of("takes_tickets", "symbols = { tickets = { u32 = 0 } }"));
  ASSERT_EQ(tuned.status.code, 0) << tuned.err;
  const std::string out = folder / "out";
  const Candidate planned = read_plan(out).candidates.at(0);
  EXPECT_EQ(planned.launches[0].ptx, "");
  EXPECT_EQ(planned.gate.verdict, GateVerdict::kCaveat);
  for (const Words& words :
       {Words{"validate", folder / "spec.toml"}, Words{"validate", out + "/plan.json"}, Words{"report", out},
        Words{"diff", out, out}, Words{"diff", out + "/plan.json", out + "/plan.json"}, Words{"export", out},
        Words{"export", out, "--format", "json"}}) {
    const Captured done = run_ptxtune(words);
    EXPECT_EQ(done.status.code, 0) << words[0] << ": " << done.err;
  }
  const Captured launcher = run_ptxtune({"export", out, "--format", "launcher"});
  EXPECT_THAT(launcher.out, HasSubstr("Each call sets the variable tickets")) << launcher.err;
}

TEST_F(MachineCode, ALauncherIsRefusedWhereAVariableChangesBetweenLaunches) {
  const Captured tuned = tune(launch_of("adds_scaled", "symbols = { factor = { f32 = 5 } }\nfills = ['out']") +
                              launch_of("adds_scaled", "symbols = { factor = { f32 = -3 } }"));
  ASSERT_EQ(tuned.status.code, 0) << tuned.err;
  const Captured refused = run_ptxtune({"export", folder / "out", "--format", "launcher"});
  EXPECT_EQ(refused.status.code, 2);
  EXPECT_THAT(refused.err, HasSubstr("changes 'factor' between its launches"));
}

}  // namespace
}  // namespace ptxtune::test
