#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>

#include "made_up.hpp"
#include "search/merit_map.hpp"
#include "search/pattern.hpp"

namespace ptxtune::search {
namespace {

constexpr const char* kValley = "100 + 3 * (A - 9) ** 2 + 2 * (B - 4) ** 2 + (C - 7) ** 2 + 5 * abs(D - 2)";
constexpr const char* kNearValley = "300 + 7 * (A - 8) ** 2 + 7 * (B - 4) ** 2 + 2 * (C - 8) ** 2 + 9 * abs(D - 2)";
constexpr const char* kHill = "999 - 3 * (A - 9) ** 2 - 2 * (B - 4) ** 2 - (C - 7) ** 2 - 5 * abs(D - 2)";

space::Space valley_space(const std::string& constraint = "1") { return grid_of({12, 12, 12, 4}, constraint); }

Earlier run_of(const std::vector<Config>& configs, const Objective& objective) {
  Earlier run;
  for (const Config& config : configs) run.results.emplace_back(config, objective(config));
  return run;
}

Earlier whole_run(const space::Space& space, const std::string& times) {
  return run_of(space.configs(), formula(times));
}

Options guided(std::uint64_t evals, std::vector<Earlier> earlier) {
  return {.strategy = StrategyKind::kModel, .evals = evals, .earlier = std::move(earlier)};
}

std::string first_try(const space::Space& space, std::vector<Earlier> earlier) {
  return config_text(run_search(space, guided(1, std::move(earlier)), scattered).at(0));
}

TEST(WarmStart, TriesTheStartAndThenTheEarlierWinner) {
  const space::Space space = valley_space();
  const SweptSpace own{.space = space, .first = {space.config({1, 1, 1, 1})}};
  EXPECT_THAT(run_search(own, guided(2, {whole_run(space, kValley)}), scattered, 5),
              testing::ElementsAre(own.first[0], space.config({9, 4, 7, 2})));
}

TEST(WarmStart, BeatsAColdSearchWhenTheOptimumHasMoved) {
  const space::Space space = valley_space();
  for (const std::size_t width : {1U, 8U}) {
    EXPECT_LE(typical_best(space, guided(12, {whole_run(space, kNearValley)}), formula(kValley), width), 103);
    EXPECT_GT(typical_best(space, guided(12, {}), formula(kValley), width), 103);
  }
}

TEST(WarmStart, LearnsFromARunOfFewResults) {
  const space::Space space = valley_space();
  const Objective before = formula(kNearValley);
  const Earlier few = run_of(run_search(space, {StrategyKind::kRandom, 9, 60}, before), before);
  EXPECT_LT(typical_best(space, guided(8, {few}), formula(kValley), 1),
            typical_best(space, guided(8, {}), formula(kValley), 1));
}

TEST(WarmStart, RecoversFromARunThatSaysTheOpposite) {
  const space::Space space = valley_space();
  EXPECT_LE(typical_best(space, guided(40, {whole_run(space, kHill)}), formula(kValley), 1), 101);
}

TEST(WarmStart, FindsTheOneRunToBelieve) {
  const space::Space space = valley_space();
  const std::vector<Earlier> runs{whole_run(space, "10 + A + B"), whole_run(space, kValley),
                                  whole_run(space, "10 + A + C + D")};
  EXPECT_LE(typical_best(space, guided(15, runs), formula(kValley), 1), 101);
}

TEST(WarmStart, NoiseGetsOneTryLikeAStartAndChangesNothingElse) {
  const space::Space space = grid_of({8, 8, 8});
  const Earlier noise = run_of(space.configs(), scattered);
  const Objective objective = formula("1 + A * B + C");
  const std::vector<Config> warm = run_search(space, guided(41, {noise, noise}), objective);
  for (const auto& result : noise.results) EXPECT_LE(scattered(warm.front()), result.second.value_or(1000));
  EXPECT_EQ(warm, run_search({.space = space, .first = {warm.front()}}, guided(41, {}), objective));
}

TEST(WarmStart, RunsThatSayNothingChangeNothing) {
  const space::Space space = grid_of({8, 8, 8});
  const Earlier unrelated{.results = {{{{"OTHER", std::int64_t{1}}}, 1.0}}};
  EXPECT_EQ(run_search(space, guided(30, {Earlier{}, unrelated, whole_run(space, "0")}), scattered),
            run_search(space, guided(30, {}), scattered));
}

TEST(WarmStart, TriesEachPointOnceWhateverItIsGiven) {
  const space::Space space = grid_of({6, 6, 5}, "A + B > 1");
  const Earlier one{.results = {{space.config({3, 3, 3}), 0.0}}};
  const Earlier illegal{.results = {{space.config({0, 0, 3}), 1.0}}};
  const Earlier odd{.results = {{space.config({2, 3, 3}), std::numeric_limits<double>::quiet_NaN()},
                                {space.config({3, 2, 3}), 1e-300},
                                {space.config({3, 3, 2}), 1e300}}};
  for (const Earlier& run : {one, illegal, odd, whole_run(space, "7"), run_of(space.configs(), scattered)}) {
    for (const std::size_t width : {1U, 100U}) {
      const std::vector<Config> tried = run_search(space, guided(1000, {run}), scattered, width);
      EXPECT_EQ(tried.size(), space.count());
      EXPECT_EQ(distinct_legal(space, tried), space.count());
    }
  }
  EXPECT_EQ(distinct_legal(space, run_search(space, guided(40, std::vector(100, one)), formula("0"))), 40U);
}

TEST(WarmStart, PassesOverAWinnerThatIsNoLongerLegal) {
  EXPECT_EQ(first_try(valley_space("C < 7"), {whole_run(valley_space(), kValley)}), "A=9 B=4 C=6 D=2");
}

TEST(WarmStart, GivesANewDimensionALegalValue) {
  const Earlier before = whole_run(grid_of({8, 8}), "10 + abs(A - 5) + abs(B - 2)");
  EXPECT_EQ(first_try(grid_of({8, 8, 3}, "C == B"), {before}), "A=5 B=2 C=2");
}

TEST(WarmStart, ReadsOtherSpellingsAndTheNearestValue) {
  const auto result = [](DimValue a, DimValue b, double time) {
    return std::pair(Config{{"a", std::move(a)}, {"b", std::move(b)}, {"gone", true}}, Outcome(time));
  };
  const Earlier before{.results = {result(1.0, std::string("1"), 9), result(std::int64_t{64}, std::string("3"), 2)}};
  EXPECT_EQ(first_try(grid_of({8, 8}), {before}), "A=7 B=3");
}

TEST(WarmStart, GuidesASpaceThatCannotBeListed) {
  const space::Space space = grid_of(std::vector<std::int64_t>(12, 10), "A == B");
  const Objective bowl = formula("100 + abs(A - 7) * 9 + abs(C - 2) * 5 + abs(D - 5) * 3 + abs(E - F) * 4 + G + H");
  const Earlier before = run_of(run_search(space, {StrategyKind::kModel, 9, 100}, bowl), bowl);
  EXPECT_LE(typical_best(space, guided(5, {before}), bowl, 1), 103);
}

TEST(WarmStart, IgnoresTheUnitOfEarlierTimes) {
  const space::Space space = grid_of({10, 10, 10});
  EXPECT_EQ(run_search(space, guided(30, {whole_run(space, "1 + A * B + C")}), scattered),
            run_search(space, guided(30, {whole_run(space, "1024 * (1 + A * B + C)")}), scattered));
}

/// The digest holds for GCC and Clang alike. Only a change to the model may move it.
TEST(WarmStart, ProposesTheSameOnEveryMachine) {
  const space::Space space = valley_space();
  const std::vector<Earlier> runs{whole_run(grid_of({9, 7, 5, 2}), kNearValley), whole_run(space, kHill)};
  std::string proposals;
  for (const Config& config : run_search(space, guided(60, runs), formula(kValley), 3))
    proposals += config_text(config);
  EXPECT_EQ(hex64(hash64(proposals)), "a732cb5857388645");
}

TEST(WarmStart, EachProblemOpensWithTheBestOfItsOwnEarlierRun) {
  const space::Space space = grid_of({20});
  std::vector<SweptSpace> spaces;
  std::vector<Earlier> runs;
  for (std::int64_t m = 0; m < 12; ++m) {
    spaces.push_back({space, {{"m", m}}});
    runs.push_back(whole_run(space, fmt::format("1 + abs(A - {})", m)));
    runs.back().problem = spaces.back().problem;
  }
  const std::vector<Cell> cells = make_search(spaces, guided(100, runs), {}, 16)->ask(12, Reach::kExplore);
  ASSERT_EQ(cells.size(), 12U);
  for (const Cell& cell : cells) EXPECT_EQ(cell.config.at("A"), spaces[cell.problem].problem.at("m"));
}

TEST(Pattern, IsMissingOnlyFromManyResultsThatAreNoise) {
  const auto is_noise = [](const space::Space& space, const Objective& objective) {
    return lacks_pattern(translate(space.dimensions(), run_of(space.configs(), objective)));
  };
  EXPECT_TRUE(is_noise(valley_space(), scattered));
  EXPECT_FALSE(is_noise(grid_of({5, 5}), scattered));
  EXPECT_FALSE(is_noise(valley_space(), formula(kValley)));
  EXPECT_FALSE(is_noise(grid_of({20, 20}), formula("1 + A % 2")));
}

TEST(MeritMap, KeepsWhatWasMeasuredAndPredictsTheRest) {
  const space::Space space = grid_of({21});
  MeritMap map(space.dimensions(), translate(space.dimensions(), whole_run(grid_of({21}, "A % 3 != 0"), "9 + A")));
  EXPECT_FLOAT_EQ(map.merit({11}), 0.5F);
  EXPECT_NEAR(map.merit({3}), 10.0 / 12, 0.05);
  EXPECT_NEAR(map.merit({15}), 10.0 / 24, 0.05);
}

}  // namespace
}  // namespace ptxtune::search
