#include "report/frontier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "report/words.hpp"

namespace ptxtune::report {
namespace {

stats::Estimate time_in(const Entry& entry) { return entry.verdict->summary.value().median(); }

/// Below 0 where `a` is lower beyond the noise, and 0 for a tie.
int order_of(const stats::Estimate& a, const stats::Estimate& b) {
  return stats::tied(a, b) ? 0 : a.value < b.value ? -1 : 1;
}

bool beats(const Entry& a, const Entry& b) {
  const int time = order_of(time_in(a), time_in(b));
  const int energy = order_of(a.figure.value(), b.figure.value());
  return std::max(time, energy) <= 0 && time + energy < 0;
}

std::span<const Entry> with_energy(const Standings& standings) {
  const bool applies = standings.objective.name == kEnergyMetric && standings.winner != nullptr;
  return std::span(standings.entries).first(applies ? standings.ranked : 0);
}

}  // namespace

std::vector<const Entry*> frontier_of(const Standings& standings) {
  const std::span<const Entry> all = with_energy(standings);
  std::vector<const Entry*> frontier;
  for (const Entry& one : all) {
    if (one.verdict == standings.winner ||
        std::ranges::none_of(all, [&](const Entry& other) { return beats(other, one); }))
      frontier.push_back(&one);
  }
  std::ranges::stable_sort(frontier, {}, [](const Entry* one) { return time_in(*one).value; });
  return frontier;
}

std::string saving_text(const Standings& standings) {
  const std::span<const Entry> all = with_energy(standings);
  if (all.size() < 2) return "";
  const Entry& winner = all.front();
  const Entry& fastest = *std::ranges::min_element(all, {}, [](const Entry& one) { return time_in(one).value; });
  if (stats::tied(time_in(winner), time_in(fastest))) return "none to be had from a slower one: it is also the fastest";
  return fmt::format("{} energy for {} time, against the fastest", change_text(winner.value() / fastest.value()),
                     change_text(time_in(winner).value / time_in(fastest).value));
}

}  // namespace ptxtune::report
