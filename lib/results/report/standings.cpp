#include "report/standings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>

#include "formats/serialize.hpp"
#include "report/figures.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// Numbers by size, whether integers or not, and before anything else.
struct ValueOrder {
  static double size_of(const DimValue& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
    const auto* real = std::get_if<double>(&value);
    return real != nullptr ? *real : std::numeric_limits<double>::infinity();
  }
  bool operator()(const DimValue& a, const DimValue& b) const {
    return size_of(a) != size_of(b) ? size_of(a) < size_of(b) : a < b;
  }
};

std::vector<Dimension> dimensions_of(const std::vector<Entry>& entries) {
  std::map<std::string, std::set<DimValue, ValueOrder>> seen;
  for (const Entry& entry : entries) {
    for (const auto& [name, value] : *entry.dims) seen[name].insert(value);
  }
  std::vector<Dimension> dimensions;
  dimensions.reserve(seen.size());
  for (const auto& [name, values] : seen) dimensions.push_back({name, {values.begin(), values.end()}});
  return dimensions;
}

}  // namespace

const Verdict* winner_of(const Verdicts& verdicts) {
  const Verdict* best = verdicts.best ? find_verdict(verdicts, *verdicts.best) : nullptr;
  return best != nullptr && score(*best, verdicts.objective) ? best : nullptr;
}

bool has_time(const Verdict& verdict) {
  return verdict.status == Status::kOk && verdict.summary && std::isfinite(verdict.summary->median_ms);
}

bool fully_sampled(const Verdict& verdict) {
  if (missed_final(verdict)) return false;
  const std::size_t taken = verdict.summary ? verdict.summary->n + verdict.summary->outliers_rejected : 0;
  return taken >= std::min<std::size_t>(verdict.repeats, kFewestOfAFinalist);
}

Standings standings_of(const Verdicts& verdicts) {
  Standings standings{.objective = describe_metric(verdicts.objective),
                      .others = without_counters(metrics_in({&verdicts})),
                      .winner = winner_of(verdicts)};
  std::erase_if(standings.others, [&](const Metric& metric) { return metric.name == verdicts.objective; });
  const Verdict* start = verdicts.start ? find_verdict(verdicts, *verdicts.start) : nullptr;
  if (start != nullptr && has_time(*start)) standings.start = start;
  const auto has_score = [&](const Verdict& verdict) { return score(verdict, verdicts.objective).has_value(); };
  std::vector<Entry>& entries = standings.entries;
  const std::unordered_set<std::string_view> ties(verdicts.ties.begin(), verdicts.ties.end());
  for (const Verdict& verdict : verdicts.candidates) {
    const bool tie =
        standings.winner != nullptr && &verdict != standings.winner && has_score(verdict) && ties.contains(verdict.id);
    standings.ties += tie ? 1 : 0;
    entries.push_back({&verdict.id, &verdict.dims, &verdict.detail, name_of(verdict.status), &verdict,
                       entries.size() + 1, 0, tie,
                       has_time(verdict) ? metric_of(verdict, verdicts.objective) : std::nullopt});
  }
  const auto unranked = std::stable_partition(entries.begin(), entries.end(),
                                              [&](const Entry& entry) { return has_score(*entry.verdict); });
  const auto place = [&](const Entry& entry) {
    return std::tuple(entry.verdict != standings.winner, !entry.tie, entry.value(), entry.order);
  };
  std::sort(entries.begin(), unranked, [&](const Entry& a, const Entry& b) { return place(a) < place(b); });
  for (auto entry = entries.begin(); entry != unranked; ++entry) entry->rank = ++standings.ranked;
  for (const Excluded& excluded : verdicts.excluded) {
    entries.push_back({&excluded.id, &excluded.dims, &excluded.detail, name_of(excluded.status)});
  }
  standings.dimensions = dimensions_of(entries);
  return standings;
}

std::string marks_of(const Entry& entry, const Standings& standings) {
  if (entry.verdict == nullptr) return "";
  const bool winner = entry.verdict == standings.winner;
  // A run that is unchecked as a whole is marked once, at its head.
  const bool unchecked =
      entry.timed() && !entry.verdict->checked && standings.winner != nullptr && standings.winner->checked;
  return joined({winner ? "winner" : "", entry.tie ? "tie" : "", entry.unsafe() ? "unsafe" : "",
                 unchecked ? "unchecked" : "", joined(entry.verdict->flags, ", ")},
                ", ");
}

Rates rates_of(const Verdicts& verdicts, const Verdict& verdict) {
  const auto giga_per_second = [&](const std::optional<std::uint64_t>& own,
                                   const std::optional<std::uint64_t>& shared) -> std::optional<double> {
    if ((!own && !shared) || verdict.summary->median_ms <= 0) return std::nullopt;
    return static_cast<double>(own ? *own : *shared) / verdict.summary->median_ms / 1e6;
  };
  Rates rates{.gb_per_s = giga_per_second(verdict.work.bytes, verdicts.work.bytes),
              .gflop_per_s = giga_per_second(verdict.work.flops, verdicts.work.flops)};
  if (rates.gb_per_s && verdicts.device.memory_bandwidth_gbs > 0) {
    rates.share_of_bandwidth = *rates.gb_per_s / verdicts.device.memory_bandwidth_gbs;
  }
  return rates;
}

}  // namespace ptxtune::report
