#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "formats/verdicts.hpp"

/// How many samples, of how many runs, the worker and the race take.
namespace ptxtune::worker {

/// A run this long warms the GPU by itself, and is sampled sparingly.
inline constexpr double kLongRunMs = 20;

/// The samples of a candidate's first, brief measurement in a race. Long ones vary less, so fewer will do.
inline std::uint32_t screening_samples(std::uint32_t repeats, double sample_ms) {
  constexpr double kSteadySampleMs = 0.3;
  return std::clamp(repeats / 4, 1U, sample_ms > kSteadySampleMs ? 3U : 5U);
}

/// The untimed runs before those samples.
inline std::uint32_t screening_warm_ups(std::uint32_t asked, double run_ms) {
  constexpr double kWarmUpMs = 1;
  const double affordable = run_ms > kLongRunMs ? 0 : std::max(1.0, kWarmUpMs / std::max(run_ms, 1e-6));
  return static_cast<std::uint32_t>(std::min<double>(asked, affordable));
}

enum class Precision { kBrief, kFinal };

/// The runs in a sample under `batch` auto: enough to make the events' own time a few percent of a brief sample, and
/// about one percent of a finalist's. The steps are coarse so that separate runs choose alike.
inline std::uint32_t auto_batch(double run_ms, Precision precision) {
  const bool brief = precision == Precision::kBrief;
  if (run_ms < 0.012) return brief ? 32 : 100;
  if (run_ms < 0.048) return brief ? 8 : 32;
  if (run_ms < 0.192) return brief ? 4 : 8;
  return 1;
}

inline void add_flag(Verdict& verdict, std::string_view flag) {
  if (std::ranges::count(verdict.flags, flag) == 0) verdict.flags.emplace_back(flag);
}

}  // namespace ptxtune::worker
