#include "tuner/lane.hpp"

#include "support/programs.hpp"

namespace ptxtune::tune {
namespace {

using testing::ElementsAre;

/// Each candidate's ID is its turn. Gives "ID<overtaken_by" for what gets through.
std::vector<std::string> after_arrivals(Lane& lane, std::initializer_list<std::uint64_t> turns, Lane::Rule rule,
                                        std::uint64_t ordered = 0) {
  for (const std::uint64_t turn : turns) lane.arrive(turn, {Candidate{.id = std::to_string(turn)}});
  std::vector<std::string> through;
  lane.let_through(rule, ordered, [&](const planner::Built& built, std::size_t overtaken_by) {
    through.push_back(fmt::format("{}<{}", std::get<Candidate>(built.result).id, overtaken_by));
  });
  return through;
}

TEST(Lane, InOrderWaitsForTheEarliest) {
  Lane lane;
  EXPECT_THAT(after_arrivals(lane, {2, 1}, Lane::Rule::kInOrder), ElementsAre());
  EXPECT_THAT(after_arrivals(lane, {0, 4}, Lane::Rule::kInOrder), ElementsAre("0<0", "1<0", "2<0"));
}

TEST(Lane, OneThatWasOvertakenKnowsItsPlace) {
  Lane lane;
  EXPECT_THAT(after_arrivals(lane, {0, 2, 4}, Lane::Rule::kMayOvertake), ElementsAre("0<0", "2<0", "4<0"));
  EXPECT_THAT(after_arrivals(lane, {3}, Lane::Rule::kMayOvertake), ElementsAre("3<1"));
  EXPECT_THAT(after_arrivals(lane, {1, 5}, Lane::Rule::kMayOvertake), ElementsAre("1<3", "5<0"));
}

TEST(Lane, WhatIsResumedKeepsItsOrder) {
  Lane lane;
  EXPECT_THAT(after_arrivals(lane, {1, 3}, Lane::Rule::kAsTheyCome, 2), ElementsAre());
  EXPECT_THAT(after_arrivals(lane, {0}, Lane::Rule::kAsTheyCome, 2), ElementsAre("0<0", "1<0", "3<0"));
}

}  // namespace
}  // namespace ptxtune::tune
