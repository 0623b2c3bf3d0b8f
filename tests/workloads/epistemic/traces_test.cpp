#include "workloads/epistemic/traces.hpp"

#include "expr/evaluate.hpp"
#include "support/programs.hpp"

namespace ptxtune::epistemic {
namespace {

using Validation = CandidateValidationTrace;
using Membership = ModelMembershipTrace;
using testing::StartsWith;

constexpr std::uint64_t kTwoTo32 = std::uint64_t{1} << 32U;

TEST(EpistemicTraces, MatchTheWorkedExample) {
  const Sizes sizes{3, 8, 1, 2, 1, 3};
  EXPECT_EQ(Validation::after_run(sizes), (Validation{3, 8, 24, 8, 8, {1, 0}}));
  EXPECT_EQ(Membership::after_run(sizes, false),
            (Membership{3, 8, 1, 2, 48, 3, 3, 3, 8, MembershipSource::kStableModelTupleBuffer, {3, 0}}));
  EXPECT_EQ(Membership::for_stable_model_tuple_sources_with_key_columns(3, 8, 1, 2, 5, 0),
            (Membership{3, 8, 1, 2, 48, 0, 5, 0, 8, MembershipSource::kStableModelTupleBuffer, {5, 0}}));
  EXPECT_EQ(Membership::for_counts(3, 8, 1, 2),
            (Membership{3, 8, 1, 2, 48, 1, 0, 0, 8, MembershipSource::kReducedOutputRowCountOnly, {1, 0}}));
}

template <typename Trace>
Trace with_kernel_timing(Trace trace, const KernelTiming& timing) {
  trace.execution.kernel_timing = timing;
  return trace;
}

TEST(EpistemicSizes, EachErrorHasItsKind) {
  const auto keyed = &Membership::for_stable_model_tuple_sources_with_key_columns;
  const std::vector<std::function<void()>> exhausted{
      [] { check_generation(0, 1); },
      [] { check_generation(3, 0); },
      [] { check_generation(3, 9); },
      [] { check_generation(28, 1U << 28U); },
      [] { check_candidate_room(3, 7); },
      [] { Validation::for_counts(0, 1); },
      [] { Validation::for_counts(1, 0); },
      [] { Validation::for_counts(kTwoTo32, 1); },
      [] { Validation::for_counts(1, kTwoTo32); },
      [&] { keyed(0, 1, 1, 1, 1, 0); },
      [&] { keyed(1, 0, 1, 1, 1, 0); },
      [&] { keyed(1, 1, 0, 1, 1, 0); },
      [&] { keyed(1, 1, 1, 0, 1, 0); },
      [&] { keyed(1, 1, 1, 1, 0, 0); },
      [&] { keyed(16, 65536, 4, 1024, 1, 0); },
      [&] { keyed(1, 1, 1, 1, kTwoTo32, 0); },
      [&] { keyed(1, 1, 1, 1, 1, kTwoTo32); },
      [] { sizes_of({.literals = {{}}, .membership = "x"}); },
  };
  for (std::size_t i = 0; i < exhausted.size(); ++i) {
    EXPECT_THAT(test::input_error_of(exhausted[i]), StartsWith("resource exhausted: ")) << "case " << i;
  }
  EXPECT_THAT(test::input_error_of([] { check_generation(32, 1); }), StartsWith("unsupported: "));
  EXPECT_THAT(test::input_error_of([] { Validation::for_counts(kTwoTo32, kTwoTo32); }), StartsWith("overflow: "));
  EXPECT_THAT(test::input_error_of([&] { keyed(2, 2, kTwoTo32, kTwoTo32, 1, 0); }), StartsWith("overflow: "));
  EXPECT_NO_THROW(check_generation(31, 5));
  EXPECT_NO_THROW(keyed(1, 1, 1, kTwoTo32 - 1, kTwoTo32 - 1, kTwoTo32 - 1));
}

class EpistemicAcceptance : public testing::Test {
 protected:
  /// The names of the checks that the two records fail.
  [[nodiscard]] std::string failed() const {
    Constants values;
    for (const auto& fields : {validation.fields(), membership.fields()}) {
      for (const TraceField& field : fields) values[field.path] = std::get<TraceConstant>(field.source).value;
    }
    std::string names;
    for (const Condition& condition : acceptance_conditions(sizes)) {
      if (expr::evaluate(condition.require, values) == 0) names += condition.name;
    }
    return names;
  }

  Sizes sizes{9, 512, 1, 2, 2, 4};
  KernelTiming timed{1, 1, 10'000};
  Validation validation = with_kernel_timing(Validation::after_run(sizes), timed);
  Membership membership = with_kernel_timing(Membership::after_run(sizes, false), timed);
};

TEST_F(EpistemicAcceptance, ATimedRunPasses) { EXPECT_EQ(failed(), ""); }

TEST_F(EpistemicAcceptance, ABareValidationRecordFailsAboveEightLiterals) {
  validation = with_kernel_timing(Validation::for_counts(9, 512), timed);
  EXPECT_EQ(failed(), "require_matches_candidate_generation");
}

TEST_F(EpistemicAcceptance, ThePlaceholderFails) {
  membership.membership_source = MembershipSource::kReducedOutputRowCountOnly;
  EXPECT_EQ(failed(), "require_stable_model_tuple_source");
}

TEST_F(EpistemicAcceptance, AMissedKeyColumnFails) {
  --membership.tuple_source_key_column_device_reads;
  EXPECT_EQ(failed(), "require_planned_tuple_key_column_reads");
}

TEST_F(EpistemicAcceptance, AHostWriteFails) {
  membership.execution.host_write_ops = 1;
  EXPECT_EQ(failed(), "residency");
}

TEST_F(EpistemicAcceptance, AnUntimedStageFails) {
  validation = with_kernel_timing(validation, {1, 0, 10});
  EXPECT_EQ(failed(), "timing");
}

TEST_F(EpistemicAcceptance, AStageThatTookNoTimeOnTheDeviceFails) {
  membership = with_kernel_timing(membership, {1, 1, 0});
  EXPECT_EQ(failed(), "timing");
}

}  // namespace
}  // namespace ptxtune::epistemic
