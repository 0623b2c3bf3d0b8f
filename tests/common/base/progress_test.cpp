#include "base/progress.hpp"

#include <gtest/gtest.h>

namespace ptxtune {
namespace {

using namespace std::chrono_literals;

TEST(Progress, TellsTheTimeLeftByPaceOrDeadline) {
  const auto now = Clock::now();
  EXPECT_EQ(Progress(40).line("planned", 0, "", now), "planned 0/40");
  EXPECT_EQ(Progress(40).line("measured", 20, "best 2 ms", now + 130s), "measured 20/40, best 2 ms, 2 min 10 s left");
  EXPECT_EQ(Progress(40, std::nullopt, 30).line("measured", 35, "", now + 7s), "measured 35/40, 7 s left");
  EXPECT_EQ(Progress(std::nullopt, now + 9s).line("measured", 3, "", now + 2s), "measured 3, 7 s left");
}

}  // namespace
}  // namespace ptxtune
