#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "search/search.hpp"

/// Made-up spaces and times, and searches over them.
namespace ptxtune::search {

using Objective = std::function<Outcome(const Config&)>;

/// Dimensions A, B and so on, each counting from 0.
inline space::Space grid_of(const std::vector<std::int64_t>& sizes, const std::string& constraint = "1") {
  space::Definition definition{.constraints = {{expr::Expression(constraint), ""}}};
  for (const std::int64_t size : sizes) {
    Dimension dimension{{static_cast<char>('A' + definition.dimensions.size())}, {}};
    for (std::int64_t value = 0; value < size; ++value) dimension.values.emplace_back(value);
    definition.dimensions.push_back(dimension);
  }
  return space::Space(definition);
}

/// The formula's value, where one of 0 or less is a failure.
inline Objective formula(const std::string& text) {
  return [expression = expr::Expression(text)](const Config& config) {
    const std::int64_t time = expression.integer({}, config);
    return time > 0 ? Outcome(time) : std::nullopt;
  };
}

inline Outcome scattered(const Config& config) {
  const std::uint64_t hash = hash64(config_text(config));
  return hash % 5 == 0 ? std::nullopt : Outcome(1 + hash % 1000);
}

inline std::vector<Config> configs_of(const std::vector<Cell>& cells) {
  std::vector<Config> configs;
  configs.reserve(cells.size());
  for (const Cell& cell : cells) configs.push_back(cell.config);
  return configs;
}

/// Keeps `width` proposals pending, and returns them all in order. `meanwhile` is called before each outcome.
inline std::vector<Config> run_search(const SweptSpace& own, const Options& options, const Objective& objective,
                                      std::size_t width = 1, const std::function<void(Search&)>& meanwhile = {}) {
  const auto search = make_search({own}, options);
  std::vector<Config> tried;
  for (std::size_t told = 0;; ++told) {
    for (Cell& cell : search->ask(width - (tried.size() - told), Reach::kExplore))
      tried.push_back(std::move(cell.config));
    if (told == tried.size()) return tried;
    if (meanwhile) meanwhile(*search);
    search->tell({0, tried[told]}, objective(tried[told]));
  }
}

inline std::vector<Config> run_search(const space::Space& space, const Options& options, const Objective& objective,
                                      std::size_t width = 1) {
  return run_search(SweptSpace{space}, options, objective, width);
}

inline std::size_t distinct_legal(const space::Space& space, const std::vector<Config>& configs) {
  std::set<Config> legal;
  for (const Config& config : configs)
    if (space.locate(config)) legal.insert(config);
  return legal.size();
}

/// The median over five seeds of the best time found.
inline double typical_best(const space::Space& space, Options options, const Objective& objective, std::size_t width) {
  std::vector<double> bests;
  for (options.seed = 0; options.seed < 5; ++options.seed) {
    double& best = bests.emplace_back(1e300);
    for (const Config& config : run_search(space, options, objective, width))
      best = std::min(best, objective(config).value_or(best));
  }
  std::sort(bests.begin(), bests.end());
  return bests[2];
}

}  // namespace ptxtune::search
