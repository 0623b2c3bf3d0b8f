#include "workloads/resident/fusion.hpp"

#include "input/text_file.hpp"
#include "schedules.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

LoopAnalysis first_loop(const std::string& text) { return analyse_loops(schedule_of(text)).at(0); }

std::vector<LoopAnalysis> shipped_loops(const std::string& name) {
  const std::filesystem::path path = test::source_dir() / "plans" / name;
  return analyse_loops(read_schedule(request_of(read_text(path, kMaxSpecBytes), path)));
}

TEST(ResidentFusion, AClosureIsOneRuleIntoOneSet) {
  const Fusion fusion = first_loop(worked_example()).fusion.value();
  EXPECT_EQ(fusion.loop.set_count, 1);
  EXPECT_EQ(fusion.loop.sets[0].rule_count, 1);
  EXPECT_EQ(fusion.loop.sets[0].total, 2);
  EXPECT_EQ(fusion.loop.sets[0].delta, 0);
  EXPECT_EQ(fusion.depth, 1);
  EXPECT_FALSE(fusion.wide);
}

TEST(ResidentFusion, AUnionBetweenJoinsBecomesASetOfItsOwn) {
  const FusedLoop loop = shipped_loops("resident-sg.toml").at(0).fusion.value().loop;
  EXPECT_EQ(loop.set_count, 2);
  EXPECT_EQ(loop.sets[0].total, kNoIndex);
  EXPECT_EQ(loop.index_count, 1);
}

TEST(ResidentFusion, EachLoopIsJudgedAlone) {
  const std::vector<LoopAnalysis> loops = shipped_loops("resident-ops.toml");
  EXPECT_FALSE(loops.at(0).fusion.value().words);
  EXPECT_TRUE(loops.at(1).fusion.value().words);
}

TEST(ResidentFusion, PointsToAnalysisCombinesWordsInEveryJoinOfTwoGrowingRelations) {
  const FusedLoop loop = shipped_loops("resident-cspa.toml").at(0).fusion.value().loop;
  std::size_t combining = 0;
  for (const FusedRule& rule : loop.rules) {
    const FusedStep& step = rule.steps[0];
    if (step.kind < kGrowingSemiJoinStep) continue;
    EXPECT_EQ(step.kind, kCombineStep);
    EXPECT_NE(rule.carries_words != 0, loop.growing[step.index].form == kWord);
    ++combining;
  }
  EXPECT_EQ(combining, 6);
}

TEST(ResidentFusion, SaysWhyANearMissIsNotFused) {
  const std::vector<std::array<const char*, 3>> misses = {
      {R"(["distinct", "path"])", R"(["distinct", "edge"])", "'delta' ends a pass as neither"},
      {R"({ scan = "delta" })", R"({ out = "rest", diff = ["delta", "edge"] })",
       "a fused diff subtracts an accumulated relation"},
      {R"({ out = "all",)", R"({ out = "again", join = ["step", "reached"], on = ["y", "x"] }, { out = "all",)",
       "in an intermediate"},
      {R"(["path", "new"])", R"(["path", "edge"])", "'path' ends a pass as neither"},
      {R"(project = "all")", R"(project = "new")", "ends a pass as neither"},
      {R"(project = "all")", R"(project = "all", columns = ["y", "x"])", "'path' ends a pass as neither"},
      {R"(project = "new",)", R"(project = "new", columns = ["to", "x"],)", "novelty is marked on other rows"},
      {R"({ scan = "delta" })", R"({ out = "unread", filter = "delta" })", "does not lead to a diff"},
      {R"({ scan = "delta" })", R"({ out = "same", filter = "edge" })", "do it before the loop"}};
  for (const auto& [from, to, obstacle] : misses) {
    const LoopAnalysis loop = first_loop(edited(worked_example(), from, to));
    EXPECT_FALSE(loop.fusion) << to;
    EXPECT_THAT(loop.obstacle, testing::HasSubstr(obstacle));
  }
}

}  // namespace
}  // namespace ptxtune::resident
