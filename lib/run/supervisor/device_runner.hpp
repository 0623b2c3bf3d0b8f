#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/plan_files.hpp"
#include "supervisor/candidate_table.hpp"
#include "supervisor/timekeeper.hpp"
#include "supervisor/worker_pool.hpp"

namespace ptxtune::supervisor {

/// Thrown when the reference gives no result to check against.
struct ReferenceFailed {
  Verdict verdict;
};

/// The absolute paths of a candidate's PTX files that need assembling, as they have no cubin.
std::vector<worker::Assemble> ptx_files(const Candidate& candidate, const PlanFolder& folder);

/// The candidate that supplies expected values, if a check needs any.
const Candidate* needed_reference(const Plan& plan);

/// True when this verdict of the first configuration shows that it cannot be the reference.
bool cannot_be_reference(const Verdict& verdict);

/// True where outputs are compared with those of a configuration that nobody named.
bool has_unnamed_reference(const Plan& plan);

/// One problem, as each GPU that measures it sees it.
struct Assignment {
  std::size_t problem;
  const Plan& plan;
  const PlanFolder& folder;
  CandidateTable& table;
};

/// Measures one problem's candidates on one GPU.
class DeviceRunner {
 public:
  /// `other_device` is this GPU's UUID where it is not the run's first.
  DeviceRunner(WorkerPool& pool, const Assignment& assignment, std::string other_device = {});

  /// Measures one from the table's queue. False when none is ready.
  bool measure_next();
  [[nodiscard]] bool is_ending() const { return table_.is_ending(); }
  [[nodiscard]] bool drained() const { return table_.drained(); }
  void measure(CandidateTable::Entry& entry);
  /// Runs a job, and the reference first if this GPU has not run it yet.
  worker::Outcome run(worker::Job job);
  /// Makes the candidate's outputs on these inputs the expected ones of kPeerBasis. The planned inputs must come first.
  Verdict adopt_as_peer(const Candidate& candidate, InputSet inputs);
  /// Sees to the expected values of other inputs. False when there are no such inputs, or the reference fails on them,
  /// which is no fault of any candidate.
  bool prepare(InputSet inputs, const Candidate& candidate);
  /// Whether both get the same numbers in that set. Without `other`, that is whatever made the plan's files.
  [[nodiscard]] bool vary_alike(const Candidate& one, const Candidate* other, InputSet inputs) const;
  /// As prepare(), before the finals ask for it. False when there was nothing to do.
  bool prepare_ahead(InputSet inputs);
  /// Has the copies for Probe::kStagger assembled, on cores that would be idle.
  void stagger_ahead(const Candidate& candidate);
  void stagger_leader_ahead();
  /// Also for those that are still to be measured, once they are few.
  void stagger_hopefuls_ahead();

  /// Runs the reference if a check needs one, and this GPU has not run it yet. False when no configuration can be it.
  bool establish_reference(const Candidate& wanted);
  /// Takes the expected values from this candidate from now on. Gives its verdict if it cannot be the reference.
  std::optional<Verdict> replace_reference(const Candidate& reference);
  /// Counts the references so far, so that what was learnt of an earlier one is known to be stale.
  [[nodiscard]] std::size_t reference_number() const { return reference_number_; }
  /// What making the inputs and the expected values took; 0 before that.
  [[nodiscard]] double reference_seconds() const { return reference_s_; }
  /// About what a winner's audit still takes, when it is hurried.
  [[nodiscard]] double audit_seconds() const;
  [[nodiscard]] std::uint64_t device_bytes() const { return device_bytes_; }
  [[nodiscard]] bool faults_spread() const { return pool_.faults_spread(); }

  /// Keeps the machine code that the driver made of the candidate's PTX, for verdicts in `folder`.
  void keep_code(const Candidate& candidate, const std::filesystem::path& folder);

  /// The candidate whose outputs are the expected ones; null while there is none.
  [[nodiscard]] const Candidate* reference() const { return reference_ ? &*reference_ : nullptr; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// Why the first configuration is not the reference, if it has been tried and is not.
  [[nodiscard]] const std::optional<Verdict>& first_failure() const { return first_failure_; }

  /// True when the first configuration was to be the reference, and another has taken its place.
  [[nodiscard]] bool replaced_reference() const {
    return reference_ && reference_->id != plan_.reference->candidate.id;
  }
  /// True while the expected values come from one that must win an election to be believed.
  [[nodiscard]] bool has_unproven_reference() const;
  /// True once the machine has failed a run of the reference. Candidates are then checked against another one, or on
  /// fewer inputs, so a later run must not reuse what is found.
  [[nodiscard]] bool checks_are_makeshift() const { return checks_are_makeshift_; }

 private:
  /// Throws InputError when a file of the plan has changed, as the result may then be of anything.
  worker::Outcome send(worker::Job job);
  /// Runs the reference again where the worker has lost its outputs.
  worker::Outcome run_renewing(const worker::Job& job, const std::vector<worker::Assemble>& files);
  /// Gives the candidate's verdict if it and all before it fail, so that there is no reference yet.
  std::optional<Verdict> find_reference(const Candidate& wanted);
  /// Sets reference_ if it succeeds. Throws ReferenceFailed unless another may take its place.
  Verdict try_reference(const Candidate& reference);

  WorkerPool& pool_;
  std::size_t problem_;
  const Plan& plan_;
  const PlanFolder& folder_;
  CandidateTable& table_;
  std::string other_device_;
  std::uint64_t device_bytes_ = 0;  ///< That the plan may use.
  std::optional<Candidate> reference_;
  std::optional<Verdict> first_failure_;
  std::map<std::string, Verdict> failed_references_;  ///< By ID. A hang is not waited for twice.
  std::map<InputSet, bool> prepared_;
  double reference_s_ = 0;
  std::size_t harder_sets_ = 0;  ///< That the reference has.
  std::size_t reference_number_ = 0;
  std::size_t next_stand_in_ = 0;
  bool checks_are_makeshift_ = false;
};

/// Measures until every queue is drained or the budget allows no more. All runners are on `pool`. It stays with one
/// problem while that has work, since its buffers are in place; under a budget, problems take turns. `measured` hears
/// each problem's number after each of its candidates.
void work_through_queues(std::deque<DeviceRunner>& runners, WorkerPool& pool, const Budget& budget,
                         const std::function<void(std::size_t)>& measured = {});

}  // namespace ptxtune::supervisor
