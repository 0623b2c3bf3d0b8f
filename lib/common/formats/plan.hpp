#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.hpp"
#include "formats/check.hpp"
#include "formats/knob.hpp"
#include "formats/launch.hpp"
#include "formats/metrics.hpp"
#include "formats/size_probes.hpp"
#include "input/json.hpp"

namespace ptxtune {

inline constexpr std::string_view kPlanSchema = "ptxtune.plan.v1";

enum class Stopping { kRace, kFixed };
enum class CacheMode { kWarm, kCold };

struct MeasureSettings {
  std::uint32_t warmup = 5;
  std::uint32_t repeats = 100;
  Stopping stopping = Stopping::kRace;
  CacheMode cache = CacheMode::kWarm;
  double timeout_s = 10;
  std::uint32_t batch = 0;  ///< Runs in a sample; 0 is "auto".
  Objective objective = Objective::kTime;
  bool operator==(const MeasureSettings&) const = default;
};

enum class GateVerdict { kClean, kCaveat, kRefused };

struct Gate {
  GateVerdict verdict = GateVerdict::kCaveat;
  std::string reason = "not analysed";
  bool operator==(const Gate&) const = default;
};

/// The work in one run, as the spec declares it.
struct Work {
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint64_t> flops;
  bool operator==(const Work&) const = default;
};

/// In JSON, the first launch's fields stand in the candidate itself and the others under `steps`.
struct Candidate {
  std::string id;
  Config dims;
  bool unsafe_candidate = false;
  Gate gate;
  std::uint32_t warmup = 5;
  std::uint32_t repeats = 100;
  std::vector<Launch> launches;
  std::vector<Buffer> buffers;    ///< Added to the plan's; one with the same name replaces the plan's.
  std::vector<TraceField> trace;  ///< Likewise, by path.
  Work work;                      ///< Only where it differs from the plan's.
  /// Where the plan's order is not the one that the user wrote: its place in that, compared number by number.
  std::vector<std::uint32_t> listed;
  double extra_ms = 0;  ///< Added to each sample: work that every run needs, and that was timed elsewhere.
  bool stagger = true;  ///< False where its compiler rules races out, so that the audit need not provoke them.
  bool operator==(const Candidate&) const = default;
};

enum class Exclusion { kRefused, kCompileError, kOverLimit, kProgramError };

struct Excluded {
  std::string id;
  Config dims;
  Exclusion status = Exclusion::kCompileError;
  std::string detail;
  bool operator==(const Excluded&) const = default;
};

/// What supplies the expected values that checks leave empty. It is whole, so a shard or `--only` can run it.
struct Reference {
  /// kPlain is a configuration that nobody named, which reaches the result by simpler means than the others. It is
  /// trusted where it runs. Where it cannot, the first configuration stands in, as for kFirst.
  enum class Kind { kConfiguration, kKernel, kFirst, kPlain };
  Kind kind = Kind::kConfiguration;
  Candidate candidate;
  /// For kPlain: an expression as in a Condition. A run for which it is 0 only did what the reference does, so their
  /// agreement is no check.
  std::string independent_if;
  bool operator==(const Reference&) const = default;
};

/// A name for a Quantity; later sizes may use earlier ones.
struct NamedSize {
  std::string name;
  Quantity value = std::int64_t{0};
  bool operator==(const NamedSize&) const = default;
};

struct Plan {
  std::string kernel;
  std::string arch;              ///< "sm_90".
  std::string compiler;          ///< "NVRTC 13.0"; empty for supplied PTX.
  std::uint32_t min_driver = 0;  ///< The oldest driver branch that takes the PTX, such as 580; 0 when unknown.
  ProblemValues problem;
  std::optional<std::string> allow_unsafe_reason;
  MeasureSettings measure;
  Work work;
  Json workload;  ///< A workload's own description, such as its dispatch plan. The runner never reads it.
  Json formulas;  ///< The spec's expressions, for launching at other problems; see launch/formulas.hpp.
  SizeProbes probes;
  /// Names the inputs where the buffers alone do not, because they vary with the kernels; see inputs_digest().
  std::string inputs;
  /// Its inputs, and any expected files, are from a run of the reference in the user's program; nobody stated them.
  /// So integer inputs are never varied, and outputs may differ as those of right kernels do (worker/kinship.hpp).
  bool recorded = false;
  std::vector<NamedSize> sizes;
  std::vector<Buffer> buffers;
  std::vector<Check> checks;
  std::optional<Reference> reference;
  std::optional<std::string> start;  ///< The ID of the configuration that reports put beside the winner.
  std::vector<Knob> knobs;           ///< Where the source defines the dimensions. No result depends on them.
  std::vector<TraceField> trace;
  std::vector<Condition> conditions;
  std::vector<Output> outputs;
  std::vector<Excluded> excluded;
  std::vector<Candidate> candidates;
  bool operator==(const Plan&) const = default;
};

}  // namespace ptxtune
