#include "search/history.hpp"

#include <cmath>

namespace ptxtune::search {

std::size_t History::open(const space::Point& point) {
  const auto [place, added] = numbers_.emplace(point, trials_.size());
  if (added) {
    trials_.push_back({point, std::nullopt});
    pending_.insert(pending_.end(), place->second);
  }
  return place->second;
}

void History::finish(const space::Point& point, Outcome outcome) {
  const std::size_t number = open(point);
  trials_[number].outcome = outcome && std::isfinite(*outcome) && *outcome >= 0 ? outcome : std::nullopt;
  if (pending_.erase(number) > 0) finished_.push_back(number);
}

}  // namespace ptxtune::search
