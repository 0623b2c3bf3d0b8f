#include "workloads/epistemic/reference.hpp"

#include "problems.hpp"
#include "support/programs.hpp"
#include "workloads/epistemic/generator.hpp"
#include "workloads/epistemic/reader.hpp"

namespace ptxtune::epistemic {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

class EpistemicReference : public testing::Test {
 protected:
  const Problem& load() { return problem = read_problem(dir.write("problem.json", json.dump())); }

  /// Adds the head `other(Y) :- pair(X, Y), know edge(X, _)`.
  void add_second_head(const Json& pairs) {
    json["reductions"] = 2;
    json["relations"]["pair"] = {{"columns", json["relations"]["edge"]["columns"]}, {"rows", pairs}};
    json["heads"][0]["reductions"] = {0};
    json["heads"].push_back(
        Json::parse(R"({"name": "other", "relation": "pair", "reductions": [1], "projection": ["to"]})"));
    json["literals"].push_back(
        Json::parse(R"({"operator": "know", "reduction": 1, "source": "edge", "keys": [{"bound": "from"}, "_"]})"));
  }

  test::TempDir dir;
  Json json = example_json();
  Problem problem;
};

TEST_F(EpistemicReference, FollowsTheWorkedExampleStageByStage) {
  load();
  EXPECT_THAT(Reference(problem, 1).assumptions,
              ElementsAre(0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1));
  EXPECT_THAT(Reference(problem, 3).world_views, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(Reference(problem, 3).reasons, Each(0));
  const Reference after_four(problem, 4);
  for (std::uint32_t c = 0; c < 8; ++c) EXPECT_THAT(after_four.membership(c), ElementsAre(3, 2, 3, 2, 0, 0));
  EXPECT_THAT(Reference(problem, 6).reasons, ElementsAre(5, 5, 5, 0, 5, 5, 5, 5));
  const Reference done(problem);
  EXPECT_THAT(done.violations, Each(0xFFFFFFFF));
  EXPECT_THAT(done.final_rows[0], ElementsAre(Row{1}, Row{3}));
  EXPECT_THAT(done.world_views, ElementsAre(0, 0, 0, 1, 0, 0, 0, 0));
  EXPECT_THAT(done.accepted, ElementsAre(3));
  EXPECT_THAT(done.rejected, ElementsAre(0, 1, 2, 4, 5, 6, 7));
}

TEST_F(EpistemicReference, RecordsTheLowestViolatedConstraint) {
  json["relations"]["ready"]["rows"] = Json::array();
  json["constraints"].push_back({2, 1});
  const Reference done(load());
  EXPECT_THAT(done.membership(0), ElementsAre(3, 2, 2, 2, 0, 0));
  EXPECT_THAT(done.reasons, ElementsAre(5, 5, 5, 5, 5, 5, 5, 6));
  EXPECT_EQ(done.violations[7], 0);
  EXPECT_THAT(done.final_rows[0], IsEmpty());
}

TEST_F(EpistemicReference, AFailedGateRejectsTheSurvivor) {
  json["relations"]["blocked"]["rows"] = {{7}};
  EXPECT_EQ(Reference(load(), 6).reasons[1], 0);
  EXPECT_THAT(Reference(problem).reasons, Each(5));
}

TEST_F(EpistemicReference, ANegatedRowBoundLiteralKeepsTheOtherRows) {
  json["literals"][0]["negated"] = true;
  EXPECT_THAT(Reference(load()).final_rows[0], ElementsAre(Row{2}));
}

TEST_F(EpistemicReference, AnEmptyOutputHasNoActiveSlot) {
  json["relations"]["node"]["file"] = dir.write("none.tsv", "");
  const Reference done(load());
  EXPECT_THAT(done.membership(3), Each(0));
  EXPECT_THAT(done.accepted, IsEmpty());
}

TEST_F(EpistemicReference, ThePlaceholderIgnoresSources) {
  json["placeholder"] = true;
  EXPECT_THAT(Reference(load()).membership(0), ElementsAre(3, 3, 3, 0, 0, 0));
}

TEST_F(EpistemicReference, RejectsBadBitsAndIgnoresPadding) {
  load();
  problem.world_views = std::string("\x00\x01\x03\xFB\x04\x05\x06\x07", 8);
  EXPECT_THAT(Reference(problem).reasons, ElementsAre(5, 5, 3, 0, 5, 5, 5, 5));
  problem.world_views.reset();
  problem.assumptions = std::string(24, 1).replace(4, 1, 1, 2);
  const Reference done(problem);
  EXPECT_THAT(done.reasons, ElementsAre(5, 3, 5, 5, 5, 5, 5, 5));
  EXPECT_THAT(done.membership(1), Each(0));
}

TEST_F(EpistemicReference, ProjectsEachHeadAndDropsDuplicates) {
  add_second_head({{1, 8}, {2, 7}, {3, 8}, {3, 9}});
  EXPECT_THAT(Reference(load()).final_rows, ElementsAre(ElementsAre(Row{1}, Row{3}), ElementsAre(Row{8}, Row{9})));
}

TEST_F(EpistemicReference, AnEmptyHeadEmptiesOnlyThoseAfterIt) {
  add_second_head({{2, 7}});
  const Reference second_empty(load());
  EXPECT_THAT(second_empty.final_rows, ElementsAre(ElementsAre(Row{1}, Row{3}), IsEmpty()));
  EXPECT_THAT(second_empty.accepted, IsEmpty());
  std::swap(json["heads"][0], json["heads"][1]);
  EXPECT_THAT(Reference(load()).final_rows, Each(IsEmpty()));
}

TEST_F(EpistemicReference, GeneratedProblemsHaveAnswers) {
  Constants constants = generator_defaults();
  constants["literals"] = 9;
  problem = generate_problem(constants);
  EXPECT_NEAR(static_cast<double>(Reference(problem).final_rows[0].size()), 2048, 150);
  constants["random_membership"] = 1;
  problem = generate_problem(constants);
  EXPECT_NEAR(static_cast<double>(Reference(problem).accepted.size()), 256, 50);
}

}  // namespace
}  // namespace ptxtune::epistemic
