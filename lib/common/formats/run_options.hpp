#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/sweep.hpp"

namespace ptxtune {

/// The runner's flags. What is empty is left as the plan has it.
struct RunOptions {
  std::optional<double> timeout_s;
  std::optional<double> budget_s;
  std::optional<Stopping> stopping;
  std::optional<CacheMode> cache;
  std::optional<Objective> objective;
  std::uint32_t device = 0;
  bool all_devices = false;
  std::uint32_t idle_processes = 0;  ///< That hold the GPU without using it, and so do not make it shared.
  std::optional<Shard> shard;
  std::optional<std::string> only;
  std::optional<std::filesystem::path> save_outputs;
  bool fresh = false;
  bool counters = false;
  bool winner_only = false;  ///< No other finalist is audited, but `start` is.
  Selection selection;       ///< Counts only for a sweep.
};

/// The options as the runner's command line spells them.
std::vector<std::string> runner_arguments(const RunOptions& options);

/// The plan's settings with the options put over them.
MeasureSettings effective_settings(MeasureSettings planned, const RunOptions& options);

}  // namespace ptxtune
