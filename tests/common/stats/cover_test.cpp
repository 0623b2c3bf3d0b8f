#include "stats/cover.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "base/hash.hpp"

namespace ptxtune::stats {
namespace {

using testing::UnorderedElementsAre;

double worst_loss(const Losses& losses, const std::vector<std::size_t>& kernels) {
  double worst = 0;
  for (std::size_t problem = 0; problem < losses.front().size(); ++problem) {
    double least = kCannotServe;
    for (const std::size_t kernel : kernels) least = std::min(least, losses[kernel][problem]);
    worst = std::max(worst, least);
  }
  return worst;
}

double lowest_of_all_sets(const Losses& losses, int most) {
  double lowest = kCannotServe;
  for (unsigned set = 1; set < 1U << losses.size(); ++set) {
    if (std::popcount(set) > most) continue;
    std::vector<std::size_t> kernels;
    for (std::size_t kernel = 0; kernel < losses.size(); ++kernel)
      if (((set >> kernel) & 1U) != 0) kernels.push_back(kernel);
    lowest = std::min(lowest, worst_loss(losses, kernels));
  }
  return lowest;
}

Losses scattered_losses(int seed) {
  Losses losses(10, std::vector<double>(7));
  int count = seed * 100;
  for (auto& kernel : losses)
    for (double& loss : kernel) loss = static_cast<double>(hash64(std::to_string(++count)) % 100) / 100;
  return losses;
}

TEST(Cover, TheBestPairNeedNotHoldTheBestSingleKernel) {
  const Losses losses{{0.2, 0.2}, {0, 1}, {1, 0}};
  EXPECT_THAT(best_cover(losses, 1), UnorderedElementsAre(0));
  EXPECT_THAT(best_cover(losses, 2), UnorderedElementsAre(1, 2));
  EXPECT_THAT(smallest_cover(losses, 0.2), UnorderedElementsAre(0));
  EXPECT_THAT(smallest_cover(losses, 0.1), UnorderedElementsAre(1, 2));
}

TEST(Cover, GrowsWhereSoFewCannotServeEveryProblem) {
  const Losses losses{{0, kCannotServe, kCannotServe}, {kCannotServe, 0, kCannotServe}};
  EXPECT_THAT(best_cover(losses, 1), UnorderedElementsAre(0, 1));
}

TEST(Cover, EqualsTheBestOfAllSets) {
  for (int seed = 0; seed < 40; ++seed) {
    const Losses losses = scattered_losses(seed);
    for (int most = 1; most <= 4; ++most) {
      const double lowest = lowest_of_all_sets(losses, most);
      const auto best = best_cover(losses, static_cast<std::size_t>(most));
      EXPECT_LE(best.size(), most);
      EXPECT_EQ(worst_loss(losses, best), lowest) << seed;
      const auto smallest = smallest_cover(losses, lowest);
      EXPECT_LE(worst_loss(losses, smallest), lowest) << seed;
      EXPECT_GT(lowest_of_all_sets(losses, static_cast<int>(smallest.size()) - 1), lowest) << seed;
    }
  }
}

}  // namespace
}  // namespace ptxtune::stats
