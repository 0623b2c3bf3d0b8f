#pragma once

#include <filesystem>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "formats/run_options.hpp"
#include "planner/planner.hpp"
#include "search/search.hpp"
#include "spec/settle.hpp"

namespace ptxtune::tune {

struct Options {
  std::filesystem::path folder;
  planner::Options planner;
  RunOptions run;
  search::Options search;
  /// The budget counts from here.
  Clock::time_point began = Clock::now();

  [[nodiscard]] std::filesystem::path verdicts_file() const { return folder / "verdicts.json"; }
  [[nodiscard]] std::filesystem::path sweep_file() const { return folder / "sweep.json"; }
  [[nodiscard]] SearchInfo search_info() const {
    return {std::string(to_string(search.strategy)), search.evals, search.seed};
  }
};

/// Compiles what the search proposes while a runner process measures it, and leaves plan.json and verdicts.json, or
/// sweep.json, in the folder. Returns the runner's exit code; with kDone or kNo, the verdicts are this run's. Call
/// catch_interrupts() first.
ExitCode tune(const spec::Problems& problems, const Options& options);

}  // namespace ptxtune::tune
