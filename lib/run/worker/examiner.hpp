#pragma once

#include "arrays/poison.hpp"
#include "formats/plan.hpp"
#include "protocol/heartbeat.hpp"
#include "worker/checker.hpp"
#include "worker/mismatch.hpp"
#include "worker/pipeline.hpp"
#include "worker/timer.hpp"

namespace ptxtune::worker {

/// A candidate that is ready to run, and the verdict that it is earning.
struct Subject {
  const Candidate& candidate;
  Pipeline& pipeline;
  Verdict& verdict;
};

/// What the buffers without an `init` hold before a checking run.
struct Poisons {
  Poison outputs = Poison::kNone;
  Poison scratch = Poison::kNone;
  Poison shared = Poison::kNone;  ///< Shared memory, before each launch.
};

/// Makes checking runs: poisons, runs, and judges the trace, the guard bands and the outputs.
class Examiner {
 public:
  struct Tools {
    driver::Stream& stream;
    Inspector& inspector;
    Heartbeat& heartbeat;
    Memory& memory;
    Timer& timer;
  };

  Examiner(const Plan& plan, std::size_t problem, const PlanFolder& folder, const Sizes& sizes, const Tools& tools);

  /// Gives the buffers the candidate's definitions and the inputs of `basis`. Runs are judged on it from here on.
  void bind(const Candidate& candidate, Basis basis);

  void poison(Poisons poisons);
  /// One checking run; returns its time. Throws a Rejection when it fails.
  double check(const Subject& subject, Poisons poisons);
  /// Runs the reference, and keeps its outputs as the expected ones. It must be able to repeat them.
  void adopt(const Subject& reference);

  /// Runs it again, after LostValues.
  void renew(const Subject& reference);

  /// Takes the expected values from these files of the plan, by buffer.
  void expect(const std::map<std::string, std::string>& files) { expectations_.adopt(basis_, files); }

  /// Runs once on inputs that have been tampered with, and judges nothing.
  void run_unchecked(const Subject& subject);

  [[nodiscard]] Basis basis() const { return basis_; }
  [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }
  [[nodiscard]] const Tools& tools() const { return with_; }
  [[nodiscard]] Checker& checker() { return checker_; }
  /// False when some check has no expected result on that basis.
  [[nodiscard]] bool covers_every_check(Basis basis) const;
  [[nodiscard]] bool holds_other_bases() const { return expectations_.holds_other_bases(); }
  void release_other_bases() { expectations_.release_other_bases(); }

 private:
  void fill(Role role, Poison poison);
  void run_afresh(const Subject& reference);
  /// Runs once from restored buffers, records the trace, and judges all but the plan's checks. Returns the time.
  double observe(const Subject& subject, Poison shared = Poison::kNone);
  void judge(const Subject& subject, Poisons poisons);
  /// What a run over other poison shows of its cause; empty when the poison has no part in it.
  std::string_view cause_of(const Mismatch& mismatch, const Subject& subject, Poisons poisons);

  const Plan& plan_;
  const Sizes& sizes_;
  Tools with_;
  Expectations expectations_;
  Kinship kinship_;
  Checker checker_;
  Basis basis_;
  std::vector<Buffer> buffers_;
};

}  // namespace ptxtune::worker
