#include "formats/verdicts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"

namespace ptxtune {

double run_ms_of(const Verdict& verdict) { return verdict.summary.value().median_ms / verdict.mean_weight; }

double event_overhead_ms(const Verdict& verdict) { return kEventOverheadMs * verdict.mean_weight; }

bool can_win(const Verdict& verdict) {
  return verdict.status == Status::kOk && !verdict.unsafe_candidate && verdict.summary &&
         std::isfinite(verdict.summary->median_ms);
}

std::optional<stats::Estimate> metric_of(const Verdict& verdict, std::string_view name) {
  if (!verdict.summary) return std::nullopt;
  if (name == kTimeMetric) return verdict.summary->median();
  const auto found = verdict.metrics.by_name().find(name);
  return found == verdict.metrics.by_name().end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> metric_names(const Verdict& verdict) {
  if (!verdict.summary) return {};
  std::vector names{std::string(kTimeMetric)};
  for (const auto& metric : verdict.metrics.by_name()) names.push_back(metric.first);
  return names;
}

std::optional<stats::Estimate> score(const Verdict& verdict, std::string_view objective) {
  return can_win(verdict) ? metric_of(verdict, objective) : std::nullopt;
}

bool missed_final(const Verdict& verdict) {
  return verdict.stop_reason == StopReason::kDropped || verdict.stop_reason == StopReason::kScreened;
}

bool blames_machine(const Verdict& verdict) { return may_be_the_machines(verdict) && verdict.cause.has_value(); }

bool went_wrong(const Verdict& verdict) {
  const Status status = verdict.status;
  return (status == Status::kWrongResult || status == Status::kFault || status == Status::kTimeout) &&
         !blames_machine(verdict);
}

bool may_be_the_machines(const Verdict& stored) {
  return stored.status != Status::kOk && stored.status != Status::kNotRun && stored.cause != Cause::kKernel;
}

std::vector<std::string> disturbances(const Verdict& verdict) {
  std::vector<std::string> flags = verdict.flags;
  std::erase(flags, kRemembersFlag);
  return flags;
}

const Verdict* find_verdict(const Verdicts& verdicts, std::string_view id) {
  const auto found = std::find_if(verdicts.candidates.begin(), verdicts.candidates.end(),
                                  [&](const Verdict& verdict) { return verdict.id == id; });
  return found == verdicts.candidates.end() ? nullptr : &*found;
}

const Verdict* lowest_of(const std::vector<const Verdict*>& candidates, std::string_view objective) {
  const Verdict* lowest = nullptr;
  double least = HUGE_VAL;
  for (const Verdict* one : candidates) {
    const auto own = score(*one, objective);
    if (!own || own->value >= least) continue;
    lowest = one;
    least = own->value;
  }
  return lowest;
}

const Verdict* first_of_fastest(const std::vector<const Verdict*>& candidates, const std::optional<std::string>& start,
                                std::string_view objective) {
  const Verdict* leader = lowest_of(candidates, objective);
  if (leader == nullptr) return nullptr;
  const stats::Estimate lowest = score(*leader, objective).value();
  std::vector<const Verdict*> equals;
  for (const Verdict* one : candidates) {
    const auto own = score(*one, objective);
    if (own &&
        (objective == kTimeMetric ? own->value <= lowest.value * (1 + stats::kTieFraction) : stats::tied(*own, lowest)))
      equals.push_back(one);
  }
  if (objective != kTimeMetric) return first_of_fastest(equals, start, kTimeMetric);
  const auto named = std::ranges::find_if(equals, [&](const Verdict* one) { return one->id == start; });
  return named != equals.end() ? *named : equals.front();
}

void flag_if_unaudited(Verdict& chosen) {
  if (chosen.checked && !chosen.audit) chosen.cautions.insert(Caution::kUnaudited);
}

bool lacks_its_audit(const Verdicts& verdicts, const Verdict& candidate) {
  if (verdicts.replayed || !candidate.checked || candidate.audit) return false;
  return std::ranges::any_of(verdicts.candidates, [](const Verdict& one) {
    return one.cautions.contains(Caution::kUnaudited) || (one.audit && !one.audit->inputs.empty());
  });
}

void rank(Verdicts& verdicts, const std::optional<std::string>& winner) {
  struct Scored {
    const Verdict* verdict;
    stats::Estimate score;
  };
  std::vector<Scored> order;
  for (const Verdict& verdict : verdicts.candidates) {
    if (const auto own = score(verdict, verdicts.objective)) order.push_back({&verdict, *own});
  }
  std::ranges::stable_sort(order, {}, [](const Scored& one) { return one.score.value; });
  const auto named = std::ranges::find_if(order, [&](const Scored& one) { return one.verdict->id == winner; });
  verdicts.best.reset();
  verdicts.ties.clear();
  if (order.empty() || verdicts.doubt) return;
  const Scored& best = named == order.end() ? order[0] : *named;
  verdicts.best = best.verdict->id;
  for (const Scored& other : order) {
    if (&other != &best && stats::tied(best.score, other.score)) verdicts.ties.push_back(other.verdict->id);
  }
}

void check_verdicts(const Verdicts& verdicts, std::string_view origin) {
  std::set<std::string_view> ids;
  std::set<std::string_view> possible_winners;
  for (std::size_t i = 0; i < verdicts.candidates.size(); ++i) {
    const Verdict& verdict = verdicts.candidates[i];
    const auto refuse = [&](std::string_view cause) { throw InputError("{}: candidates[{}]: {}", origin, i, cause); };
    if (!ids.insert(verdict.id).second) refuse(fmt::format("the id {} appears twice", verdict.id));
    if (verdict.status == Status::kWrongResult && verdict.summary) refuse("a wrong result has a time");
    if (std::any_of(verdict.times_ms.begin(), verdict.times_ms.end(), [](double time) { return !(time >= 0); })) {
      refuse("a sample in times_ms is negative or not a number");
    }
    if (score(verdict, verdicts.objective)) possible_winners.insert(verdict.id);
  }
  const auto require_winner = [&](std::string_view field, const std::string& id) {
    if (possible_winners.contains(id)) return;
    throw InputError("{}: {}: {} is not an ok, timed and safe candidate of this file{}", origin, field, id,
                     verdicts.objective == kTimeMetric ? "" : " that has the objective " + verdicts.objective);
  };
  if (verdicts.best) require_winner("best", *verdicts.best);
  for (const std::string& id : verdicts.ties) require_winner("ties", id);
}

}  // namespace ptxtune
