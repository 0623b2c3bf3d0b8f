#pragma once

#include <filesystem>
#include <functional>

#include "base/clock.hpp"
#include "formats/run_options.hpp"
#include "planner/planner.hpp"
#include "search/search.hpp"

namespace ptxtune::tune {

/// Of one job.
struct Options {
  std::filesystem::path folder;
  planner::Options planner;
  RunOptions run;
  search::Options search;
  /// The budget counts from here.
  Clock::time_point began = Clock::now();
  /// If set, it gets each candidate's first verdict. The race or the audit may still change that.
  std::function<void(const ProblemValues& problem, const Verdict& verdict)> on_verdict;

  [[nodiscard]] SearchInfo search_info() const {
    return {std::string(to_string(search.strategy)), search.evals, search.seed};
  }
};

}  // namespace ptxtune::tune
