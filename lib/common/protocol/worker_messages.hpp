#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "formats/input_sets.hpp"
#include "formats/verdicts.hpp"

/// What the supervisor and a worker say to each other.
namespace ptxtune::worker {

/// The descriptors that a worker inherits.
inline constexpr int kChannelFd = 3;
inline constexpr int kHeartbeatFd = 4;
inline constexpr int kReferenceFd = 5;  ///< The reference's outputs, which outlive the worker.

/// Comes before the problem's first Job. Not answered.
struct Setup {
  Plan plan;  ///< Without candidates; `measure` holds the settings in force.
  std::string folder;
  std::uint64_t free_bytes = 0;
  std::size_t problem = 0;  ///< Its place in a sweep.
  static auto members(auto& m) { return std::tie(m.plan, m.folder, m.free_bytes, m.problem); }
};

/// Ends a job: its problems and their memory are given up. Answered by an empty Outcome.
struct Forget {
  static auto members(auto& /*m*/) { return std::tie(); }
};

/// Puts a PTX file's machine code in the cache, in the background. Answered by Assembled, whether it could or not.
struct Assemble {
  std::string path;
  /// With any, it is the code of the copy that Probe::kStagger runs these kernels from.
  std::vector<std::string> staggered;
  auto operator<=>(const Assemble&) const = default;
  static auto members(auto& m) { return std::tie(m.path, m.staggered); }
};

/// No sample that may choose a winner is taken until the GPU has worked for this long. Answered by an empty Outcome.
struct WarmUp {
  double seconds = 0;
  static auto members(auto& m) { return std::tie(m.seconds); }
};

/// The inputs of a checking run, and whose outputs it is compared with.
struct Basis {
  enum class Against {
    kPlan,  ///< The plan's files or its reference.
    kPeer,  ///< The last candidate that a kReference job ran on this basis. The planned inputs must come first.
  };
  InputSet inputs = InputSet::kPlanned;
  Against against = Against::kPlan;
  auto operator<=>(const Basis&) const = default;
  static auto members(auto& m) { return std::tie(m.inputs, m.against); }

