#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/resize.hpp"
#include "supervisor/device_runner.hpp"

namespace ptxtune::supervisor {

/// One problem of a family, once its winner stands.
struct TunedProblem {
  DeviceRunner& runner;
  CandidateTable& table;
  const PlanFolder& folder;
  std::vector<Service>& services;  ///< Where those that were probed from here go.

  [[nodiscard]] const Plan& plan() const { return runner.plan(); }
};

/// A configuration, with what it takes to launch it at any problem of its family.
struct Portable {
  const TunedProblem* planned = nullptr;  ///< Where `candidate` is from.
  const Candidate* candidate = nullptr;
  const std::vector<formulas::Launch>* launches = nullptr;
  std::vector<const Launch*> code;  ///< By launch.
};

/// A kernel that may ship.
struct Probed : Portable {
  const TunedProblem* home = nullptr;  ///< The problem whose constants its probes vary.
  bool is_start = false;
  worker::Placing placing = worker::Placing::kAgainstPages;
  Service service;
  /// Since its last constant began. Each costs a worker, so it is soon taken to fail whatever is left.
  int crashes = 0;
  bool has_failed = false;  ///< Likewise.
};

/// Checks a family's kernels at problems that were not tuned.
///
/// What is right there is taken from the first of these that works there: the reference command's files, the reference
/// kernel or configuration, `start`, and the other configurations. The first two are trusted. A configuration was only
/// vouched for at the tuned sizes, so no kernel passes where it and `start` differ. Without either, all must agree.
class Trials {
 public:
  enum class Result { kPassed, kFailed, kUnfit };

  /// The arguments must outlive it.
  Trials(const std::vector<TunedProblem>& problems, const formulas::Formulas& formulas, std::deque<Probed>& kernels);

  /// At its home with these values. Making a problem's inputs costs more than running a kernel, so the `others` that
  /// are likely to ask for it get their trials now too.
  Result at(Probed& kernel, const ProblemValues& values, const std::vector<Probed*>& others = {});
  /// At the tuned problem that it was planned for, with no more than this alignment.
  static bool takes(Probed& kernel, const Alignments& alignment);
  /// What it leaves partly unwritten at a tuned problem where it was right.
  static std::vector<std::string> partly_written(const TunedProblem& problem, const Candidate& candidate);

  /// Nothing where it was right at none of the problems. `problems` are in the order in which they are preferred.
  static std::optional<Portable> portable(const std::vector<TunedProblem>& problems, const formulas::Formulas& formulas,
                                          const std::string& id);

 private:
  /// Who gave the expected values of the moment.
  enum class Authority { kNone, kTrusted, kNamed, kStart, kPeer };
  struct Finding {
    Result result = Result::kUnfit;
    std::string detail;
    int crashes = 0;
    bool is_disagreement = false;
    bool is_counted = false;
  };

  static Finding finding_of(const Verdict& verdict);
  static void count(Service& service, const Finding& finding, const std::string& where);
  [[nodiscard]] std::optional<Candidate> moved(const Portable& kernel, const ProblemValues& problem) const;
  Finding run(const Candidate& candidate, const Alignments& alignment, worker::Placing placing);
  /// Makes its outputs the expected ones, if it runs there without a fault of its own.
  bool adopt(const Portable& kernel, const ProblemValues& problem);
  Authority establish(const Probed& asker, const ProblemValues& problem);
  Finding try_kernel(Probed& kernel, const Candidate& candidate, const ProblemValues& problem);
  void try_together(const std::vector<Probed*>& kernels, const ProblemValues& problem);

  const std::vector<TunedProblem>& problems_;
  const formulas::Formulas& formulas_;
  std::deque<Probed>& kernels_;
  DeviceRunner& runner_;  ///< All trials share its buffers.
  std::optional<Portable> named_;
  std::optional<std::string> start_;
  std::vector<Portable> witnesses_;  ///< `start`, and configurations that differ much.
  std::map<std::string, int> crashes_of_others_;
  std::map<std::pair<std::string, ProblemValues>, Finding> findings_;  ///< By ID and problem.
  std::map<std::pair<std::string, ProblemValues>, Finding> failed_as_reference_;
};

}  // namespace ptxtune::supervisor
