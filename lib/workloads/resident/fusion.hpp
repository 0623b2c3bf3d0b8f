#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptx/resident/fused_loop.hpp"
#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

struct Fusion {
  FusedLoop loop{};
  u32 fingerprint = 0;
  u32 depth = 0;       ///< The most steps in a rule.
  u32 variables = 1;   ///< The most in a rule.
  bool wide = false;   ///< Some column has 8 bytes.
  bool words = false;  ///< It is not a linear loop; see fused_loop.hpp.
};

struct LoopAnalysis {
  u32 region = 0;
  std::optional<Fusion> fusion;
  std::string obstacle;  ///< Why there is none.
};

struct AnalysedSchedule {
  Schedule schedule;
  std::vector<LoopAnalysis> loops;
};

/// Finds, for each loop of a valid schedule, whether it is a fixed point that can be fused, by what its ops compute.
/// A plain region with joins is listed too, if it can be fused.
std::vector<LoopAnalysis> analyse_loops(const Schedule& schedule);

bool fuses_any(const std::vector<LoopAnalysis>& loops);

}  // namespace ptxtune::resident
