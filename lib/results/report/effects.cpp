#include "report/effects.hpp"

#include <algorithm>
#include <set>

namespace ptxtune::report {
namespace {

Effect effect_of(const std::string& dimension, const Standings& standings) {
  Effect effect{.dimension = dimension};
  std::set<DimValue> seen;
  for (std::size_t at = 0; at < standings.ranked; ++at) {
    const Entry& entry = standings.entries[at];
    const auto value = entry.dims->find(dimension);
    if (value != entry.dims->end() && entry.value() > 0 && seen.insert(value->second).second)
      effect.values.push_back({value->second, entry.value()});
  }
  return effect;
}

}  // namespace

double Effect::cost() const { return std::ranges::max(values, {}, &ValueBest::best).best / values.front().best; }

std::vector<Effect> effects_of(const Standings& standings) {
  constexpr std::size_t kFewestCandidates = 4;
  std::vector<Effect> effects;
  if (standings.ranked < kFewestCandidates) return effects;
  for (const Dimension& dimension : standings.dimensions) {
    Effect effect = effect_of(dimension.name, standings);
    if (effect.values.size() > 1) effects.push_back(std::move(effect));
  }
  std::stable_sort(effects.begin(), effects.end(),
                   [](const Effect& a, const Effect& b) { return a.cost() > b.cost(); });
  return effects;
}

}  // namespace ptxtune::report
