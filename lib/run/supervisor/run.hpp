#pragma once

#include <filesystem>
#include <optional>

#include "base/error.hpp"
#include "formats/run_options.hpp"

namespace ptxtune::supervisor {

struct RunRequest {
  std::filesystem::path plan;
  std::filesystem::path output;
  RunOptions options;
  std::optional<int> feed;  ///< The descriptor on which `tune` sends the plan, instead of the file being read.
};

/// Measures a plan, or a sweep's plans, and writes its verdicts. Whatever ends the run, finished verdicts are on disk.
ExitCode run_plan(const RunRequest& request);

}  // namespace ptxtune::supervisor
