#include "formats/verdicts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.hpp"

namespace ptxtune {

bool can_win(const Verdict& verdict) {
  return verdict.status == Status::kOk && !verdict.unsafe_candidate && verdict.summary &&
         std::isfinite(verdict.summary->median_ms);
}

bool missed_final(const Verdict& verdict) {
  return verdict.stop_reason == StopReason::kDropped || verdict.stop_reason == StopReason::kScreened;
}

bool blames_machine(const Verdict& verdict) {
  if (verdict.status == Status::kOk || verdict.status == Status::kNotRun) return false;
  if (verdict.cause) return verdict.cause == Cause::kMachine;
  // Files without `cause` tell only by their words.
  constexpr std::array kWords{
      "of device memory, and", "CUDA_ERROR_OUT_OF_MEMORY", "_UNCORRECTABLE", "CUDA_ERROR_LAUNCH_TIMEOUT",
      "CUDA_ERROR_MPS_",       "the worker was",           ": cannot read: "};
  return std::ranges::any_of(kWords,
                             [&](const char* words) { return verdict.detail.find(words) != std::string::npos; });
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

const Verdict* first_of_fastest(const std::vector<const Verdict*>& candidates,
                                const std::optional<std::string>& start) {
  double lowest_ms = HUGE_VAL;
  for (const Verdict* one : candidates) {
    if (can_win(*one)) lowest_ms = std::min(lowest_ms, one->summary->median_ms);
  }
  const Verdict* first = nullptr;
  for (const Verdict* one : candidates) {
    if (!can_win(*one) || one->summary->median_ms > lowest_ms * (1 + stats::kTieFraction)) continue;
    if (first == nullptr || one->id == start) first = one;
  }
  return first;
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
  std::vector<const Verdict*> order;
  for (const Verdict& verdict : verdicts.candidates) {
    if (can_win(verdict)) order.push_back(&verdict);
  }
  std::stable_sort(order.begin(), order.end(),
                   [](const Verdict* a, const Verdict* b) { return a->summary->median_ms < b->summary->median_ms; });
  const auto named =
      std::find_if(order.begin(), order.end(), [&](const Verdict* verdict) { return verdict->id == winner; });
  verdicts.best.reset();
  verdicts.ties.clear();
  if (order.empty() || verdicts.doubt) return;
  const Verdict* const best = named == order.end() ? order[0] : *named;
  verdicts.best = best->id;
  for (const Verdict* other : order) {
    if (other != best && stats::tied(*best->summary, *other->summary)) verdicts.ties.push_back(other->id);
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
    if (can_win(verdict)) possible_winners.insert(verdict.id);
  }
  const auto require_winner = [&](std::string_view field, const std::string& id) {
    if (possible_winners.contains(id)) return;
    throw InputError("{}: {}: {} is not an ok, timed and safe candidate of this file", origin, field, id);
  };
  if (verdicts.best) require_winner("best", *verdicts.best);
  for (const std::string& id : verdicts.ties) require_winner("ties", id);
}

}  // namespace ptxtune
