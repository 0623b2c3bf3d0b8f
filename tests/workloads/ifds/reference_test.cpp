#include "workloads/ifds/reference.hpp"

#include "base/hash.hpp"
#include "input/json.hpp"
#include "problems.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "workloads/ifds/reader.hpp"

namespace ptxtune::ifds {
namespace {

Csr streamed_graph(const Problem& problem) {
  Csr graph;
  const auto into = [](Column& column) {
    return [&column](std::span<const std::uint32_t> words) { column.insert(column.end(), words.begin(), words.end()); };
  };
  const std::uint32_t col_len = stream_graph(problem, into(graph.row_ptr), into(graph.col_idx));
  EXPECT_EQ(col_len, graph.col_idx.size());
  return graph;
}

TEST(IfdsReference, BuildsTheWorkedExample) {
  const Csr graph = streamed_graph(example_problem());
  EXPECT_EQ(graph.row_ptr, (Column{0, 2, 3, 4, 5, 5, 5, 5, 5}));
  EXPECT_EQ(graph.col_idx, (Column{2, 3, 3, 4, 5}));
}

TEST(IfdsReference, AnEmptyShapeHasOneRowPointer) { EXPECT_EQ(streamed_graph({}).row_ptr, Column{0}); }

TEST(IfdsReference, AgreesWithTheDefinitionOnRandomRules) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    const Shape shape{1 + seed % 4, 1 + seed % 7, 1 + seed % 41};
    const Problem problem = random_problem(seed, shape, shape, {seed % 30, seed % 11, seed % 23, seed % 37});
    const Csr expected = graph_by_definition(problem);
    const Csr graph = streamed_graph(problem);
    ASSERT_EQ(graph.row_ptr, expected.row_ptr) << "seed " << seed;
    ASSERT_EQ(graph.col_idx, expected.col_idx) << "seed " << seed;
  }
}

TEST(IfdsReference, MatchesTheKnownChecksumsOfRealPrograms) {
  if (!fs::exists(test::shared_data_dir())) GTEST_SKIP() << "no shared data";
  for (const char* name : {"small", "medium"}) {
    const fs::path folder = test::shared_data_dir() / "ifds" / name;
    const Csr graph = streamed_graph(read_problem(folder));
    std::uint64_t checksum = 0;
    const std::uint32_t* row = graph.row_ptr.data();
    for (std::uint64_t node = 0, edge = 0; edge < graph.col_idx.size(); ++edge) {
      while (row[node + 1] <= edge) ++node;
      checksum += mix64(node << 32U | graph.col_idx[edge]);
    }
    const Json known = read_json(folder / "shape.json");
    EXPECT_EQ(known["edges"], graph.col_idx.size());
    EXPECT_EQ(known["edge_checksum"], hex64(checksum));
  }
}

}  // namespace
}  // namespace ptxtune::ifds
