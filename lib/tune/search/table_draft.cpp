#include "search/table_draft.hpp"

#include <algorithm>
#include <utility>

#include "formats/kernel_table.hpp"

namespace ptxtune::search {
namespace {

/// No hope beats a result that is its problem's best.
constexpr double kHighestHope = 0.995;

double hopeful_loss(const Ledger& ledger, Ledger::Place place, const HopefulMerit& hopeful) {
  const Ledger::State state = ledger[place].state;
  // Where nothing is right yet, a forecast says nothing.
  if (state == Ledger::State::kIllegal || !ledger.column(place.problem).best) return stats::kCannotServe;
  const double merit = state == Ledger::State::kDone ? ledger.merit(place) : std::min(hopeful(place), kHighestHope);
  return merit > 0 ? 1 / merit - 1 : stats::kCannotServe;
}

}  // namespace

std::vector<Ledger::Place> draft_table(const Ledger& ledger, const Selection& selection, const HopefulMerit& hopeful) {
  std::vector<double> weights;
  for (const SweptSpace& own : ledger.spaces()) weights.push_back(own.weight);
  stats::Losses losses;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < ledger.rows().size(); ++row) {
    if (!ledger.rows()[row].spent || !ledger.rows()[row].compiled) continue;
    std::vector<double> own(weights.size());
    for (std::size_t p = 0; p < own.size(); ++p) own[p] = hopeful_loss(ledger, {row, p}, hopeful);
    if (std::ranges::min(own) == stats::kCannotServe) continue;
    losses.push_back(std::move(own));
    rows.push_back(row);
  }
  if (rows.empty()) return {};
  const std::vector<std::size_t> members = select_rows(losses, weights, selection);
  std::vector<Ledger::Place> served;
  for (std::size_t p = 0; p < weights.size() && !members.empty(); ++p) {
    const std::size_t member = std::ranges::min(members, {}, [&](std::size_t i) { return losses[i][p]; });
    if (losses[member][p] != stats::kCannotServe) served.push_back({rows[member], p});
  }
  return served;
}

}  // namespace ptxtune::search
