#include "report/survey.hpp"

#include <algorithm>

#include "report/figures.hpp"

namespace ptxtune::report {
namespace {

std::string letters_for(std::size_t place) {
  constexpr std::size_t kLetters = 26;
  return (place < kLetters ? "" : letters_for(place / kLetters - 1)) + static_cast<char>('A' + place % kLetters);
}

}  // namespace

Survey::Survey(const Results& surveyed)
    : results(surveyed), swept(swept_values(values_of(surveyed.sweep.problems))), members(kernels_of(surveyed.sweep)) {
  std::vector<const Verdicts*> runs;
  for (const Verdicts& run : results.runs) {
    runs.push_back(&run);
    standings.push_back(standings_of(run));
    losses.push_back(losses_of(run));
  }
  metrics = metrics_in(runs);
}

std::string Survey::member_name(const std::string& id) const {
  const auto found = std::ranges::find(members, id);
  return found == members.end() ? "" : letters_for(static_cast<std::size_t>(found - members.begin()));
}

}  // namespace ptxtune::report
