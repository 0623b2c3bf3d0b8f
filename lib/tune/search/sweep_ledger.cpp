#include "search/sweep_ledger.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ptxtune::search {

Ledger::Ledger(std::vector<SweptSpace> spaces)
    : spaces_(std::move(spaces)),
      grid_(values_of(spaces_)),
      points_(spaces_.size()),
      best_times_(spaces_.size(), HUGE_VAL) {}

std::optional<std::size_t> Ledger::find(const Config& config) const {
  const auto found = numbers_.find(config);
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

std::size_t Ledger::add(const Config& config) {
  const auto [place, added] = numbers_.emplace(config, rows_.size());
  if (!added) return place->second;
  Row& row = rows_.emplace_back(Row{config, std::vector<Entry>(spaces_.size())});
  for (std::size_t p = 0; p < spaces_.size(); ++p) {
    std::optional<space::Point> point = spaces_[p].space.locate(config);
    if (!point) continue;
    points_[p].insert(*point);
    row.at[p] = {State::kUntried, std::move(*point)};
  }
  return place->second;
}

void Ledger::finish(Place place, Outcome outcome) {
  Entry& entry = rows_[place.row].at[place.problem];
  if (std::exchange(entry.state, State::kDone) != State::kDone) done_.push_back(place);
  entry.outcome = outcome && std::isfinite(*outcome) && *outcome >= 0 ? outcome : std::nullopt;
  rows_[place.row].compiled = true;
  best_times_[place.problem] = std::min(best_times_[place.problem], entry.outcome.value_or(HUGE_VAL));
}

double Ledger::speed(Place place) const {
  const double time = (*this)[place].outcome.value_or(HUGE_VAL);
  if (std::isinf(time)) return 0;
  return time == best_times_[place.problem] ? 1 : best_times_[place.problem] / time;
}

}  // namespace ptxtune::search
