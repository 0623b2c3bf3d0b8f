// Which failures are the kernel's, and which the machine's.
#include <csignal>
#include <thread>

#include "failure/trial.hpp"

namespace ptxtune::test {
namespace {

using Blame = FakeTrial;

TEST_F(Blame, WhatTheMachineFailedIsMeasuredAgainAndWhatTheKernelFailedIsNot) {
  add_all({"good", "traps", "writes_half", "also_good"});
  for (const auto& [failure, status] :
       {std::pair{"also_good=214", "fault"}, {"also_good=702", "timeout"}, {"cuMemAlloc_v2@3=2", "over_limit"}}) {
    const Outcome disturbed = run({"--fresh"}, {{"FAKE_CUDA_FAIL", failure}});
    EXPECT_EQ(disturbed.statuses().at(3), status);
    EXPECT_EQ(disturbed[3].cause, Cause::kMachine) << failure;
    EXPECT_THAT(disturbed.verdicts.notes, Contains(HasSubstr("the machine may be to blame")));
    const Outcome resumed = run();
    EXPECT_THAT(resumed.statuses(), ElementsAre("ok", "fault", "wrong_result", "ok")) << failure;
    EXPECT_EQ(logged("launch traps"), disturbed[1].cause == Cause::kKernel ? 0 : 1);
    EXPECT_EQ(resumed[1].cause, Cause::kKernel);
    EXPECT_THAT(resumed.verdicts.notes, IsEmpty());
  }
}

TEST_F(Blame, WhicheverWaitTheMachineFailsAResumeMendsIt) {
  add_all({"writes_half"});
  int faults = 0;
  for (int wait = 1; wait <= 16; ++wait) {
    const Outcome outcome = run({"--fresh"}, {{"FAKE_CUDA_FAIL", fmt::format("cuStreamSynchronize@{}=304", wait)}});
    if (outcome.verdicts.candidates.empty() || outcome[0].status != Status::kFault) continue;
    ++faults;
    EXPECT_THAT(run().statuses(), ElementsAre("wrong_result")) << wait;
  }
  EXPECT_GT(faults, 0);
}

TEST_F(Blame, AStoredFailureWithoutACauseIsMeasuredAgain) {
  add_all({"good", "traps"});
  Verdicts stored = run().verdicts;
  stored.best.reset();
  stored.candidates[0] = {.id = stored.candidates[0].id,
                          .dims = stored.candidates[0].dims,
                          .status = Status::kOverLimit,
                          .detail = "buffer 'out' needs 4096 bytes of device memory, and 0 are free",
                          .key = stored.candidates[0].key};
  stored.candidates[1].cause.reset();
  write_verdicts(output, stored);
  EXPECT_THAT(run().statuses(), ElementsAre("ok", "fault"));
  EXPECT_GT(logged("launch traps"), 0);
  EXPECT_THAT(run().statuses(), ElementsAre("ok", "fault"));
  EXPECT_EQ(logged("launch traps"), 0);
}

TEST_F(Blame, BuffersThatNoSuchGpuHoldsAreTheKernelsFault) {
  add("good").buffers = {{"huge", ElementType::kU8, std::int64_t{1} << 40U, Role::kScratch}};
  EXPECT_EQ(run()[0].cause, Cause::kKernel);
}

TEST_F(Blame, VerdictsAgainstAStandInForAReferenceThatTheMachineFailedAreNotReused) {
  add_all({"also_good", "nan_at_7", "good"});
  use_reference(plan.candidates[0]);
  plan.reference.value().kind = Reference::Kind::kFirst;
  EXPECT_EQ(run({}, {{"FAKE_CUDA_FAIL", "also_good=214"}})[2].key, "");
  const Outcome resumed = run();
  EXPECT_THAT(resumed.statuses(), ElementsAre("ok", "wrong_result", "ok"));
  EXPECT_EQ(resumed.verdicts.reference, plan.candidates[0].id);
}

TEST_F(Blame, AWorkerThatIsStoppedOrKilledCostsNoVerdict) {
  add_all({"good", "also_good"});
  for (const int signal : {SIGSTOP, SIGKILL, SIGUSR1}) {
    const Outcome outcome =
        run_with_pause("also_good", [&] { ::kill(first_to_log("pause"), signal); }, {"--fresh", "--timeout", "1"});
    EXPECT_THAT(outcome.statuses(), ElementsAre("ok", "ok")) << signal << outcome[1].detail;
  }
}

TEST_F(Blame, AJobThatIsSuspendedPastTheTimeoutGoesOnWithItsWorker) {
  add_all({"good", "also_good"});
  const auto suspend = [&] {
    const std::vector<pid_t> all = processes();
    for (const pid_t process : all) ::kill(process, SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(2500));
    for (const pid_t process : all) ::kill(process, SIGCONT);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  EXPECT_THAT(run_with_pause("also_good", suspend, {"--timeout", "1"}).statuses(), ElementsAre("ok", "ok"));
  EXPECT_EQ(logged("context"), 2);
}

TEST_F(Blame, ATimeoutOnASharedGpuIsTheMachines) {
  add_all({"good", "spins"});
  EXPECT_EQ(run({"--timeout", "0.5"}, {{"FAKE_CUDA_OTHER_PROCESSES", "1"}})[1].cause, Cause::kMachine);
  EXPECT_EQ(run({"--timeout", "0.5"})[1].cause, Cause::kKernel);
}

TEST_F(Blame, UnderMpsWorkersStartColdAfterAFault) {
  add_all({"good", "null_store", "good", "traps", "good"});
  std::string ptx(mischief_ptx());
  folder.write("mischief.ptx", ptx.replace(ptx.find(".version "), 12, ".version 8.0"));
  // The older driver does not say that it is under MPS.
  for (const char* version : {"13000", "12020"}) {
    const Outcome outcome = run({"--fresh"}, {{"FAKE_CUDA_MPS", folder / "faults"}, {"FAKE_CUDA_VERSION", version}});
    EXPECT_THAT(outcome.statuses(), ElementsAre("ok", "fault", "ok", "fault", "ok")) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("can harm other MPS clients"));
  }
}

TEST_F(Blame, WhatCannotBeWorkedOutForOneCandidateFailsOnlyThat) {
  plan.conditions = {{"even", "100 % parts == 0"}};
  for (const std::int64_t parts : {4, 0, 5, 5}) add("good").trace = {{"parts", TraceConstant{Json(parts)}}};
  plan.candidates[3].buffers = {{"own", ElementType::kU8, std::string("1 // (sm_count - sm_count)"), Role::kScratch}};
  const Outcome outcome = run();
  EXPECT_THAT(outcome.statuses(), ElementsAre("ok", "wrong_result", "ok", "launch_error")) << outcome.err;
  EXPECT_THAT(outcome[1].detail, AllOf(HasSubstr("'even'"), HasSubstr("zero")));
}

}  // namespace
}  // namespace ptxtune::test
