#include "protocol/feed.hpp"

#include "../formats/samples.hpp"
#include "formats/serialize.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

TEST(Feed, MessagesArriveWhole) {
  Plan plan = read_plan(test::sample_plan_dir());
  const auto carried = [](const feed::ToRunner& message) { return feed::decode_to_runner(feed::encode(message)); };
  const auto measure = std::get<feed::Measure>(carried(feed::Measure{2, plan.candidates[1], 3}));
  EXPECT_TRUE(measure.candidate == plan.candidates[1]);
  EXPECT_EQ(std::pair(measure.problem, measure.overtaken_by), std::pair(2UL, 3UL));
  EXPECT_TRUE(std::get<feed::Exclude>(carried(feed::Exclude{0, plan.excluded[0]})).excluded == plan.excluded[0]);
  EXPECT_TRUE(std::holds_alternative<feed::Ending>(carried(feed::Ending{})));
  EXPECT_FALSE(std::get<feed::End>(carried(feed::End{false})).complete);
  plan.candidates.clear();
  const auto open = std::get<feed::Open>(
      carried(feed::Open{{"-o"}, 0.5, {{{{"n", std::int64_t{-3}}}, 2, "n=-3", plan}}, {"model", 5, UINT64_MAX}}));
  EXPECT_TRUE(open.problems.at(0).head == plan);
  EXPECT_EQ(open.problems.at(0).values, (ProblemValues{{"n", std::int64_t{-3}}}));
  EXPECT_EQ(open.search, (SearchInfo{"model", 5, UINT64_MAX}));

  const Verdicts verdicts = read_verdicts(test::sample_verdicts_file());
  const auto answered = [](const feed::FromRunner& message) { return feed::decode_from_runner(feed::encode(message)); };
  EXPECT_TRUE(std::get<feed::Measured>(answered(feed::Measured{0, verdicts.candidates[0]})).verdict ==
              verdicts.candidates[0]);
  EXPECT_EQ(std::get<feed::DeviceReady>(answered(feed::DeviceReady{verdicts.device})).device, verdicts.device);
  EXPECT_THROW(feed::decode_to_runner("{}"), InputError);
}

}  // namespace
}  // namespace ptxtune
