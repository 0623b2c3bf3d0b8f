#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "made_up.hpp"

namespace ptxtune::search {
namespace {

constexpr std::size_t kSweptProblems = 6;
using Tried = std::vector<std::map<Config, double>>;

/// The best A moves with the problem, and the best time is 100.
double moving_bowl(const Cell& cell) {
  const auto away = [&](const char* name, std::int64_t best) {
    return std::abs(std::get<std::int64_t>(cell.config.at(name)) - best);
  };
  return static_cast<double>(100 + 20 * away("A", static_cast<std::int64_t>(cell.problem)) + 30 * away("B", 5) +
                             10 * away("C", 2));
}

/// Problem P forbids C = P + 3.
space::Space space_at(std::size_t problem) { return grid_of({8, 8, 8}, fmt::format("C != {}", problem + 3)); }

Tried run_sweep(const Options& options) {
  std::vector<SweptSpace> spaces;
  spaces.reserve(kSweptProblems);
  for (std::size_t p = 0; p < kSweptProblems; ++p) spaces.push_back({space_at(p), {{"m", std::int64_t{1} << p}}});
  const auto search = make_search(std::move(spaces), options, {}, 2);
  Tried tried(kSweptProblems);
  for (std::vector<Cell> cells; !(cells = search->ask(4, Reach::kExplore)).empty();) {
    for (const Cell& cell : cells) {
      EXPECT_TRUE(space_at(cell.problem).locate(cell.config)) << config_text(cell.config);
      EXPECT_TRUE(tried[cell.problem].emplace(cell.config, moving_bowl(cell)).second) << config_text(cell.config);
      search->tell(cell, moving_bowl(cell));
    }
  }
  EXPECT_TRUE(search->finished());
  return tried;
}

TEST(SweepSearch, TheModelFindsEachWinnerAndStopsByItself) {
  for (const auto& problem : run_sweep({.strategy = StrategyKind::kModel})) {
    EXPECT_LT(problem.size(), 150U);
    EXPECT_TRUE(std::ranges::any_of(problem, [](const auto& cell) { return cell.second == 100; }));
  }
}

TEST(SweepSearch, AProblemThatGainsNothingStepsFromItsBest) {
  const space::Space space = grid_of({8, 8, 8});
  const Config start = space.config({3, 3, 3});
  std::vector<SweptSpace> spaces;
  for (const std::int64_t m : {1, 2}) spaces.push_back({space, {{"m", m}}, 1, {start}});
  const auto search = make_search(std::move(spaces), {.strategy = StrategyKind::kModel, .evals = 36}, {}, 1);
  std::set<Config> tried;
  for (std::vector<Cell> cells; !(cells = search->ask(1, Reach::kExplore)).empty();) {
    tried.insert(cells[0].config);
    search->tell(cells[0], cells[0].config == start ? 1 : 1.1);
  }
  for (const space::Point& step :
       std::vector<space::Point>{{2, 3, 3}, {4, 3, 3}, {3, 2, 3}, {3, 4, 3}, {3, 3, 2}, {3, 3, 4}})
    EXPECT_TRUE(tried.contains(space.config(step))) << config_text(space.config(step));
}

TEST(SweepSearch, EvalsCountDistinctConfigurationsOverAllProblems) {
  for (const StrategyKind strategy : {StrategyKind::kExhaustive, StrategyKind::kRandom, StrategyKind::kModel}) {
    std::set<Config> distinct;
    for (const auto& problem : run_sweep({.strategy = strategy, .evals = 12})) {
      EXPECT_FALSE(problem.empty());
      for (const auto& cell : problem) distinct.insert(cell.first);
    }
    EXPECT_EQ(distinct.size(), 12U);
  }
}

TEST(SweepSearch, AProblemGetsALookAtWhatWasCompiledLastForAnother) {
  const space::Space space = grid_of({2});
  const Config start{{"A", std::int64_t{0}}};
  std::vector<SweptSpace> spaces;
  for (const std::int64_t m : {1, 2}) spaces.push_back({space, {{"m", m}}, 1, {start}});
  const auto search = make_search(std::move(spaces), {.strategy = StrategyKind::kModel, .evals = 2}, {}, 2);
  std::size_t tries = 0;
  for (std::vector<Cell> cells; !(cells = search->ask(4, Reach::kExplore)).empty(); tries += cells.size()) {
    for (const Cell& cell : cells) search->tell(cell, cell.config == start ? 1 : 2);
  }
  EXPECT_EQ(tries, 4U);
}

TEST(SweepSearch, ExhaustiveTriesWhatEachProblemAllows) {
  const Tried tried = run_sweep({.strategy = StrategyKind::kExhaustive});
  EXPECT_EQ(tried.front().size(), 8U * 8 * 7);
  EXPECT_EQ(tried.back().size(), 8U * 8 * 8);
}

}  // namespace
}  // namespace ptxtune::search
