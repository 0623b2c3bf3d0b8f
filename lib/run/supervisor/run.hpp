#pragma once

#include <filesystem>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "formats/run_options.hpp"

namespace ptxtune::supervisor {

class Intake;
struct Station;

struct RunRequest {
  std::filesystem::path plan;
  std::filesystem::path output;
  RunOptions options;
};

/// Measures a plan, or a sweep's plans, and writes its verdicts. Whatever ends the run, finished verdicts are on disk.
ExitCode run_plan(const RunRequest& request);

/// The same, with workers that are there already. The budget counts from `began`.
ExitCode run_on(Station& station, const RunRequest& request, Intake& intake, Clock::time_point began);

}  // namespace ptxtune::supervisor
