#pragma once

#include <utility>

#include "base/signals.hpp"
#include "protocol/budget.hpp"

namespace ptxtune::supervisor {

/// Thrown to end a wait when the run is interrupted or out of time.
struct Stopped {};

/// Ends a run's steps when the budget does.
class Timekeeper {
 public:
  explicit Timekeeper(Budget budget) : budget_(std::move(budget)) {}

  [[nodiscard]] const Budget& budget() const { return budget_; }
  /// Throws Stopped when the step under way must end.
  void check() const {
    if (!past_budget_ && !budget_.allows_waiting()) throw Stopped{};
  }

  /// Does nothing once a step has been cut short.
  template <typename Step>
  void within_budget(const Step& step) {
    try {
      if (!cut_short_) step();
    } catch (const Stopped&) {
      if (caught_signal() != 0) throw;
      cut_short_ = true;
    }
  }

  /// For what a result cannot do without, such as the winner's audit.
  template <typename Step>
  void past_budget(const Step& step) {
    past_budget_ = true;
    try {
      step();
    } catch (...) {
      past_budget_ = false;
      throw;
    }
    past_budget_ = false;
  }

  void cut_short() { cut_short_ = true; }
  [[nodiscard]] bool was_cut_short() const { return cut_short_; }

 private:
  Budget budget_;
  bool past_budget_ = false;
  bool cut_short_ = false;
};

}  // namespace ptxtune::supervisor
