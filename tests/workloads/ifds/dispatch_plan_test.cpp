#include "workloads/ifds/dispatch_plan.hpp"

#include "problems.hpp"
#include "support/programs.hpp"

namespace ptxtune::ifds {
namespace {

using testing::HasSubstr;

std::string refusal_of(const Problem& problem) {
  return test::input_error_of([&] { plan_dispatch(problem, "rules"); });
}

TEST(IfdsDispatchPlan, SizesTheWorkedExample) {
  const DispatchPlan plan = plan_dispatch(example_problem(), "rules");
  EXPECT_EQ(plan.layout, (Layout{{2, 2, 2}, 1, 1, 1, 1, 8}));
  EXPECT_EQ(plan.row_ptr_words, 9);
  EXPECT_EQ(plan.max_col_count, 5);
  EXPECT_EQ(plan.col_idx_words, 5);
  EXPECT_EQ(plan.col_len_words, 1);
}

TEST(IfdsDispatchPlan, GivesAnEmptyShapeOneWordOfEverything) {
  const DispatchPlan plan = plan_dispatch({}, "rules");
  EXPECT_EQ(plan.max_col_count, 0);
  EXPECT_THAT(plan.field_words(), testing::Each(1));
  EXPECT_EQ(plan.row_ptr_words, 1);
  EXPECT_EQ(plan.col_idx_words, 1);
}

TEST(IfdsDispatchPlan, CountsRepeatedGenRulesAndIgnoresKills) {
  Problem problem = example_problem();
  problem.gen.add({0, 0, 1});
  problem.gen.add({0, 1, 1});  // Only an inter rule leaves this block.
  problem.kill.add({0, 0, 1});
  EXPECT_EQ(plan_dispatch(problem, "rules").max_col_count, 6);
}

TEST(IfdsDispatchPlan, SizesScratchByTheRulesNotTheNodes) {
  const Shape shape{4000, 1000, 1000};
  const DispatchPlan plan = plan_dispatch(random_problem(1, shape, shape, {60, 40, 10, 10}), "rules");
  EXPECT_EQ(plan.row_ptr_words, 4'000'000'001);
  EXPECT_EQ(plan.row_cursor_words, 101);
  EXPECT_EQ(plan.killed_words, 100 * 63);
}

TEST(IfdsDispatchPlan, KeysSeparateTheProgramFromTheContents) {
  const Problem first = example_problem();
  Problem second = first;
  second.kill.columns[2][0] = 1;
  const DispatchPlan plan = plan_dispatch(first, "rules");
  EXPECT_EQ(plan.program_key, plan_dispatch(second, "rules").program_key);
  EXPECT_NE(static_input_key(plan, first), static_input_key(plan, second));

  second.gen.columns[0][0] = 1;  // Changes only max_col_count.
  EXPECT_NE(plan.program_key, plan_dispatch(second, "rules").program_key);
}

TEST(IfdsDispatchPlan, EveryProgramStartsWithThePlansGrid) {
  const DispatchPlan plan = plan_dispatch(random_problem(1, {90, 900, 9}, {90, 900}, {2000, 900, 10, 10}), "rules");
  for (const char* strategy : {"fused", "staged"}) {
    const Recipe recipe = plan.program(tuning_of({{"STRATEGY", std::string(strategy)}}), "ptx/ifds");
    EXPECT_EQ(recipe.candidate.launches.front().grid, plan.grid) << strategy;
  }
}

TEST(IfdsDispatchPlan, RefusesEachColumnOutsideTheShape) {
  for (const ListKind& kind : list_kinds()) {
    for (std::size_t column = 0; column < kind.columns.size(); ++column) {
      Problem problem = example_problem();
      (problem.*kind.list).columns[column][0] = 2;
      EXPECT_THAT(refusal_of(problem),
                  HasSubstr(kind.name + " rule 0: " + kind.columns[column].name + " 2 is outside"));
    }
  }
}

TEST(IfdsDispatchPlan, RefusesWhatDoesNotFit32Bits) {
  EXPECT_THAT(refusal_of({.shape = kMaxShape}), HasSubstr("node count 4294967296"));
  EXPECT_THAT(refusal_of({.shape = {1, 1025, 1}}), HasSubstr("too large"));
  EXPECT_THAT(refusal_of(random_problem(1, {1, 1, 1}, {1, 1}, {65536, 0, 65535, 0})), HasSubstr("4294967296 edges"));
}

TEST(IfdsDispatchPlan, RefusesRulesInAShapeWithoutFacts) {
  EXPECT_THAT(refusal_of(random_problem(1, {2, 2, 0}, {2, 2}, {1, 0, 0, 0})), HasSubstr("without facts"));
}

}  // namespace
}  // namespace ptxtune::ifds
