#include "diff/answer_diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ptxtune::report {
namespace {

bool samples_agree(const Answer& before, const Answer& after, std::size_t stretch) {
  const double was = to_double(before.type.value(), before.samples[stretch]);
  const double now = to_double(after.type.value(), after.samples[stretch]);
  if (!std::isfinite(was) || !std::isfinite(now)) return was == now || (std::isnan(was) && std::isnan(now));
  return std::abs(now - was) <= before.atol + before.rtol * std::abs(was) + after.atol + after.rtol * std::abs(now);
}

/// How many of the samples may differ, where a share of the elements is allowed to.
double excused_samples(const Answer& before, const Answer& after) {
  const double expected = (before.mismatches + after.mismatches) * static_cast<double>(before.samples.size());
  const bool is_whole = before.samples.size() == before.elements;
  constexpr double kDeviations = 5;
  return is_whole || expected == 0 ? expected : expected + kDeviations * std::sqrt(expected) + 2;
}

std::string change_of_samples(const Answer& before, const Answer& after) {
  std::vector<std::size_t> differing;
  for (std::size_t stretch = 0; stretch < before.samples.size(); ++stretch) {
    if (!samples_agree(before, after, stretch)) differing.push_back(stretch);
  }
  if (static_cast<double>(differing.size()) <= excused_samples(before, after)) return "";
  const std::size_t first = differing.front();
  return fmt::format("differs in {} of {} {}elements; element {} was {}, and is now {}", differing.size(),
                     before.samples.size(), before.samples.size() < before.elements ? "sampled " : "",
                     before.sampled_in(first), element_text(before.type.value(), before.samples[first]),
                     element_text(after.type.value(), after.samples[first]));
}

std::string change_of_sums(const Answer& before, const Answer& after) {
  for (std::size_t stretch = 0; stretch < std::min(before.sums.size(), after.sums.size()); ++stretch) {
    const Answer::Sum& was = before.sums[stretch];
    const Answer::Sum& now = after.sums[stretch];
    if (std::abs(now.value - was.value) > was.allowance + now.allowance)
      return fmt::format("differs among its elements {} to {}", before.start_of(stretch),
                         before.start_of(stretch + 1) - 1);
  }
  return "";
}

/// Completes "'y' ..."; empty for no change.
std::string change_of(const Answer& before, const Answer& after) {
  if (before.elements != after.elements)
    return fmt::format("had {} {}, and now has {}", before.elements, before.type ? "elements" : "rows", after.elements);
  if (before.type && after.type) {
    if (std::string change = change_of_samples(before, after); !change.empty()) return change;
    if (before.non_finite != after.non_finite)
      return fmt::format("had {} NaNs or infinities, and now has {}", before.non_finite, after.non_finite);
  }
  const bool are_exact = before.digest && after.digest && before.type == after.type;
  return are_exact && before.digest != after.digest ? "has other contents" : change_of_sums(before, after);
}

}  // namespace

std::vector<std::string> changed_answers(const std::vector<Answer>& before, const std::vector<Answer>& after) {
  std::vector<const Answer*> unmatched(after.size());
  std::ranges::transform(after, unmatched.begin(), [](const Answer& one) { return &one; });
  std::vector<std::string> changes;
  for (const Answer& was : before) {
    auto now = std::ranges::find(unmatched, was.name, &Answer::name);
    // It may have been renamed.
    const auto is_new = [&](const Answer* one) { return std::ranges::count(before, one->name, &Answer::name) == 0; };
    if (now == unmatched.end()) now = std::ranges::find_if(unmatched, is_new);
    if (now == unmatched.end()) {
      changes.push_back(fmt::format("'{}' is no longer among the checked outputs", was.name));
      continue;
    }
    if (const std::string change = change_of(was, **now); !change.empty())
      changes.push_back(fmt::format("'{}' {}", was.name, change));
    unmatched.erase(now);
  }
  return changes;
}

}  // namespace ptxtune::report
