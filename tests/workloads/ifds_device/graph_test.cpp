#include "../ifds/problems.hpp"
#include "formats/data.hpp"
#include "input/json.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::ifds {
namespace {

constexpr std::string_view kBothStrategies = "STRATEGY = ['fused', 'staged']\nBLOCK = [64]\nITEMS = [2]\n";

/// The interpreter behind the fake driver gets the smaller size.
std::uint32_t sized(std::uint32_t fake, std::uint32_t real) { return test::on_real_gpu() ? real : fake; }

Column saved_words(const fs::path& path) {
  const std::string bytes = read_npy(path).bytes;
  Column words(bytes.size() / sizeof(std::uint32_t));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(words.data()));
  return words;
}

/// Every candidate must pass the plan's checks, and the winner's saved outputs must be the graph by definition.
void expect_right_graph(const Problem& problem, std::string_view dims = kBothStrategies) {
  const test::TempDir dir;
  write_problem(problem, dir.path() / "rules");
  const std::string spec = dir.write("ifds.toml", fmt::format("[workload]\nkind = 'ifds'\ninput = 'rules'\n"
                                                              "[measure]\nwarmup = 0\nrepeats = 1\nbatch = 1\n"
                                                              "stopping = 'fixed'\ntimeout = 120\n[space.dims]\n{}",
                                                              dims));
  const Captured run = test::run_ptxtune({"tune", spec, "-o", dir / "out", "--save-outputs", dir / "saved"});
  ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  const Json verdicts = read_json(dir.path() / "out/verdicts.json");
  EXPECT_THAT(verdicts["excluded"], testing::IsEmpty());
  for (const Json& verdict : verdicts["candidates"]) {
    EXPECT_EQ(verdict["status"], "ok") << verdict["config"] << verdict["detail"];
    EXPECT_EQ(verdict["trace"]["step_nanos"].size(), verdict["kernel_launches"]);
  }
  const Csr expected = graph_by_definition(problem);
  EXPECT_EQ(saved_words(dir.path() / "saved/row_ptr.npy"), expected.row_ptr);
  EXPECT_EQ(saved_words(dir.path() / "saved/col_idx.npy"), expected.col_idx);
}

TEST(IfdsDevice, WorkedExample) { expect_right_graph(example_problem()); }

TEST(IfdsDevice, EmptyShape) { expect_right_graph({.shape = {3, 5, 0}}); }

TEST(IfdsDevice, NoEdgeRules) { expect_right_graph(random_problem(1, {3, 9, 40}, {3, 9}, {0, 0, 20, 20})); }

TEST(IfdsDevice, RepeatedAndShuffledRules) {
  expect_right_graph(random_problem(2, {2, 4, 5}, {2, 4}, {150, 90, 60, 25}));
}

TEST(IfdsDevice, OneBlockWithThousandsOfEdges) {
  expect_right_graph(random_problem(3, {9, 300, 2}, {1, 1}, {sized(1100, 30000), sized(900, 20000), 2, 1}));
}

TEST(IfdsDevice, OneBlockWithMoreGenRulesThanEdges) {
  expect_right_graph(random_problem(4, {2, 3, 7}, {1, 1}, {5, 4, sized(200, 20000), 3}));
}

TEST(IfdsDevice, OneFactAndSeveralTilesInEachScan) {
  const Shape shape{sized(20, 900), 1000, 1};
  expect_right_graph(random_problem(5, shape, shape, {sized(500, 300000), sized(200, 90000), 300, 3000}));
}

TEST(IfdsDevice, AThousandAndTwentyFourFacts) {
  expect_right_graph(random_problem(6, {2, sized(4, 600), 1024}, {2, sized(2, 90)}, {sized(6, 200), 3, 90, 900}));
}

TEST(IfdsDevice, EveryStoreWidthOnASparseShape) {
  expect_right_graph(random_problem(7, {sized(5, 301), sized(41, 411), 19}, {sized(4, 290), 3},
                                    {sized(20, 2000), sized(9, 900), sized(12, 1200), sized(40, 4000)}),
                     test::on_real_gpu() ? "STORE_WORDS = [1, 2, 4]\nSTREAMING = [false, true]\nLANES = [1, 8, 32]\n"
                                           "BLOCK = [32, 1024]\nITEMS = [1, 16]\nSTRATEGY = ['fused', 'staged']\n"
                                         : "STORE_WORDS = [1, 2, 4]\nSTREAMING = [false]\nLANES = [8]\nBLOCK = [32]\n"
                                           "ITEMS = [1]\n");
}

}  // namespace
}  // namespace ptxtune::ifds
