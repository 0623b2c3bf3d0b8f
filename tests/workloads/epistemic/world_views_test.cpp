#include <set>

#include "input/json.hpp"
#include "problems.hpp"
#include "support/programs.hpp"
#include "workloads/epistemic/reader.hpp"
#include "workloads/epistemic/reference.hpp"

namespace ptxtune::epistemic {
namespace {

using WorldViews = std::set<std::set<std::string>>;

class EpistemicWorldViews : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_clingo()) GTEST_SKIP() << "python3 has no clingo";
  }

  WorldViews of_files(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"encode", "-o", dir / "problem"});
    const Captured run = run_world_views(arguments);
    EXPECT_EQ(run.status.code, 0) << run.err;
    const Json literals = read_json(dir.path() / "problem/problem.json")["literals"];
    const Problem problem = read_problem(dir.path() / "problem");
    const Reference reference(problem);
    WorldViews views;
    for (const std::uint32_t guess : reference.accepted) {
      std::set<std::string> view;
      for (std::size_t l = 0; l < literals.size(); ++l) {
        if ((guess >> l & 1U) != 0) view.insert(literals[l]["name"].get<std::string>());
      }
      views.insert(view);
    }
    return views;
  }

  WorldViews of(std::string_view program) { return of_files({dir.write("program.lp", program)}); }

  test::TempDir dir;
  std::set<std::string> nothing;
};

TEST_F(EpistemicWorldViews, FollowGelfondsSemantics) {
  EXPECT_EQ(of("p :- not &k{q}. q :- not &k{p}."), (WorldViews{{"&k{p}"}, {"&k{q}"}}));
  EXPECT_EQ(of("p :- &k{p}."), (WorldViews{nothing, {"&k{p}"}}));
  EXPECT_EQ(of("p :- not &m{q}. :- p."), WorldViews());
  EXPECT_EQ(of("a ; b."), WorldViews{nothing});
}

TEST_F(EpistemicWorldViews, GroundVariablesThatOnlyTheBracesBind) {
  const std::set<std::string> view{"&k{p(1)}", "&m{-r(2)}"};
  EXPECT_EQ(of("p(1). {p(2)}. {-r(2)}. q(X) :- &k{p(X)}, not &k{ not -r(X+1) }. #show q/1."), WorldViews{view});
}

TEST_F(EpistemicWorldViews, EqualitiesAndAggregatesBindOnlyWhatFollowsFromBoundVariables) {
  const std::set<std::string> view{"&k{p(1)}"};
  for (const std::string rest : {"Y=X+1", "0=#count{Z:d(X,Z)}, Y=0", "Y=#count{Z:d(X,Z)}", "d(X+Y), d(Y)"})
    EXPECT_EQ(of("p(1). d(1..2). q(Y) :- &k{p(X)}, " + rest + "."), WorldViews{view}) << rest;
  // Where the rest of the body binds a variable, the rule can support itself.
  for (const std::string rest : {"X=Y-1, Y=Z+1, d(Z)", "X=#count{Y:d(Y)}", "d(2*X-1)", "not X!=1"})
    EXPECT_EQ(of("d(1). p(X) :- &k{p(X)}, " + rest + "."), (WorldViews{nothing, view})) << rest;
}

TEST_F(EpistemicWorldViews, ErrorsNameTheLine) {
  for (const char* program : {"a.\n&k{a} :- b.", "a.\nb :- &k{a; c}.", "a.\nb(X) :- not &k{a(X)}.", "a.\nb :- ,"}) {
    const Captured run = run_world_views({"encode", dir.write("bad.lp", program), "-o", dir / "problem"});
    EXPECT_EQ(run.status.code, 2) << program;
    EXPECT_THAT(run.err, testing::HasSubstr("bad.lp:2:"));
  }
}

TEST_F(EpistemicWorldViews, MatchEclingosPublishedAnswers) {
  const fs::path folder = test::shared_data_dir() / "epistemic";
  if (!fs::exists(folder)) GTEST_SKIP() << "no shared data";
  for (const Json& program : read_json(folder / "expected.json")) {
    std::vector<std::string> files;
    for (const Json& file : program["files"]) files.push_back((folder / file.get<std::string>()).string());
    EXPECT_EQ(of_files(files), program["world_views"].get<WorldViews>()) << program["name"];
  }
}

}  // namespace
}  // namespace ptxtune::epistemic
