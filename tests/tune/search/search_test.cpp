#include "search/search.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <tuple>

#include "base/hash.hpp"
#include "made_up.hpp"
#include "support/programs.hpp"

namespace ptxtune::search {
namespace {

class AnyStrategy : public testing::TestWithParam<StrategyKind> {};
INSTANTIATE_TEST_SUITE_P(Search, AnyStrategy,
                         testing::Values(StrategyKind::kExhaustive, StrategyKind::kRandom, StrategyKind::kModel),
                         [](const auto& tested) { return std::string(to_string(tested.param)); });

TEST_P(AnyStrategy, TriesEachPointOnceHoweverManyEvalsAreAllowed) {
  const std::vector<std::pair<space::Space, std::size_t>> spaces{
      {grid_of({}), 1}, {grid_of({1}), 1}, {grid_of({2}), 2}, {grid_of({8, 8, 8}, "A + B > 1"), 488}};
  for (const auto& [space, size] : spaces) {
    for (const std::size_t width : {1U, 16U}) {
      const std::vector<Config> tried = run_search(space, {GetParam(), 1, 100'000}, scattered, width);
      EXPECT_EQ(tried.size(), size);
      EXPECT_EQ(distinct_legal(space, tried), size);
    }
  }
}

TEST_P(AnyStrategy, SpendsEvalsOnlyOnLegalPointsAndRepeatsForASeed) {
  const space::Space space = grid_of({10, 10, 10}, "(A + B + C) % 5 == 0");
  const std::vector<Config> tried = run_search(space, {GetParam(), 7, 50}, scattered);
  EXPECT_EQ(tried.size(), 50U);
  EXPECT_EQ(distinct_legal(space, tried), 50U);
  EXPECT_EQ(run_search(space, {GetParam(), 7, 50}, scattered), tried);
  EXPECT_EQ(run_search(space, {GetParam(), 8, 50}, scattered) == tried, GetParam() == StrategyKind::kExhaustive);
}

TEST_P(AnyStrategy, StartsWithTheLegalFirstOnesAndRepeatsNone) {
  const space::Space space = grid_of({4, 4}, "A != B");
  const Config start = space.config({3, 1});
  const Config earlier = space.config({0, 1});
  const SweptSpace own{.space = space, .first = {space.config({2, 2}), earlier, start, earlier}};
  const std::vector<Config> tried = run_search(own, {GetParam(), 1}, scattered, 100);
  ASSERT_EQ(tried.size(), 12U);
  EXPECT_EQ(distinct_legal(space, tried), 12U);
  EXPECT_EQ(tried[0], earlier);
  EXPECT_EQ(tried[1], start);
}

TEST_P(AnyStrategy, IsFinishedWithItsLastProposal) {
  const auto search = make_search({{grid_of({4, 4})}}, {GetParam(), 1, 5});
  EXPECT_EQ(search->ask(4, Reach::kExplore).size(), 4U);
  EXPECT_FALSE(search->finished());
  EXPECT_EQ(search->likely(3).size(), GetParam() == StrategyKind::kModel ? 3U : 0U);
  EXPECT_EQ(search->ask(4, Reach::kExplore).size(), 1U);
  EXPECT_TRUE(search->finished());
  EXPECT_THAT(search->likely(3), testing::IsEmpty());
}

TEST_P(AnyStrategy, GoesOnWhenEverythingFails) {
  const space::Space space = grid_of({10, 10});
  EXPECT_EQ(distinct_legal(space, run_search(space, {GetParam(), 1, 60}, formula("0"))), 60U);
}

TEST_P(AnyStrategy, SearchesATrillionPointsWithoutListingThem) {
  const space::Space space = grid_of(std::vector<std::int64_t>(12, 10), "A + B + C + D + E + F == 9 and G * H == L");
  EXPECT_EQ(distinct_legal(space, run_search(space, {GetParam(), 1, 40}, scattered, 8)), 40U);
}

TEST(Search, RefusesToExhaustATrillionPoints) {
  EXPECT_THAT(test::input_error_of([] { make_search({{grid_of(std::vector<std::int64_t>(12, 10))}}, {}); }),
              testing::HasSubstr("--evals"));
}

TEST(Model, FindsTheBottomOfABowlBesideFailures) {
  const space::Space space = grid_of({12, 12, 12, 6});
  const Objective bowl = formula("0 if A + B > 14 else 100 + 3 * (A - 9) ** 2 + 2 * (B - 4) ** 2 + (C - A + 2) ** 2");
  for (const std::size_t width : {1U, 16U})
    EXPECT_LE(typical_best(space, {StrategyKind::kModel, 0, 80}, bowl, width), 101);
  EXPECT_GT(typical_best(space, {StrategyKind::kRandom, 0, 80}, bowl, 1), 101);
}

TEST(Model, ClimbsInASpaceThatItCannotList) {
  const space::Space space = grid_of(std::vector<std::int64_t>(12, 10), "A == B");
  const Objective bowl = formula("100 + abs(A - 7) * 9 + abs(C - 2) * 5 + abs(D - 5) * 3 + abs(E - F) * 4 + G + H");
  EXPECT_LE(typical_best(space, {StrategyKind::kModel, 0, 100}, bowl, 1), 103);
  EXPECT_GT(typical_best(space, {StrategyKind::kRandom, 0, 100}, bowl, 1), 110);
}

/// The digest was taken once and holds for GCC and Clang alike. Only a change to the model may move it.
TEST(Model, ProposesTheSameOnEveryMachine) {
  std::string proposals;
  for (const Config& config : run_search(grid_of({9, 7, 5, 2, 12}), {StrategyKind::kModel, 1, 120}, scattered, 3))
    proposals += config_text(config);
  EXPECT_EQ(hex64(hash64(proposals)), "872fabfa7dddb931");
}

TEST(Model, NamesTheRandomPointsThatComeNext) {
  for (const space::Space& space : {grid_of({9, 9}), grid_of(std::vector<std::int64_t>(12, 10))}) {
    const auto search = make_search({{space}}, {StrategyKind::kModel, 5});
    search->ask(3, Reach::kExplore);
    const std::vector<Config> named = configs_of(search->likely(20));
    EXPECT_EQ(configs_of(search->ask(20, Reach::kExplore)), named);
  }
}

TEST(Model, ProposesTheSameWhetherOrNotItIsAskedWhatIsLikely) {
  const space::Space space = grid_of({10, 10, 10});
  const Options options{StrategyKind::kModel, 2, 40};
  EXPECT_EQ(run_search({space}, options, scattered, 5, [](Search& search) { std::ignore = search.likely(16); }),
            run_search(space, options, scattered, 5));
}

TEST(Model, PrefersWhatIsCompiledAndSpendsNoEvaluationOnIt) {
  const auto hits = [](bool says_so) {
    std::set<Config> compiled;
    const auto compile_one_ahead = [&](Search& search) {
      for (const Cell& cell : search.likely(16)) {
        if (!compiled.insert(cell.config).second) continue;
        if (says_so) search.note_compiled(cell);
        return;
      }
    };
    const std::vector<Config> tried = run_search({grid_of({12, 12, 12})}, {StrategyKind::kModel, 1, 60},
                                                 formula("9 + abs(A - B) + C"), 15, compile_one_ahead);
    EXPECT_EQ(tried.size(), 60U);
    return std::ranges::count_if(tried, [&](const Config& config) { return compiled.contains(config); });
  };
  EXPECT_GT(hits(true), hits(false));
}

TEST(Model, LearnsFromAnObjectiveThatReachesZero) {
  const space::Space space = grid_of({20, 20});
  const Objective above = formula("1 + (A > 2) * A + (B > 2) * B");
  const Objective objective = [&](const Config& config) { return Outcome(above(config).value_or(1) - 1); };
  const SweptSpace own{.space = space, .first = {space.config({0, 0})}};
  const std::vector<Config> tried = run_search(own, {StrategyKind::kModel, 1, 30}, objective);
  EXPECT_GE(std::ranges::count(tried, Outcome(0), objective), 4);
}

TEST(Model, IgnoresTheUnitOfTheObjective) {
  const space::Space space = grid_of({10, 10, 10});
  EXPECT_EQ(run_search(space, {StrategyKind::kModel, 3, 40}, formula("1 + A * B + C")),
            run_search(space, {StrategyKind::kModel, 3, 40}, formula("1024 * (1 + A * B + C)")));
}

}  // namespace
}  // namespace ptxtune::search
