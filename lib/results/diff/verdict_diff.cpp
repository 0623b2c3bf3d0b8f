#include "diff/verdict_diff.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "diff/answer_diff.hpp"
#include "diff/conditions.hpp"
#include "report/cautions.hpp"
#include "report/figures.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

bool has_ratio(const Comparison& comparison) {
  const auto positive = [](const Entry& entry) { return entry.figure && entry.value() > 0; };
  return positive(comparison.before) && positive(comparison.after);
}

/// Only when it has_ratio().
TimedPair pair_of(const Comparison& one) {
  return {one.before.verdict, one.after.verdict, one.before.figure.value(), one.after.figure.value()};
}

/// Whether a slow-down of this candidate can fail the diff.
bool can_regress(const Comparison& comparison) {
  return has_ratio(comparison) && fully_sampled(*comparison.before.verdict) &&
         fully_sampled(*comparison.after.verdict) && !comparison.after.unsafe();
}

/// Fills `compared`, `only_old` and `only_new`, each in the order of its run's ranking. What was not run is absent.
void match_entries(VerdictDiff& diff, const Standings& before, const Standings& after, bool by_id) {
  const auto key = [&](const Entry& entry) { return by_id ? *entry.id : config_text(*entry.dims); };
  std::unordered_map<std::string, const Entry*> unmatched;
  for (const Entry& entry : after.entries) {
    if (!entry.not_run()) unmatched.emplace(key(entry), &entry);
  }
  for (const Entry& entry : before.entries) {
    if (entry.not_run()) continue;
    if (const auto match = unmatched.extract(key(entry))) {
      diff.compared.push_back({entry, *match.mapped()});
    } else {
      diff.only_old.push_back(entry);
    }
  }
  for (const Entry& entry : after.entries) {
    if (!entry.not_run() && unmatched.contains(key(entry))) diff.only_new.push_back(entry);
  }
}

class Judge {
 public:
  Judge(const NoiseModel& noise, const Conditions& conditions, const VerdictDiff& diff)
      : noise_(noise), conditions_(conditions), objective_(diff.objective), threshold_(diff.options.threshold) {}

  /// `score` is the half-width of the interval, in standard errors.
  void times(Comparison& comparison, double score) const {
    const TimedPair pair = pair_of(comparison);
    const double shift = pair.shift();
    const double reach = score * noise_.total_error(pair);
    comparison.ratio = {std::exp(shift), std::exp(shift - reach), std::exp(shift + reach)};
    const double limit = std::log1p(threshold_);
    const std::vector<std::string> excuses = conditions_.excuses(pair, shift > 0 ? *pair.after : *pair.before);
    // The kernel's own part of the shift lies between these two.
    const Leeway leeway = conditions_.leeway(pair);
    const double least = shift - leeway.hi;
    const double most = shift - leeway.lo;
    const bool is_small = std::max(-least, most) <= limit;
    const bool is_sure = std::max(least, -most) > std::max(limit, reach);
    if (!leeway.why.empty() && !is_small && !is_sure) {
      doubt(comparison, leeway.why);
    } else if (is_small) {
      const bool precise = 1.96 * noise_.sampling_error(pair) <= std::max(limit, kCoarsestSame);
      if (!precise && shift != 0) doubt(comparison, "samples too scattered");
    } else if (!is_sure) {
      doubt(comparison, "within the noise");
    } else if (!excuses.empty()) {
      doubt(comparison, "timings flagged " + joined(excuses, ", "));
    } else {
      comparison.change = shift > 0 ? Change::kSlower : Change::kFaster;
      if (!leeway.why.empty()) comparison.remark = "even though " + leeway.why;
    }
    if (comparison.change != Change::kInconclusive || least <= limit) return;
    const bool is_gross = least > std::max(limit, std::log1p(kGrossSlowdown)) + score * noise_.run_noise();
    comparison.may_hide_slowdown = excuses.empty() ? is_gross : least > limit + conditions_.excusable(pair);
    if (comparison.may_hide_slowdown && !excuses.empty())
      comparison.remark = "timings flagged " + joined(excuses, ", ");
  }

