#include "trial.hpp"

namespace ptxtune::test {
namespace {

class PlainReference : public Trial {
 protected:
  /// Makes the only candidate so far the reference, and takes it out of the plan.
  void make_it_the_reference() {
    use_reference(plan.candidates.at(0));
    plan.reference->kind = Reference::Kind::kPlain;
    plan.reference->independent_if = "own_work";
    plan.reference->candidate.id = "plain";
    plan.trace = {{"own_work", TraceConstant{1}}, {"checked_against", TraceConstant{"the plain one"}}};
    plan.candidates.clear();
  }

  void add_reference_that_cannot_run() {
    add("uses_shared").launches[0].shared_bytes = 1 << 20;
    make_it_the_reference();
  }

  void add_without_own_work(const std::string& entry) { add(entry).trace = {{"own_work", TraceConstant{0}}}; }

  static Words witnesses(const Outcome& outcome) {
    Words words;
    for (const Verdict& verdict : outcome.verdicts.candidates) {
      if (verdict.status != Status::kOk) continue;
      words.push_back(verdict.trace.at("checked_against").get<std::string>());
      EXPECT_EQ(verdict.checked, words.back() != "nothing");
    }
    return words;
  }
};

TEST_F(PlainReference, RunsOnceAndIsNotOutvoted) {
  add("also_good");
  make_it_the_reference();
  add_all({"writes_half", "writes_half", "writes_half", "good"});
  buffer("out").init = FillInit{};
  // The audit would vary floats, and run the reference on those too. Like a relation, a record stays as it is.
  const std::vector<float> ones(kElements, 1);
  buffer("in").init = Record{std::string(bytes_of(ones))};
  const Outcome outcome = run();
  EXPECT_THAT(outcome.statuses(), ElementsAre("wrong_result", "wrong_result", "wrong_result", "ok"));
  EXPECT_THAT(witnesses(outcome), ElementsAre("the plain one"));
  EXPECT_EQ(outcome.verdicts.reference, "plain");
  if (!on_real_gpu()) {
    EXPECT_EQ(logged("launch also_good"), 1);
  }
}

TEST_F(PlainReference, ACandidateThatOnlyRepeatsItsWorkIsCheckedByAnotherOrNotAtAll) {
  add("good");
  make_it_the_reference();
  add_without_own_work("good");
  const Outcome alone = run();
  EXPECT_THAT(witnesses(alone), ElementsAre("nothing"));
  EXPECT_THAT(alone.verdicts.check, testing::StartsWith("nothing"));
  EXPECT_EQ(alone.verdicts.best, alone[0].id);

  add("also_good", 200 * kMicrosecond);
  const Outcome joined = run();
  EXPECT_THAT(witnesses(joined), ElementsAre("other configurations", "the plain one"));
  EXPECT_TRUE(joined[0].audit.has_value());
}

TEST_F(PlainReference, WhereItCannotRunTheCandidatesCheckEachOther) {
  add_reference_that_cannot_run();
  add_all({"writes_half", "good", "also_good"});
  buffer("out").init = FillInit{};
  for (const char* pass : {"measured", "resumed"}) {
    const Outcome outcome = run();
    EXPECT_THAT(outcome.statuses(), ElementsAre("wrong_result", "ok", "ok")) << pass;
    EXPECT_THAT(witnesses(outcome), Each("other configurations")) << pass;
    EXPECT_THAT(outcome.verdicts.check, HasSubstr("the reference could not run")) << pass;
    EXPECT_EQ(outcome.verdicts.reference, outcome[1].id) << pass;
    EXPECT_EQ(outcome.status.code, 0) << pass;
  }
}

TEST_F(PlainReference, AfterItTimesOutCopiesOfOneKernelWinUnchecked) {
  add("spins");
  make_it_the_reference();
  add_all({"good", "good"});
  plan.measure.timeout_s = 1;
  const Outcome outcome = run();
  EXPECT_THAT(witnesses(outcome), ElementsAre("nothing", "nothing"));
  EXPECT_THAT(outcome.verdicts.notes, Contains(HasSubstr("ended with timeout")));
  EXPECT_TRUE(outcome.verdicts.best.has_value());
}

TEST_F(PlainReference, ItsExpressionMustNameTheTrace) {
  add("good");
  make_it_the_reference();
  add("good");
  plan.reference->independent_if = "own_wrok";
  const Outcome outcome = run();
  EXPECT_EQ(outcome.status.code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("did you mean 'own_work'?"));
}

}  // namespace
}  // namespace ptxtune::test
