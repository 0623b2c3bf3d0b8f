#pragma once

#include "protocol/worker_messages.hpp"
#include "worker/examiner.hpp"
#include "worker/modules.hpp"

/// The checking runs of a finalist's audit. Its probes follow them, and are in probes.hpp.
///
/// Two checking runs are enough to rank a candidate, but not to ship it. The fastest kernels are those that do the
/// least, so the search itself turns up kernels that skip a barrier, an initialisation or the whole computation. Each
/// part of the audit is there for one such kind:
///
/// 1. Many runs, for a kernel that is only sometimes wrong.
/// 2. Over high and low poison, in outputs and scratch, for one that builds on what it finds there.
/// 3. Other sets of inputs at the same addresses, each over all that the last left behind, and then the first again.
///    That is for one that hands back an earlier answer, or is right only for mild inputs. A table that does not depend
///    on the inputs passes.
/// 4. Where some input is the same in all sets, signs that it keeps something. A table shows those too, so they only
///    make the supervisor try it on InputSet::kHalved.
namespace ptxtune::worker {

/// Changes to the inputs of `basis`, and checks a run on them, whose message names them.
void check_on(Basis basis, Examiner& examiner, const Subject& subject, Poisons poisons);

class Auditor {
 public:
  Auditor(const Plan& plan, Examiner& examiner, const Job& job)
      : plan_(plan), examiner_(examiner), with_(examiner.tools()), job_(job) {}

  /// Parts 1 to 3. Sets the verdict's `audit`, or throws a Rejection.
  void check_outputs(const Subject& subject);

  /// After check_outputs(): true when it could not show that the kernel keeps nothing of its inputs.
  [[nodiscard]] bool may_remember(const Verdict& verdict, Modules& modules) const;

  /// Part 4. The subject's pipeline is from `fresh`, which has never run.
  void look_for_memory(const Subject& subject, const Modules& fresh, Findings& findings);

 private:
  std::uint32_t run_many_times(const Subject& subject);
  /// False when the device has no room for them.
  bool run_on(InputSet inputs, const Subject& subject);

  const Plan& plan_;
  Examiner& examiner_;
  Examiner::Tools with_;
  const Job& job_;
};

}  // namespace ptxtune::worker