  void candidate(Comparison& comparison, double score) const {
    const Entry& before = comparison.before;
    const Entry& after = comparison.after;
    const bool worked = !before.failed() && !before.unsafe();
    const bool works = !after.failed() && !after.unsafe();
    if (has_ratio(comparison) && worked == works) {
      times(comparison, score);
      comparison.can_fail = can_regress(comparison);
      comparison.regression = comparison.change == Change::kSlower && comparison.can_fail;
      if (comparison.change == Change::kSlower && !comparison.regression) {
        comparison.remark = after.unsafe() ? "unsafe, so it does not count" : "few samples, so it does not count";
      }
    } else if (worked && works) {
      doubt(comparison, "no " + objective_.label);
    } else {
      comparison.change = works ? Change::kNewlyFixed : worked ? Change::kNewlyFailing : Change::kStillFailing;
      comparison.regression = worked;
      if (!works) comparison.remark = after.failed() ? gist_of(*after.detail) : "refused by the barrier gate";
    }
  }

 private:
  /// However low the threshold, samples this precise can show that a time is the same.
  static constexpr double kCoarsestSame = 0.03;
  /// Scattered samples do not let a time pass that is this much longer.
  static constexpr double kGrossSlowdown = 0.25;

  static void doubt(Comparison& comparison, std::string why) {
    comparison.change = Change::kInconclusive;
    comparison.remark = std::move(why);
  }

  const NoiseModel& noise_;
  const Conditions& conditions_;
  const Metric& objective_;
  double threshold_;
};

/// Whether `run` tried only part of what `other` chose from, so that the lack of a candidate says nothing about the
/// code.
bool tried_only_part(const Verdicts& run, const Verdicts& other) {
  const bool searched = run.search && (run.search->strategy != "exhaustive" || run.search->evals);
  return !run.complete || run.budget_exhausted || run.shard || searched || run.plan_digest == other.plan_digest;
}

/// The old winner, or the best that the new run got to.
const Entry* time_to_beat(const Standings& before, const std::vector<Comparison>& compared, bool new_run_is_partial) {
  if (before.ranked == 0) return nullptr;
  if (!new_run_is_partial) return &before.entries.front();
  // `compared` is still in the order of the old ranking.
  return !compared.empty() && compared.front().before.rank > 0 ? &compared.front().before : nullptr;
}

/// True when the new run stopped early without any winner, as when its reference failed.
bool ended_without_winner(const Standings& before, const Standings& after) {
  if (before.ranked == 0 || after.ranked > 0) return false;
  return std::ranges::any_of(after.entries, [](const Entry& entry) { return entry.not_run(); });
}

std::optional<Comparison> compare_best(const Entry* before, const Entry* after, const Judge& judge) {
  if (before == nullptr || after == nullptr) return std::nullopt;
  Comparison best{*before, *after};
  if (!has_ratio(best)) return std::nullopt;
  judge.times(best, family_score(1));
  best.can_fail = true;
  best.regression = best.change == Change::kSlower;
  if (before->rank > 1) best.remark = joined({best.remark, "the new run did not try the old winner"}, "; ");
  return best;
}

const Entry* entry_named(const Standings& standings, const std::optional<std::string>& id) {
  const auto found = std::ranges::find_if(standings.entries, [&](const Entry& entry) { return *entry.id == id; });
  return found == standings.entries.end() ? nullptr : &*found;
}

std::optional<Comparison> compare_start(const Entry* before, const Entry* after, const Judge& judge, double score) {
  if (before == nullptr || after == nullptr || before->not_run() || after->not_run()) return std::nullopt;
  Comparison start{*before, *after};
  judge.candidate(start, score);
  start.can_fail = has_ratio(start) && !after->unsafe();
  if (start.change != Change::kSlower || start.regression || !start.can_fail) return start;
  // Too few old samples can only have been too slow.
  start.regression = fully_sampled(*after->verdict);
  start.may_hide_slowdown = !start.regression;
  start.remark = start.regression ? "" : "few samples";
  return start;
}

