#include "supervisor/size_search.hpp"

#include <algorithm>
#include <bit>

namespace ptxtune::supervisor {

bool SizeSearch::passes(std::int64_t value) {
  const Trials::Result result = with_.try_at(value);
  if (result == Trials::Result::kFailed) ++failures_;
  return result == Trials::Result::kPassed;
}

bool SizeSearch::fails(std::int64_t value) {
  const int before = failures_;
  return !passes(value) && failures_ > before;
}

SizeSearch::Steps SizeSearch::find_steps(std::int64_t around, std::int64_t most, std::int64_t unit,
                                         std::int64_t below) {
  Steps passed;
  std::vector<std::int64_t> failed;
  for (const std::int64_t step : range_.steps) {
    const bool is_settled = std::ranges::any_of(failed, [&](std::int64_t coarser) { return coarser % step == 0; }) ||
                            std::ranges::any_of(passed, [&](const auto& finer) { return step % finer.first == 0; });
    if (is_settled || step % unit != 0 || step >= below) continue;
    const int before = failures_;
    std::vector<std::int64_t> values;
    for (const std::int64_t value : awkward_values(around, step, most)) {
      if (failures_ == before && values.size() < kValuesOfAStep && passes(value)) values.push_back(value);
    }
    if (failures_ > before) failed.push_back(step);
    if (failures_ == before && !values.empty()) passed[step] = std::move(values);
  }
  return passed;
}

bool SizeSearch::take_finest() {
  if (passed_.empty()) return false;
  const auto& [step, values] = *passed_.begin();
  span_ = {std::ranges::min(values), std::ranges::max(values), step};
  return true;
}

bool SizeSearch::find_least() {
  const std::int64_t step = span_.multiple;
  is_cut_below_ = false;
  for (std::int64_t value = step; value < span_.least; value = 4 * value + step) {
    const std::int64_t next = value + 2 * step;
    const int before = failures_;
    if (passes(value) && (next >= span_.least || !fails(next))) span_.least = value;
    if (failures_ == before) continue;
    is_cut_below_ = true;
    const std::int64_t rounder =
        step * static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(value / step)));
    if (rounder == step || !passes(rounder)) continue;
    passed_.erase(step);
    if (passed_.empty()) passed_ = find_steps(range_.around, range_.to, 2 * step);
    return take_finest() && find_least();
  }
  return true;
}

bool SizeSearch::climb_to(std::int64_t most) {
  for (std::int64_t top = odd_multiple_up_to(most, span_.multiple); top > span_.most;) {
    const int before = failures_;
    if (passes(top)) span_.most = top;
    if (failures_ > before && std::ranges::any_of(with_.right, [&](std::int64_t value) { return value > top; })) {
      // Small sizes took another path through the kernel, so they showed nothing.
      const std::int64_t least = span_.least;
      passed_ = find_steps(top, range_.to, 2 * span_.multiple);
      if (!take_finest()) return false;
      span_.least = std::min(span_.least, (least + span_.multiple - 1) / span_.multiple * span_.multiple);
      return climb_to(most);
    }
    is_cut_above_ |= failures_ > before;
    std::int64_t next = top / 2;
    for (const std::int64_t value : with_.right) {
      if (value < top && value > next) next = value;
    }
    top = odd_multiple_up_to(next, span_.multiple);
  }
  return true;
}

void SizeSearch::find_end() {
  const std::int64_t next = span_.most + span_.multiple;
  // Another kernel is chosen for a tuned end at which this one has no time.
  const bool is_wanted = next < range_.to || (next == range_.to && !with_.knows_end);
  if (std::ranges::count(with_.right, next) > 0 || (is_wanted && passes(next))) span_.most = next;
  // The step itself and its double may have passed for being powers of two.
  const bool is_sure_of_step = failures_ == 0 || span_.most >= 3 * span_.multiple;
  if (!with_.is_start || is_cut_above_ || !is_sure_of_step) return;
  if (!with_.can_go_beyond || !fails(odd_multiple_up_to(2 * (range_.to + span_.multiple), span_.multiple)))
    span_.most = INT64_MAX;
}

Span SizeSearch::find() {
  passed_ = find_steps(range_.around, range_.to, 1);
  // Its constraints, its tiles, or another constant such as a row's pitch, may ask for other sizes.
  const bool is_probed = with_.own >= 1 && with_.own <= range_.to;
  const std::int64_t finest = passed_.empty() ? INT64_MAX : passed_.begin()->first;
  if (is_probed && (failures_ == 0 || (finest > kUsualStep && with_.own > range_.around)))
    passed_.merge(find_steps(with_.own, range_.start_only ? 2 * with_.own : range_.to, 1, finest));
  const bool has_span = take_finest() && find_least() && climb_to(past_a_large_tile(range_, span_.multiple)) &&
                        (is_cut_above_ || climb_to(range_.to));
  if (!has_span) return with_.is_start && failures_ == 0 ? Span{} : Span::only(with_.own);
  find_end();
  if (!with_.is_start)
    span_.least = std::max(span_.least,
                           std::min((range_.from + span_.multiple - 1) / span_.multiple * span_.multiple, span_.most));
  if (with_.is_start && !is_cut_below_) span_.least = INT64_MIN;
  if (with_.is_start && failures_ == 0) span_.multiple = 1;
  return span_;
}

}  // namespace ptxtune::supervisor
