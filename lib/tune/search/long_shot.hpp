#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "search/strategy.hpp"

namespace ptxtune::search {

/// Tries one point, and then follows another strategy, which does not hear of that point until it proposes it itself.
/// So a point that proves useless costs one try and changes nothing else.
class LongShotStrategy : public Strategy {
 public:
  LongShotStrategy(space::Point shot, std::unique_ptr<Strategy> rest)
      : shot_(std::move(shot)), rest_(std::move(rest)) {}
  std::optional<space::Point> propose(const History& history) override;
  [[nodiscard]] std::vector<space::Point> likely(const History& history, std::size_t count) const override {
    return rest_->likely(history, count);
  }

 private:
  void pass_on(const History& history);

  space::Point shot_;
  bool hidden_ = false;
  std::unique_ptr<Strategy> rest_;
  History shown_;  ///< What `rest_` knows.
};

}  // namespace ptxtune::search
