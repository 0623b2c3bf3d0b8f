#include "stats/summary.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <vector>

namespace ptxtune::stats {

TEST(Summary, DropsOutliersAndDescribesTheRest) {
  const Summary summary = summarize(std::vector<double>{3, 1, 2, 100, 4, 5});
  EXPECT_EQ(summary, (Summary{5, 1, 3, 1, 5, 1, 5, 3}));
}

TEST(Summary, TakesTheIntervalFromRanks) {
  std::vector<double> times(100);
  std::iota(times.begin(), times.end(), 0.0);
  const Summary summary = summarize(times);
  EXPECT_EQ(summary.median_ms, 49.5);
  EXPECT_EQ(summary.ci95_lo_ms, 40);
  EXPECT_EQ(summary.ci95_hi_ms, 60);
}

TEST(Summary, HandlesNoSampleAndOne) {
  EXPECT_EQ(summarize({}).n, 0U);
  EXPECT_EQ(summarize(std::vector<double>{2}), (Summary{1, 0, 2, 2, 2, 2, 2, 2}));
}

TEST(Summary, IntervalCoversTheTrueMedian) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(10, 1);
  int covered = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> times(40);
    for (double& time : times) time = noise(random);
    const Summary summary = summarize(times);
    covered += static_cast<int>(summary.ci95_lo_ms <= 10 && 10 <= summary.ci95_hi_ms);
  }
  EXPECT_GE(covered, 930);
}

TEST(Tie, NeedsOverlapOrOnePercent) {
  const auto at = [](double median, double reach) { return Summary{9, 0, median, median - reach, median + reach}; };
  EXPECT_TRUE(tied(at(100, 3), at(105, 3)));
  EXPECT_TRUE(tied(at(100, 0), at(100.9, 0)));
  EXPECT_FALSE(tied(at(100, 0.5), at(102, 0.5)));
}

}  // namespace ptxtune::stats