void add_undecided(VerdictDiff& diff, const Standings& before, const Verdicts& run, const Standings& after) {
  for (const Entry& entry : after.entries) {
    if (!entry.not_run()) continue;
    const bool was_winner = before.winner != nullptr && before.winner->id == *entry.id;
    // One that worked, and was now cut off while it ran, may hang.
    const Entry* was = entry.verdict->gpu_seconds > 0 ? entry_named(before, *entry.id) : nullptr;
    if (!was_winner && *entry.id != run.start && (was == nullptr || was->rank == 0)) continue;
    const char* role = was_winner ? "the old winner" : *entry.id == run.start ? "the start" : "a candidate";
    diff.undecided.push_back(joined(
        {fmt::format("{}, {}, was not measured", role, label_of(*entry.dims, *entry.id)), gist_of(*entry.detail)},
        ": "));
  }
  if (after.winner != nullptr && lacks_its_audit(run, *after.winner))
    diff.undecided.emplace_back("the new run ended before its winner was audited");
  const auto add_if_hidden = [&](const Comparison& one, const std::string& subject) {
    if (one.can_fail && one.may_hide_slowdown)
      diff.undecided.push_back(
          fmt::format("{} is {}, with {}", subject, change_text(one.ratio.value().value), one.remark));
  };
  if (diff.best) add_if_hidden(*diff.best, "the best " + diff.objective.label);
  if (diff.start) add_if_hidden(*diff.start, "the start's " + diff.objective.label);
  for (const Comparison& one : diff.compared) {
    if (diff.undecided.empty())
      add_if_hidden(one, "the " + diff.objective.label + " of " + label_of(*one.after.dims, *one.after.id));
  }
}

void compare_answers(VerdictDiff& diff, const Verdicts& before, const Verdicts& after) {
  const Verdict* winner = winner_of(after);
  const bool checks_nothing = winner != nullptr && !winner->checked && !after.replayed && !after.plan_digest.empty();
  if (!before.answers.empty() && (!after.answers.empty() || checks_nothing)) {
    diff.changed_answers = changed_answers(before.answers, after.answers);
  } else if (winner != nullptr) {
    const char* lacking = !before.answers.empty() ? "The new file holds no"
                          : after.answers.empty() ? "Neither file holds"
                                                  : "The old file holds no";
    diff.warnings.push_back(fmt::format("{} outputs, so only statuses and times are compared.", lacking));
  }
}

void sort_for_reading(std::vector<Comparison>& compared) {
  const auto place = [](const Comparison& comparison) {
    return std::tuple(!comparison.regression, comparison.change,
                      comparison.ratio ? -std::abs(std::log(comparison.ratio->value)) : 0.0);
  };
  std::stable_sort(compared.begin(), compared.end(),
                   [&](const Comparison& a, const Comparison& b) { return place(a) < place(b); });
}

void add_run_cautions(std::vector<std::string>& warnings, const Verdicts& before, const Verdicts& after) {
  const std::vector<std::string> old_ones = cautions_of(before);
  const std::vector<std::string> new_ones = cautions_of(after);
  for (const std::string& caution : old_ones) {
    const bool both = std::count(new_ones.begin(), new_ones.end(), caution) > 0;
    warnings.push_back((both ? "Both runs. " : "Old run. ") + caution);
  }
  for (const std::string& caution : new_ones) {
    if (std::count(old_ones.begin(), old_ones.end(), caution) == 0) warnings.push_back("New run. " + caution);
  }
}

}  // namespace

std::size_t VerdictDiff::count(Change change) const {
  return std::count_if(compared.begin(), compared.end(), [&](const Comparison& one) { return one.change == change; });
}

bool VerdictDiff::regression() const {
  return winner_lost || (best && best->regression) || (start && start->regression) || has_unaccepted_answers() ||
         std::any_of(compared.begin(), compared.end(), [](const Comparison& one) { return one.regression; });
}

