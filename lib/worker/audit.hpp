#pragma once

#include "protocol/worker_messages.hpp"
#include "worker/examiner.hpp"
#include "worker/modules.hpp"

/// The audit of a finalist.
///
/// Two checking runs are enough to rank a candidate, but not to ship it. The fastest kernels are those that do the
/// least, so the search itself turns up kernels that skip a barrier, an initialisation or the whole computation. Each
/// part of the audit is there for one such kind:
///
/// 1. Many runs, for a kernel that is only sometimes wrong.
/// 2. Over high and low poison, in outputs and scratch, for one that builds on what it finds there.
/// 3. A second set of inputs at the same addresses, over all that the first left behind, and then the first again, for
///    one that hands back an earlier answer. A table that does not depend on the inputs passes.
/// 4. Where some input is the same in both sets, the time from fresh state against that of the next run. A table also
///    makes a first run slow, so this only flags the verdict.
namespace ptxtune::worker {

class Auditor {
 public:
  Auditor(const Plan& plan, Examiner& examiner, const Examiner::Tools& tools, const Job& job)
      : plan_(plan), examiner_(examiner), with_(tools), job_(job) {}

  /// Parts 1 to 3. Sets the verdict's `audit`, or throws a Rejection.
  void check_outputs(const Subject& subject);

  /// After check_outputs(): true when it could not show that the kernel keeps nothing of its inputs.
  [[nodiscard]] bool may_remember(const Verdict& verdict) const;

  /// Part 4. The subject's pipeline is from `fresh`, which has never run.
  void compare_times(const Subject& subject, const Modules& fresh);

 private:
  std::uint32_t run_many_times(const Subject& subject);
  /// False when the device has no room for it.
  bool run_on_second_inputs(const Subject& subject);

  const Plan& plan_;
  Examiner& examiner_;
  Examiner::Tools with_;
  const Job& job_;
};

}  // namespace ptxtune::worker
