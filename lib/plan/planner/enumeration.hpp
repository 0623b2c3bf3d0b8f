#pragma once

#include <optional>
#include <utility>

#include "spec/settle.hpp"

namespace ptxtune::planner {

/// The order of a plan: the spec's `start`, then the rest of the space as it is listed. Works for a space of any size.
class Enumeration {
 public:
  explicit Enumeration(const spec::Settled& settled)
      : space_(settled.space), start_(settled.spec.start), start_is_due_(start_.has_value()), point_(space_.first()) {}

  std::optional<Config> next() {
    if (std::exchange(start_is_due_, false)) return start_;
    while (point_) {
      Config config = space_.config(*point_);
      point_ = space_.next(*point_);
      if (config != start_) return config;
    }
    return std::nullopt;
  }

 private:
  space::Space space_;
  std::optional<Config> start_;
  bool start_is_due_;
  std::optional<space::Point> point_;
};

}  // namespace ptxtune::planner
