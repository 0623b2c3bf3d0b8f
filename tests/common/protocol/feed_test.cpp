#include "protocol/feed.hpp"

#include "../formats/samples.hpp"
#include "formats/serialize.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

TEST(Feed, MessagesArriveWhole) {
  Plan plan = read_plan(test::sample_plan_dir());
  const auto carried = [](const feed::ToRunner& message) { return feed::decode_to_runner(feed::encode(message)); };
  EXPECT_TRUE(std::get<Candidate>(carried(plan.candidates[1])) == plan.candidates[1]);
  EXPECT_TRUE(std::get<Excluded>(carried(plan.excluded[0])) == plan.excluded[0]);
  EXPECT_FALSE(std::get<feed::End>(carried(feed::End{false})).complete);
  plan.candidates.clear();
  const auto start = std::get<feed::Start>(carried(feed::Start{plan, {"model", 5, UINT64_MAX}}));
  EXPECT_TRUE(start.plan == plan);
  EXPECT_EQ(start.search, (SearchInfo{"model", 5, UINT64_MAX}));

  const Verdicts verdicts = read_verdicts(test::sample_verdicts_file());
  const auto answered = [](const feed::FromRunner& message) { return feed::decode_from_runner(feed::encode(message)); };
  EXPECT_TRUE(std::get<Verdict>(answered(verdicts.candidates[0])) == verdicts.candidates[0]);
  EXPECT_EQ(std::get<feed::DeviceReady>(answered(feed::DeviceReady{verdicts.device})).device, verdicts.device);
  EXPECT_THROW(feed::decode_to_runner("{}"), InputError);
}

}  // namespace
}  // namespace ptxtune