std::vector<const Comparison*> VerdictDiff::open_questions() const {
  std::vector<const Comparison*> open;
  if (best && best->change == Change::kInconclusive) open.push_back(&*best);
  const bool guards_start = start && start->can_fail;
  if (guards_start && start->change == Change::kInconclusive) open.push_back(&*start);
  for (const Comparison& one : compared) {
    if (guards_start && one.before.id == start->before.id && one.after.id == start->after.id) continue;
    if (one.change == Change::kInconclusive && one.can_fail) open.push_back(&one);
  }
  return open;
}

VerdictDiff diff_verdicts(const NamedRun& before, const NamedRun& after, const DiffOptions& options) {
  VerdictDiff diff{.title = run_title(after.verdicts),
                   .options = options,
                   .objective = describe_metric(after.verdicts.objective),
                   .others = metrics_in({&before.verdicts, &after.verdicts})};
  std::erase_if(diff.others, [&](const Metric& metric) { return metric.name == diff.objective.name; });
  diff.warnings = require_comparable(before, after, options.across_devices);
  add_run_cautions(diff.warnings, before.verdicts, after.verdicts);
  const Standings old_standings = standings_of(before.verdicts);
  const Standings new_standings = standings_of(after.verdicts);
  // An ID is made from the kernel's name, which a T4 file lacks.
  match_entries(diff, old_standings, new_standings, before.verdicts.kernel == after.verdicts.kernel);
  const bool gave_up = ended_without_winner(old_standings, new_standings);
  if (gave_up) {
    for (const std::string& note : after.verdicts.notes) diff.warnings.push_back("New run: " + note);
  } else if (diff.compared.empty()) {
    throw InputError(
        "cannot compare {} with {}: they have no candidate in common ({} against {}); measure the same plan",
        before.name, after.name, diff.only_old.size(), diff.only_new.size());
  }

  std::vector<TimedPair> pairs;
  for (const Comparison& one : diff.compared) {
    if (has_ratio(one)) pairs.push_back(pair_of(one));
  }
  const NoiseModel noise(pairs, diff.objective.name, options.run_noise);
  diff.run_noise = noise.run_noise();
  const Conditions conditions(before.verdicts.device, after.verdicts.device);
  const Judge judge(noise, conditions, diff);
  // Candidates that cannot fail the diff do not widen the intervals of those that can.
  const double gating_score = family_score(std::count_if(diff.compared.begin(), diff.compared.end(), can_regress));
  const double other_score = family_score(pairs.size());
  for (Comparison& one : diff.compared) judge.candidate(one, can_regress(one) ? gating_score : other_score);

  const Entry* old_best = time_to_beat(old_standings, diff.compared, tried_only_part(after.verdicts, before.verdicts));
  // The new winner counts even if the old run never tried it: it is what the user now has.
  const Entry* new_best = new_standings.ranked > 0 ? &new_standings.entries.front() : nullptr;
  diff.best = compare_best(old_best, new_best, judge);
  // Where right candidates lack the objective, the machine is to blame.
  const bool is_unmeasured = new_standings.ranked == 0 && std::ranges::any_of(after.verdicts.candidates, can_win);
  if (is_unmeasured) diff.undecided.push_back("the new run has no figure of " + diff.objective.label);
  diff.winner_lost = gave_up || (old_best != nullptr && new_standings.ranked == 0 && !is_unmeasured);
  diff.start = compare_start(entry_named(old_standings, before.verdicts.start),
                             entry_named(new_standings, after.verdicts.start), judge, gating_score);
  // Only contenders get an energy, and that the others have none is no news.
  std::erase_if(diff.compared, [](const Comparison& one) {
    return one.change == Change::kInconclusive && !one.before.figure && !one.after.figure;
  });
  sort_for_reading(diff.compared);
  compare_answers(diff, before.verdicts, after.verdicts);
  add_undecided(diff, old_standings, after.verdicts, new_standings);
  return diff;
}

}  // namespace ptxtune::report