  [[nodiscard]] Basis on(InputSet others) const { return {others, against}; }
  [[nodiscard]] bool has_planned_inputs() const { return inputs == InputSet::kPlanned; }
};
inline constexpr Basis kPeerBasis{.against = Basis::Against::kPeer};

/// One end of a buffer.
struct Edge {
  enum class Side { kEnd, kStart };
  std::string buffer;
  Side side = Side::kEnd;
  auto operator<=>(const Edge&) const = default;
  static auto members(auto& m) { return std::tie(m.buffer, m.side); }
};

/// How long an audit may go on; worker/audit.cpp has the numbers.
enum class Effort { kHurried, kFinalist, kLeader };

/// Where a trial puts the buffers. Each includes those before it.
enum class Placing { kAsMeasured, kLeastAligned, kAgainstPages };

/// Answered by an Outcome.
struct Job {
  enum class Kind {
    kReference,  ///< Run the candidate from fresh state, and keep its outputs as the expected ones of `basis`.
    kRenew,      ///< Run the reference again, for the expected values of `basis` that were lost.
    kMeasure,    ///< Check, sample as the stopping rule says, and check again.
    kSample,     ///< One turn in the race.
    kRecheck,    ///< One checking run on `basis`. Then save the outputs if there is a folder for them.
    kRunOn,      ///< A checking run on the planned inputs, then one on `basis` over all that it left behind.
    kAudit,      ///< Many checking runs, and one on each of `inputs`. On kPeerBasis, against its own first run.
    kProbe,      ///< Try to bring a fault out, by `probe`. On kPeerBasis, likewise.
    kPerturb,    ///< Change single input elements, and compare with `basis`, which must hold its own outputs.
    kSurvey,     ///< Run nothing, and look at the expected values of `basis`.
    kSketch,     ///< Run nothing, and give the planned expected values as verdicts keep them.
    kRunBare,    ///< One unchecked run with neither guard bands nor poison, for a sanitizer to watch.
    kTrial,      ///< A checking run on `basis`, and more with the buffers placed as a caller may; see worker/trial.hpp.
    kUnwritten,  ///< Find the `out` buffers with an `init` of which it leaves elements alone.
    kExpect,     ///< Run nothing, and take `files` as the expected values of `basis`.
    kKeepCode,   ///< Run nothing, and put the cubins that the driver makes of its PTX at kept_cubin(save_folder).
    kLoop,       ///< Run without a pause, and read the energy counter over `seconds`.
    kCount,      ///< Run under the profiler, and read the hardware counters.
  };
  Kind kind = Kind::kMeasure;
  Candidate candidate;
  double cutoff_ms = 0;           ///< kMeasure: anything slower is out of the race. 0 when nothing is.
  std::uint32_t samples = 0;      ///< kSample.
  std::uint32_t batch = 1;        ///< kSample: used if the candidate can be batched.
  double run_ms = 0;              ///< kSample, kRecheck, kCount: about how long a run really takes.
  std::uint32_t own_workers = 1;  ///< Processes on this GPU that are not other users.
  std::string save_folder;
  Basis basis;
  Effort effort = Effort::kFinalist;  ///< kAudit, kProbe.
  std::size_t problem = 0;
  Flush flush = Flush::kWrite;   ///< kSample.
  std::vector<InputSet> inputs;  ///< kAudit, and a kProbe that staggers.
  Probe probe = Probe::kGuardContents;
  std::vector<Edge> edges;                   ///< Those that a probe of guards is to cover.
  Alignments alignment;                      ///< kTrial: the least that each buffer is given.
  Placing placing = Placing::kAsMeasured;    ///< kTrial.
  std::map<std::string, std::string> files;  ///< kExpect: by buffer.
  bool follows_programs = false;             ///< The tuner's programs have had the GPU since the last job.
  double seconds = 0;                        ///< kLoop.
  static auto members(auto& m) {
    return std::tie(m.kind, m.candidate, m.cutoff_ms, m.samples, m.batch, m.run_ms, m.own_workers, m.save_folder,
                    m.basis, m.effort, m.problem, m.flush, m.inputs, m.probe, m.edges, m.alignment, m.placing, m.files,
                    m.follows_programs, m.seconds);
  }
};

using Request = std::variant<Setup, Assemble, WarmUp, Job, Forget>;

/// The first message, sent before the context exists. The driver's version is not final yet.
struct Found {
  DeviceInfo device;
  std::uint32_t visible_devices = 0;
  bool under_mps = false;
  static auto members(auto& m) { return std::tie(m.device, m.visible_devices, m.under_mps); }
};
struct Ready {
  DeviceInfo device;
  std::uint64_t free_bytes = 0;
  bool watches_clocks = false;
  bool counts_energy = false;
  static auto members(auto& m) { return std::tie(m.device, m.free_bytes, m.watches_clocks, m.counts_energy); }
};
struct Assembled {
  Assemble order;
  static auto members(auto& m) { return std::tie(m.order); }
};

/// What the expected values of one check are, in elements.
struct Survey {
  std::uint64_t telling = 0;     ///< Neither zero, NaN, left out, nor what the buffer starts with.
  std::uint64_t cleared = 0;     ///< Zero, over poison or another number.
  std::uint64_t new_nans = 0;    ///< NaN, where the buffer does not start with it.
  std::uint64_t overflowed = 0;  ///< Infinite, or nearly so.
  static auto members(auto& m) { return std::tie(m.telling, m.cleared, m.new_nans, m.overflowed); }
};

/// What the outputs did when one input element was changed.
enum class Response { kNone, kUnclear, kChanged };
/// Each round changes one element of each input.
inline constexpr std::size_t kMostPerturbingRounds = 96;

/// What one run takes, in a loop.
struct Draw {
  double energy_mj = 0;
  double gross_mj = 0;  ///< What its noise goes by: more, where the energy of preparing runs had to be taken off.
  double power_w = 0;
  std::uint32_t celsius = 0;  ///< At the loop's end; 0 where it is not known.
  static auto members(auto& m) { return std::tie(m.energy_mj, m.gross_mj, m.power_w, m.celsius); }
};

/// What a job found besides its verdict.
struct Findings {
  std::vector<Survey> surveys;      ///< kSurvey: by check.
  bool has_finite_inputs = true;    ///< kSurvey.
  std::vector<Response> responses;  ///< kPerturb: for the same elements in every candidate, as far as time allowed.
  bool changes_variables = false;   ///< kAudit, where an input never varied: a run changes its modules' variables.
  bool is_slower_afresh = false;    ///< Likewise: it is much slower from fresh state than on its next run.
  bool is_void = false;             ///< kProbe: it does not apply or could not be made, whatever the verdict says.
  std::vector<Answer> answers;      ///< kSketch: by check.
  std::vector<std::string> partly_written;  ///< kUnwritten.
  bool has_constant_input = false;          ///< kSurvey: some given floats are all alike, as in a warm-up.
  std::vector<InputSet> lost;               ///< The job was not done, as it needs a kRenew on these.
  Draw draw;                                ///< kLoop.
  std::map<std::string, double> counters;   ///< kCount: by metric.
  std::string obstacle;                     ///< kLoop, kCount: why the machine gave no figure, with the fix.
  static auto members(auto& m) {
    return std::tie(m.surveys, m.has_finite_inputs, m.responses, m.changes_variables, m.is_slower_afresh, m.is_void,
                    m.answers, m.partly_written, m.has_constant_input, m.lost, m.draw, m.counters, m.obstacle);
  }
};

struct Outcome {
  Verdict verdict;
  /// After a kMeasure under fixed stopping: how long the GPU then took for a fixed number of cycles. Else 0.
  double pace_ms = 0;
  Findings findings;
  static auto members(auto& m) { return std::tie(m.verdict, m.pace_ms, m.findings); }
};
/// The worker cannot go on, through no fault of a candidate.
struct GaveUp {
  ExitCode code = ExitCode::kMachine;
  std::string message;
  static auto members(auto& m) { return std::tie(m.code, m.message); }
};

using Reply = std::variant<Found, Ready, Assembled, Outcome, GaveUp>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
/// Throw InputError on a garbled message.
Request decode_request(std::string_view message);
Reply decode_reply(std::string_view message);

}  // namespace ptxtune::worker
