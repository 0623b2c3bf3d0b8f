#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "input/place.hpp"
#include "planner/workshop.hpp"

namespace ptxtune::planner {

/// What became of one configuration.
struct Built {
  std::variant<Candidate, Excluded, std::exception_ptr> result;
  std::string target;  ///< Of its first PTX.
  std::uint32_t min_driver = 0;

  /// Throws the fault that ends the run, if it met one.
  void rethrow_failure() const;
};

struct Order {
  std::string id;
  Config dims;
  std::function<Recipe(const Config&)> recipe;
  /// Where the spec describes a launch of the recipe.
  std::function<spec::Place(const Config&, std::size_t launch)> place;
  std::function<void(Built)> done;    ///< Called once, from one of the pool's threads.
  std::vector<std::uint32_t> listed;  ///< As in a Candidate.
};

/// Takes configurations from recipe to candidate: compiles, checks limits and arguments, gates, and stores the PTX.
class Builder {
 public:
  /// The pool's tasks use this object and the others, so the pool must end first.
  Builder(Workshop& shop, const Plan& head) : shop_(shop), measure_(head.measure), shared_{.buffers = head.buffers} {}

  /// Returns at once.
  void build(Order order);

 private:
  struct Job;
  void advance(const std::shared_ptr<Job>& job);
  [[nodiscard]] bool gather_modules(const std::shared_ptr<Job>& job);
  [[nodiscard]] Built assemble(Job& job) const;

  Workshop& shop_;
  MeasureSettings measure_;
  Plan shared_;  ///< Only its buffers.
};

}  // namespace ptxtune::planner
