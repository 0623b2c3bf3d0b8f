#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "planner/builder.hpp"
#include "spec/settle.hpp"

namespace ptxtune::planner {

/// The most configurations in one plan, which keeps plan.json under the limit for JSON files.
inline constexpr std::uint64_t kMaxPlanned = 500'000;

struct Options {
  std::optional<std::string> allow_unsafe_reason;
  unsigned jobs = 0;  ///< Compilers at once; 0 is one for each core.
};

/// Makes candidates of a spec's configurations on all cores. Call begin(), then submit() and head() in any order.
class Planner {
 public:
  /// Starts the compilers and reads the inputs. `settled` and `folder` must outlive it.
  Planner(const spec::Settled& settled, OutputFolder& folder, const Options& options);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner();

  [[nodiscard]] unsigned jobs() const { return jobs_; }
  /// True when there is source to compile and neither flag nor spec names an architecture.
  [[nodiscard]] bool needs_arch() const;
  /// Starts on the reference. `local_arch` counts only when needs_arch().
  void begin(const std::string& local_arch);

  /// Returns at once; `done` is called from another thread.
  void submit(Config config, std::function<void(Built)> done);
  /// The plan without candidates; waits for the reference, and runs a reference command. Throws InputError when either
  /// fails.
  Plan head();
  /// After head(): changes when the code of the reference, or else of the first candidate, does.
  [[nodiscard]] const std::string& code_digest() const { return code_digest_; }

 private:
  [[nodiscard]] Order order_for(Config config) const;
  [[nodiscard]] std::optional<Order> named_reference_order() const;
  [[nodiscard]] const spec::ReferenceSpec* named_reference() const;
  std::future<Built> start(Order order);
  std::optional<Built> first_candidate();

  const spec::Settled& settled_;
  OutputFolder& folder_;
  unsigned jobs_;
  Plan head_;
  std::string code_digest_;
  std::unique_ptr<compile::Compiler> compiler_;
  std::unique_ptr<Blueprint> blueprint_;
  std::unique_ptr<Modules> modules_;
  std::unique_ptr<Builder> builder_;
  std::future<Built> reference_;
  std::unique_ptr<Pool> pool_;  ///< Last, so that its threads end before what they use.
};

/// Adds a candidate or an excluded configuration to the plan, or throws the fault that it met.
void add_to_plan(Plan& plan, Built built);

/// Throws the Error that belongs to a caught SIGINT or SIGTERM.
void throw_if_interrupted();

}  // namespace ptxtune::planner
