#include "failure/trial.hpp"
#include "support/schemas.hpp"

namespace ptxtune::test {
namespace {

using Variables = Trial;
using VariablesOnFake = FakeTrial;

Symbol factor_of(float value) { return {"factor", Record{std::string(bytes_of(std::array{value}))}}; }
Symbol no_tickets() { return {"tickets", Record{std::string(4, '\0')}}; }

/// Makes `out` the sum of `in` times each factor, a launch for each.
void scale_by(Candidate& candidate, const std::vector<float>& factors) {
  std::vector<Launch>& launches = candidate.launches;
  launches.resize(factors.size(), launches[0]);
  for (std::size_t i = 0; i < factors.size(); ++i) launches[i].symbols = {factor_of(factors[i])};
  launches[0].fills = {{"out", 0}};
}

TEST_F(Variables, AConstantMayChangeBetweenLaunches) {
  for (const std::vector<float>& factors : {std::vector<float>{5, -4, -4, 5}, {5, -4, 5}, {1, 1}})
    scale_by(add_feature("adds_scaled", {BufferArg{"out"}, BufferArg{"in"}}), factors);
  const Outcome outcome = run({"--stopping", "fixed"});
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok", "wrong_result", "ok")) << outcome.err;
  EXPECT_EQ(outcome[0].host_write_ops, 1);
  EXPECT_THAT(outcome[0].cautions, IsEmpty());
}

TEST_F(Variables, EachLaunchMayTakeAnotherBuffersContents) {
  plan.buffers.push_back({"zeros", ElementType::kF32, kElements, Role::kIn, FillInit{}});
  for (const Words& tables : {Words{"zeros", "in"}, Words{"in", "zeros"}}) {
    std::vector<Launch>& launches = add_feature("reads_symbols", {BufferArg{"out"}}).launches;
    launches.push_back(launches[0]);
    for (const std::size_t i : {0, 1}) launches[i].symbols = {factor_of(2), {"table", BufferArg{tables[i]}}};
  }
  EXPECT_THAT(run().statuses(), ElementsAre("ok", "wrong_result"));
}

TEST_F(VariablesOnFake, SettingThemIsNotTimed) {
  for (const std::size_t bytes : {4, 4096}) {
    Candidate& candidate = add_feature("adds_scaled", {BufferArg{"out"}, BufferArg{"in"}});
    scale_by(candidate, {5, -3});
    candidate.launches[0].symbols.push_back({"table", Record{std::string(bytes, 'a')}});
    if (bytes > 4) candidate.launches[1].symbols.push_back({"table", Record{std::string(bytes, 'b')}});
  }
  const Outcome outcome = run({"--stopping", "fixed"});
  ASSERT_THAT(outcome.statuses(), Each("ok")) << outcome.err;
  EXPECT_GT(logged("copy 4096"), plan.measure.repeats);
  EXPECT_NEAR(outcome.median_ms(1), outcome.median_ms(0), 1e-5);
}

TEST_F(Variables, OneThatTheKernelsChangeIsSetBeforeEachRun) {
  add_feature("takes_tickets", {BufferArg{"out"}, BufferArg{"in"}}).launches[0].symbols = {no_tickets()};
  const Outcome outcome = run();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome[0].detail;
  EXPECT_EQ(outcome[0].batch, 1);
  EXPECT_THAT(outcome[0].cautions, ElementsAre(Caution::kChangesSymbols));
}

TEST_F(Variables, OneThatIsOnlyReadKeepsBatching) {
  scale_by(add_feature("adds_scaled", {BufferArg{"out"}, BufferArg{"in"}}), {2});
  plan.candidates[0].launches[0].symbols.push_back(no_tickets());
  const Outcome outcome = run();
  ASSERT_THAT(outcome.statuses(), ElementsAre("ok")) << outcome.err;
  EXPECT_GT(outcome[0].batch, 1);
}

TEST_F(Variables, ARepeatedValueIsSetAgainOnlyWhereThePlanSaysSo) {
  for (const bool always : {true, false}) {
    std::vector<Launch>& launches = add_feature("takes_tickets", {BufferArg{"out"}, BufferArg{"in"}}).launches;
    launches[0].symbols = {no_tickets()};
    launches.push_back(launches[0]);
    launches[1].fills = {{"out", 0}};
    launches[1].symbols[0].always = always;
  }
  EXPECT_THAT(run().statuses(), ElementsAre("ok", "wrong_result"));
  EXPECT_EQ(plan_violations(read_file(folder / "plan.json")), "");
}

}  // namespace
}  // namespace ptxtune::test
