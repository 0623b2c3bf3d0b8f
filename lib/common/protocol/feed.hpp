#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <variant>

#include "formats/sweep.hpp"

/// The messages between `ptxtune tune` and `ptxtune-runner DIR/plan.json -o FILE --feed FD`, over a Channel.
///
/// The runner starts its workers at once and sends DeviceReady as soon as it knows the GPU. Tune sends Start, then any
/// number of Candidate and Excluded messages as their files appear in DIR, then End. The runner answers each Candidate
/// with one Verdict, in any order, and at once for one that an earlier run finished; an unsafe one is answered
/// `not_run` and measured after End. Then it races the finalists, writes FILE and exits with the code of a plain run.
/// It may stop sooner (budget, signal, failed reference, machine error), which tune sees as a closed channel. The
/// runner owns FILE, its lock and its journal; tune owns plan.json and the progress line.
///
/// For a sweep, tune begins with the SweepPlan, and each problem has its own Start. In both directions, About names the
/// problem of the messages that follow it. One End serves all.
namespace ptxtune::feed {

struct Start {
  Plan plan;  ///< Without candidates.
  SearchInfo search;
  static auto members(auto& m) { return std::tie(m.plan, m.search); }
};
struct End {
  bool complete = true;  ///< False when tune stopped early because the budget ran out.
  static auto members(auto& m) { return std::tie(m.complete); }
};
struct DeviceReady {
  DeviceInfo device;
  static auto members(auto& m) { return std::tie(m.device); }
};
struct About {
  std::size_t problem = 0;
  static auto members(auto& m) { return std::tie(m.problem); }
};
/// The next Candidate was slow to compile. In the plan and the verdicts, it stands before this many that were sent.
struct Overtaken {
  std::size_t by = 0;
  static auto members(auto& m) { return std::tie(m.by); }
};

using ToRunner = std::variant<Start, Candidate, Excluded, End, SweepPlan, About, Overtaken>;
using FromRunner = std::variant<DeviceReady, Verdict, About>;

std::string encode(const ToRunner& message);
std::string encode(const FromRunner& message);
/// Throw InputError on a garbled message.
ToRunner decode_to_runner(std::string_view message);
FromRunner decode_from_runner(std::string_view message);

}  // namespace ptxtune::feed
