#include "supervisor/election_rules.hpp"

#include <gmock/gmock.h>

namespace ptxtune::supervisor {
namespace {

using worker::Response;

const std::vector kUsesAll{Response::kChanged, Response::kChanged};
const std::vector kIgnoresFirst{Response::kNone, Response::kChanged};
const std::vector kIgnoresLast{Response::kChanged, Response::kNone};

std::optional<std::size_t> elected(const std::vector<Party>& parties, std::size_t unplaced = 0) {
  return decide(parties, unplaced).elected();
}

TEST(ElectionRules, AMajorityMustBeStrict) {
  EXPECT_EQ(elected({{1}, {2}}), 1);
  EXPECT_EQ(elected({{2}, {1}, {1}}), std::nullopt);
  EXPECT_EQ(elected({{3}, {1}}, 2), std::nullopt);
}

TEST(ElectionRules, AStartSettlesOnlyWhereNoPartyIsLarger) {
  EXPECT_EQ(elected({{2}, {2, true}}), 1);
  EXPECT_EQ(elected({{2}, {1, true}, {2}}), std::nullopt);
  EXPECT_EQ(elected({{3}, {1, true}}), std::nullopt);
}

TEST(ElectionRules, DroppedTermsCountOnlyOneWay) {
  EXPECT_EQ(elected({{1, false, kIgnoresFirst}, {1, false, kUsesAll}}), 1);
  EXPECT_EQ(elected({{1, false, kIgnoresFirst}, {1, false, kIgnoresLast}}), std::nullopt);
  EXPECT_EQ(elected({{2, false, kIgnoresFirst}, {1, false, kIgnoresLast}}), 0);
  EXPECT_EQ(elected({{1, false, kIgnoresFirst}, {1, false, kUsesAll}, {1, false, kUsesAll}}), std::nullopt);
  EXPECT_EQ(elected({{1, false, {Response::kUnclear}}, {1, false, kUsesAll}}), std::nullopt);
}

TEST(ElectionRules, DroppedTermsOpposeAMajorityOrAStart) {
  EXPECT_EQ(elected({{5, false, kIgnoresLast}, {1, false, kUsesAll}}), std::nullopt);
  EXPECT_EQ(elected({{1, true, kIgnoresLast}, {1, false, kUsesAll}}), std::nullopt);
  EXPECT_EQ(elected({{1, false, kIgnoresLast}, {1, true, kUsesAll}}), 1);
}

}  // namespace
}  // namespace ptxtune::supervisor
