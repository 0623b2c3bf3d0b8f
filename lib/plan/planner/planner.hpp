#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "planner/problem_planner.hpp"
#include "spec/settle.hpp"

namespace ptxtune::planner {

/// The most configurations in one plan, which keeps plan.json under the limit for JSON files.
inline constexpr std::uint64_t kMaxPlanned = 500'000;

struct Options {
  std::optional<std::string> allow_unsafe_reason;
  unsigned jobs = 0;  ///< Compilers at once; 0 is one for each core.
  Caller caller;
};

/// Makes candidates of a spec's configurations on all cores. Call begin(), then submit() and head() in any order.
class Planner {
 public:
  /// Starts the compilers and reads the inputs. The first three must outlive it, and `pool` serves no other meanwhile.
  Planner(const spec::Problems& problems, OutputFolder& folder, Pool& pool, MakeBlueprint make_blueprint,
          const Options& options);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner();

  /// True when there is something to compile and neither flag nor spec names an architecture.
  [[nodiscard]] bool needs_arch() const {
    return (shop_.toolchain || planners_.front().has_compile_command()) && arch_.empty();
  }
  [[nodiscard]] std::vector<Arch> project_architectures() const { return planners_.front().project_architectures(); }
  /// Starts on the references. `local_arch` counts only when needs_arch(). `cuda_version` saves asking the driver.
  void begin(const std::string& local_arch, int cuda_version = 0);

  /// Returns at once; `done` is called from another thread.
  void submit(std::size_t problem, Config config, std::function<void(Built)> done) {
    planners_[problem].submit(std::move(config), std::move(done));
  }
  /// The plan without candidates; waits for the reference, and runs a reference command. Throws InputError when either
  /// fails.
  Plan head(std::size_t problem);
  /// After head(): changes when the code of the reference, or else of the first candidate, does.
  [[nodiscard]] const std::string& code_digest(std::size_t problem) const { return planners_[problem].code_digest(); }

 private:
  void stop();

  const spec::Problems& problems_;
  std::string arch_;
  std::string compiler_names_;
  Workshop shop_;
  std::deque<ProblemPlanner> planners_;
  std::set<std::size_t> homes_;  ///< The problems around which a reference command is asked.
};

/// The number of legal configurations, summed over the problems. Throws InputError when they are too many for one plan.
std::uint64_t plannable_count(const spec::Problems& problems);

}  // namespace ptxtune::planner
