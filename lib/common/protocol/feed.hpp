#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "formats/sweep.hpp"

/// The messages between a tuner and its runner, `ptxtune-runner --feed DEVICE [alone]`, over a Channel at kFd.
///
/// The runner starts its workers at once, and sends DeviceReady as soon as it knows the GPU. Then it takes one job
/// after another, until the channel closes.
///
/// A job begins with Open. Any number of Measure and Exclude messages follow, as their files appear in the plan's
/// folder, then End. The runner answers each Measure with one Measured, in any order, and at once for one that an
/// earlier run finished; an unsafe one is answered `not_run` and measured after End. Then it races the finalists,
/// writes the results and sends Closed. It may do so sooner (budget, signal, failed reference, error), and then passes
/// over the rest of that job. After a signal or a machine's error it takes no other.
///
/// The runner owns the results, their locks and their journals; the tuner owns plan.json and all that is printed.
namespace ptxtune::feed {

inline constexpr int kFd = 3;

struct Problem {
  ProblemValues values;  ///< As in PlannedProblem, like the next two.
  double weight = 1;
  std::string name;
  Plan head;  ///< Without candidates.
  static auto members(auto& m) { return std::tie(m.values, m.weight, m.name, m.head); }
};
struct Open {
  std::vector<std::string> arguments;  ///< Those of a runner that is not fed.
  double spent_s = 0;                  ///< Of the budget.
  std::vector<Problem> problems;
  SearchInfo search;
  bool frees_at_once = false;  ///< The job's GPU memory is free before Closed is sent.
  static auto members(auto& m) { return std::tie(m.arguments, m.spent_s, m.problems, m.search, m.frees_at_once); }
};
struct Measure {
  std::size_t problem = 0;
  Candidate candidate;
  /// If it was slow to compile: in the plan and the verdicts, it stands before this many that were sent.
  std::size_t overtaken_by = 0;
  static auto members(auto& m) { return std::tie(m.problem, m.candidate, m.overtaken_by); }
};
struct Exclude {
  std::size_t problem = 0;
  Excluded excluded;
  static auto members(auto& m) { return std::tie(m.problem, m.excluded); }
};
/// A candidate that may never come. Its code is assembled if there is nothing else to assemble.
struct Foresee {
  Candidate candidate;
  static auto members(auto& m) { return std::tie(m.candidate); }
};
/// The last candidates are being compiled, and no further one depends on a verdict.
struct Ending {
  static auto members(auto& /*m*/) { return std::tie(); }
};
struct End {
  bool complete = true;  ///< False when the tuner stopped early because the budget ran out.
  static auto members(auto& m) { return std::tie(m.complete); }
};

struct DeviceReady {
  DeviceInfo device;
  static auto members(auto& m) { return std::tie(m.device); }
};
struct Measured {
  std::size_t problem = 0;
  Verdict verdict;
  static auto members(auto& m) { return std::tie(m.problem, m.verdict); }
};
/// For Budget::owe().
struct Owing {
  double seconds = 0;
  static auto members(auto& m) { return std::tie(m.seconds); }
};
struct Said {
  log::Level level = log::Level::kInfo;
  std::string text;
  static auto members(auto& m) { return std::tie(m.level, m.text); }
};
/// Also comes outside a job, from a runner that cannot go on.
struct Closed {
  ExitCode code = ExitCode::kDone;  ///< That of a runner that is not fed.
  std::string error;
  static auto members(auto& m) { return std::tie(m.code, m.error); }

  [[nodiscard]] bool has_results() const { return code == ExitCode::kDone || code == ExitCode::kNo; }
  [[nodiscard]] bool ends_runner() const { return !has_results() && code != ExitCode::kBadInput; }
};

using ToRunner = std::variant<Open, Measure, Exclude, Foresee, Ending, End>;
using FromRunner = std::variant<DeviceReady, Measured, Owing, Said, Closed>;

std::string encode(const ToRunner& message);
std::string encode(const FromRunner& message);
/// Throw InputError on a garbled message.
ToRunner decode_to_runner(std::string_view message);
FromRunner decode_from_runner(std::string_view message);

}  // namespace ptxtune::feed
