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
  EXPECT_TRUE(loops.at(0).fusion);
  EXPECT_THAT(loops.at(1).obstacle, testing::HasSubstr("a relation that the loop changes"));
}

TEST(ResidentFusion, SaysWhyANearMissIsNotFused) {
  const std::vector<std::array<const char*, 3>> misses = {
      {R"(["delta", "edge"])", R"(["path", "edge"])", "it reads a whole accumulated relation"},
      {R"(["distinct", "path"])", R"(["distinct", "edge"])", "a fused diff subtracts an accumulated relation"},
      {R"(["path", "new"])", R"(["path", "delta"])", "it adds other rows"},
      {R"(project = "all")", R"(project = "new")", "'path' ends a pass as neither"},
      {R"(project = "all")", R"(project = "all", columns = ["y", "x"])", "it reads a whole accumulated relation"},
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
