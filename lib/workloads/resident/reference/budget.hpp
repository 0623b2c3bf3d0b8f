#pragma once

#include <algorithm>
#include <exception>

#include "ptx/resident/abi.hpp"

namespace ptxtune::resident::cpu {

struct OverBudget : std::exception {};

/// Counts work in steps, never in time, so that a schedule finishes on every machine or on none. A step is about a row
/// that is read or looked up. Memory is paid for too, so the budget also bounds that.
class Budget {
 public:
  explicit Budget(u64 steps) : left_(steps) {}

  [[nodiscard]] u64 left() const { return left_; }
  /// Gives up at once if work that lies ahead cannot be paid for.
  void foresee(u64 steps) const {
    if (steps > left_ - held_back_) throw OverBudget();
  }
  /// Allows only so many more steps, until the next call.
  void ration(u64 steps) { held_back_ = left_ - std::min(left_, steps); }
  void spend(u64 steps) {
    foresee(steps);
    left_ -= steps;
  }
  void allocate(u64 bytes) { spend(steps_for(bytes)); }
  static u64 steps_for(u64 bytes) { return bytes / kBytesPerStep; }

 private:
  static constexpr u64 kBytesPerStep = 4;

  u64 left_;
  u64 held_back_ = 0;
};

/// Gives a loop up early, when its passes show that it is too large. None may take more than a third of the budget.
class LoopForecast {
 public:
  explicit LoopForecast(Budget& budget) : budget_(budget), left_at_start_(budget.left()) { ration_pass(); }
  LoopForecast(const LoopForecast&) = delete;
  LoopForecast& operator=(const LoopForecast&) = delete;
  ~LoopForecast() { budget_.ration(budget_.left()); }

  /// While each pass is dearer than all before it, the next is likely to grow as much again, and the loop is seldom a
  /// third of the way through.
  void expect_another_pass() {
    constexpr u64 kMostGrowth = 3;
    const u64 steps = left_at_start_ - budget_.left() - spent_;
    spent_ += steps;
    if (dearest_ > 0 && steps > dearest_ &&
        2 * spent_ + steps * std::min(steps / dearest_, kMostGrowth) > budget_.left())
      throw OverBudget();
    dearest_ = std::max(dearest_, steps);
    ration_pass();
  }

 private:
  void ration_pass() { budget_.ration(left_at_start_ / 3); }

  Budget& budget_;
  u64 left_at_start_;
  u64 spent_ = 0, dearest_ = 0;
};

}  // namespace ptxtune::resident::cpu
