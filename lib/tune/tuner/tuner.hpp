#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "planner/pool.hpp"
#include "spec/settle.hpp"
#include "tuner/options.hpp"
#include "tuner/runner_link.hpp"

namespace ptxtune::tune {

struct Tuned {
  ExitCode code = ExitCode::kDone;
  std::optional<std::filesystem::path> results;  ///< For read_results(). Nothing after an interrupt.
};

/// Owns the compilers and the GPU's workers, and runs jobs on them, one after another. Each job has its own spec,
/// compiler and folder. Both kinds of process start when a job first needs them, and again when they have been lost.
///
/// It must stay on the thread that made it, because the runner dies with that thread. Call catch_interrupts() first.
class Tuner {
 public:
  Tuner() = default;
  Tuner(const Tuner&) = delete;
  Tuner& operator=(const Tuner&) = delete;
  ~Tuner();

  /// Starts the runner for such a job, and does not wait for it.
  void prepare(const RunOptions& options);
  /// Compiles what the search proposes while the runner measures it. Leaves the plan and the results in the folder.
  Tuned tune(const spec::Problems& problems, const Options& options);
  /// The same job without a runner: plans every configuration. Gives each problem's plan.
  std::vector<Plan> plan(const spec::Problems& problems, const std::filesystem::path& folder,
                         const planner::Options& options);

 private:
  planner::Pool& compilers(const planner::Options& options);

  News news_;
  std::optional<RunnerLink> runner_;
  std::optional<planner::Pool> compilers_;
};

}  // namespace ptxtune::tune
