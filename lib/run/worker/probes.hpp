#pragma once

#include <functional>

#include "worker/examiner.hpp"
#include "worker/placements.hpp"

/// Runs that provoke the faults which ordinary ones hide, because memory happens to be harmless and warps keep step.
///
/// - Probe::kGuardContents: NaN, then very high and very low numbers, in the guard bands. For a stray read that is
///   used.
/// - Probe::kGuardPages: each buffer against an unmapped page, at its end and then at its start. For any stray access.
///   It is the fault that tells, so outputs are not judged: a buffer placed so is less well aligned than is promised.
/// - Probe::kSharedPoison: the same three poisons in shared memory, before each launch.
/// - Probe::kStagger: a copy of the code whose warps fall out of step; see stagger.hpp.
///
/// Screening has none of them, since a hazard that all configurations share must not fail them all. The supervisor
/// decides what a failure means.
namespace ptxtune::worker {

class Prober {
 public:
  /// Loads the job's candidate from these modules, for the buffers as they lie now.
  using Load = std::function<Pipeline(Modules& modules)>;

  Prober(const Plan& plan, const PlanFolder& folder, const CubinCache& cache, Placements& placements,
         Examiner& examiner);

  /// Throws as a checking run does when the fault shows. The subject's pipeline is from `modules`.
  void probe(const Job& job, const Subject& subject, Modules& modules, const Load& load, Findings& findings);
  void run_bare(Modules& modules, const Load& load);

  /// Undoes what a probe left behind. Comes before every job.
  void clean_up();

 private:
  [[nodiscard]] std::string ptx_of(const Launch& launch) const;
  /// On buffers that have moved.
  void run_moved(Modules& modules, const Load& load);
  bool poison_guards(const Job& job, const Subject& subject);
  bool unmap_guards(const Job& job, Modules& modules, const Load& load);
  bool poison_shared(const Subject& subject);
  bool stagger(const Job& job, const Subject& subject, const Load& load);
  void run_staggered(const Job& job, const Subject& copy, Modules& modules);
  /// Changes to those inputs. False where a failure on them would say nothing about a probe.
  bool passes_on(InputSet inputs, const Subject& subject);
  /// The kernels that come before a dependent launch which never waits for them.
  std::vector<std::uint32_t> unawaited_kernels(const Candidate& candidate, Modules& modules) const;

  const Plan& plan_;
  const PlanFolder& folder_;
  const CubinCache& cache_;
  Examiner& examiner_;
  Examiner::Tools with_;
  Placements& placements_;
  bool is_shared_poisoned_ = false;
};

}  // namespace ptxtune::worker
