#include "search/search.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <string>

#include "base/error.hpp"
#include "search/history.hpp"
#include "search/strategy.hpp"
#include "search/warm_start.hpp"

namespace ptxtune::search {
namespace {

constexpr std::array<std::string_view, 3> kStrategyNames{"exhaustive", "random", "model"};

std::unique_ptr<Strategy> make_strategy(const space::Space& space, const Options& options) {
  if (options.strategy == StrategyKind::kModel) return make_warm_strategy(space, options.seed, options.earlier);
  if (options.strategy == StrategyKind::kRandom) return std::make_unique<RandomStrategy>(space, options.seed);
  if (!options.evals) space.require_listable();
  return std::make_unique<ExhaustiveStrategy>(space);
}

}  // namespace

StrategyKind parse_strategy(std::string_view name) {
  const auto* found = std::find(kStrategyNames.begin(), kStrategyNames.end(), name);
  if (found == kStrategyNames.end()) throw InputError("unknown strategy '{}'; use exhaustive, random or model", name);
  return static_cast<StrategyKind>(found - kStrategyNames.begin());
}

std::string_view to_string(StrategyKind kind) { return kStrategyNames.at(static_cast<std::size_t>(kind)); }

struct Search::State {
  std::optional<space::Point> propose() {
    while (!first.empty() && history.has(first.front())) first.pop_front();
    return first.empty() ? strategy->propose(history) : first.front();
  }

  space::Space space;
  std::uint64_t evals;
  std::unique_ptr<Strategy> strategy;
  std::deque<space::Point> first;
  History history;
};

Search::Search(const space::Space& space, const Options& options)
    : state_(std::make_unique<State>(State{space, options.evals.value_or(UINT64_MAX), make_strategy(space, options)})) {
  for (const Config& config : options.first)
    if (const std::optional<space::Point> point = space.locate(config)) state_->first.push_back(*point);
}

Search::~Search() = default;

std::vector<Config> Search::ask(std::size_t count) {
  std::vector<Config> configs;
  while (configs.size() < count && spent() < state_->evals) {
    const std::optional<space::Point> point = state_->propose();
    if (!point) break;
    state_->history.open(*point);
    configs.push_back(state_->space.config(*point));
  }
  return configs;
}

void Search::tell(const Config& config, Outcome outcome) {
  if (const std::optional<space::Point> point = state_->space.locate(config)) state_->history.finish(*point, outcome);
}

std::vector<Config> Search::likely(std::size_t count) const {
  std::vector<Config> configs;
  if (spent() >= state_->evals) return configs;
  for (const space::Point& point : state_->strategy->likely(state_->history, count))
    configs.push_back(state_->space.config(point));
  return configs;
}

void Search::note_compiled(const Config& config) {
  if (const std::optional<space::Point> point = state_->space.locate(config)) state_->history.note_compiled(*point);
}

std::uint64_t Search::spent() const { return state_->history.size(); }

}  // namespace ptxtune::search
