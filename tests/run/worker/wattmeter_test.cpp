#include "worker/wattmeter.hpp"

namespace ptxtune::worker {
namespace {

using Steps = std::vector<CounterStep>;
using testing::DoubleEq;
using testing::Optional;

TEST(Wattmeter, WaitsUntilItsStepsCoverTheStretch) {
  EXPECT_FALSE(watts_over(Steps{{50, 0.1}}, 0.2, Load::kSteady));
  EXPECT_THAT(watts_over(Steps{{50, 0.1}, {49, 0.098}}, 0.2, Load::kSteady), Optional(DoubleEq(500)));
}

TEST(Wattmeter, GoesOnPastAStepThatWasReadLate) {
  Steps steps{{50, 0.1}, {50, 0.127}};
  EXPECT_FALSE(watts_over(steps, 0.2, Load::kSteady));
  steps.insert(steps.end(), {{50, 0.073}, {50, 0.1}});
  EXPECT_THAT(watts_over(steps, 0.2, Load::kSteady), Optional(DoubleEq(500)));
}

TEST(Wattmeter, TakesTheMeanOfAPowerThatReallyVaries) {
  Steps steps{{30, 0.125}, {70, 0.125}};
  EXPECT_THAT(watts_over(steps, 0.2, Load::kVarying), Optional(DoubleEq(400)));
  steps.insert(steps.end(), {{20, 0.125}, {80, 0.125}, {10, 0.125}, {90, 0.125}});
  EXPECT_THAT(watts_over(steps, 0.2, Load::kSteady), Optional(DoubleEq(400)));
}

}  // namespace
}  // namespace ptxtune::worker
