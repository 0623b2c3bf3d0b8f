#include "search/ledger.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace ptxtune::search {

Ledger::Ledger(std::vector<SweptSpace> spaces)
    : spaces_(std::move(spaces)), grid_(values_of(spaces_)), columns_(spaces_.size()) {}

bool Ledger::is_filled() const {
  return std::ranges::all_of(columns_, [](const Column& column) { return column.proposed == column.spent.size(); });
}

std::optional<std::size_t> Ledger::find(const Config& config) const {
  const auto found = numbers_.find(config);
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

std::size_t Ledger::add(const Config& config) {
  const auto [place, added] = numbers_.emplace(config, rows_.size());
  if (!added) return place->second;
  Row& row = rows_.emplace_back(Row{config, std::vector<Entry>(spaces_.size())});
  for (std::size_t p = 0; p < spaces_.size(); ++p) {
    if (std::optional<space::Point> point = spaces_[p].space.locate(config))
      row.at[p] = {State::kUntried, std::move(*point)};
  }
  return place->second;
}

void Ledger::note_compiled(std::size_t row) {
  if (std::exchange(rows_[row].compiled, true)) return;
  for (std::size_t p = 0; p < columns_.size(); ++p) {
    if (is_untried({row, p})) columns_[p].at_hand.insert(row);
  }
}

void Ledger::open(Place place) {
  Row& row = rows_[place.row];
  row.at[place.problem].state = State::kPending;
  pending_.push_back(place);
  columns_[place.problem].at_hand.erase(place.row);
  ++columns_[place.problem].proposed;
  if (std::exchange(row.spent, true)) return;
  ++spent_;
  for (std::size_t p = 0; p < columns_.size(); ++p) {
    if (row.at[p].state != State::kIllegal) columns_[p].spent.insert(row.at[p].point);
  }
}

void Ledger::finish(Place place, Outcome outcome) {
  Entry& entry = rows_[place.row].at[place.problem];
  Column& column = columns_[place.problem];
  entry.state = State::kDone;
  std::erase(pending_, place);
  done_.push_back(place);
  column.done.push_back(place);
  note_compiled(place.row);
  if (!outcome || !std::isfinite(*outcome) || *outcome < 0) return;
  entry.outcome = outcome;
  if (!column.best || outcome <= (*this)[{*column.best, place.problem}].outcome) column.best = place.row;
}

double Ledger::merit(Place place) const {
  const Outcome& own = (*this)[place].outcome;
  const std::optional<std::size_t>& row = columns_[place.problem].best;
  if (!own || !row) return 0;
  const double best = (*this)[{*row, place.problem}].outcome.value_or(0);
  // A ratio to 0 would tell none of the others apart.
  return best > 0 ? best / *own : 1 / (1 + *own);
}

std::vector<Ledger::Place> Ledger::ranked(std::vector<Place> places) const {
  std::ranges::stable_sort(places, std::greater(), [&](Place place) { return merit(place); });
  return places;
}

}  // namespace ptxtune::search
