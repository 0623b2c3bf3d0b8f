#include <random>

#include "../resident/random_rules.hpp"
#include "../resident/schedules.hpp"
#include "batch.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

const Config kHashedWords = {{"BIT_SET_RATIO", std::int64_t{0}},
                             {"LOAD_PERCENT", std::int64_t{80}},
                             {"PIECE", std::int64_t{32}},
                             {"SHORT_RUN", std::int64_t{1}}};

std::size_t count_word_loops(const std::vector<DeviceRun>& runs) {
  return std::ranges::count_if(
      runs, [](const DeviceRun& run) { return run.profile["fused_loops"] > 0 && run.profile["fallback"] == "none"; });
}

/// The closure by doubling, of a path through `nodes` nodes in random order.
std::string doubling_closure(u32 nodes, u32 spacing, u32 capacity) {
  std::vector<u32> path(nodes);
  for (u32 i = 0; i < nodes; ++i) path[i] = i * spacing;
  std::shuffle(path.begin(), path.end(), std::mt19937(nodes));
  std::string rows;
  for (u32 i = 1; i < nodes; ++i) rows += fmt::format("[{}, {}], ", path[i - 1], path[i]);
  return fmt::format(
      "[problem]\ncapacity = {}\n[workload]\nkind = 'resident'\nrules = 'p(x, y) :- e(x, y). p(x, z) :- p(x, y), p(y, "
      "z).'\n"
      "relations.e = {{ columns = ['a', 'b'], rows = [{}] }}\n",
      capacity, rows);
}

/// New rows join the total a pass late. `start` gives the total and the delta their first rows.
std::string late_merging_closure(const std::string& start) {
  return R"([problem]
capacity = 100
[workload]
kind = "resident"
heads = ["p"]
[workload.relations]
e = { columns = ["x", "y"], rows = [[1, 2], [2, 3], [3, 4], [4, 5], [5, 6]] }
p = { columns = ["x", "y"] }
d = { columns = ["x", "y"] }
[[workload.regions]]
ops = [)" +
         start + R"(]
[[workload.regions]]
limit = 100
ops = [
  { out = "a", join = ["p", "d"], on = ["y", "x"] },
  { trace = { scans = 1 }, guard = "a" },
  { out = "one", project = "a", columns = ["p.x", "d.y"] },
  { out = "p", union = ["p", "d"] },
  { out = "b", join = ["d", "p"], on = ["y", "x"] },
  { out = "two", project = "b", columns = ["d.x", "p.y"] },
  { out = "both", union = ["one", "two"] },
  { out = "d", diff = ["both", "p"], novelty = true },
]
)";
}

TEST(ResidentWords, RandomRulesAgreeWithTheReference) {
  Batch batch;
  const u32 seeds = sized(24, 400);
  for (u32 seed = 0; seed < seeds; ++seed)
    batch.add(RandomRules(seed, 4 + seed % sized(3, 9)).text(seed % 10 == 9 ? 40 : 40000),
              seed % 3 == 0 ? kHashedWords : Config{});
  EXPECT_GT(count_word_loops(batch.expect_as_reference()), seeds / 3);
}

TEST(ResidentWords, SpecialisedKernelsAgreeWithTheReference) {
  Batch batch;
  for (u32 seed = 0; seed < sized(2, 32); ++seed)
    batch.add(RandomRules(500 + seed, sized(5, 14)).text(200000),
              {{"SPECIALIZE", true}, {"BLOCK", std::int64_t{sized(64, 1024)}}});
  EXPECT_GT(count_word_loops(batch.expect_as_reference()), 0);
}

TEST(ResidentWords, TablesAndIndexesGrowWithAClosure) {
  Batch batch;
  const u32 nodes = sized(40, 150);
  batch.add(doubling_closure(nodes, 1, 1 << 19));
  batch.add(doubling_closure(nodes, 1, 1 << 19), kHashedWords);
  batch.add(doubling_closure(nodes, ~0U / nodes, 1 << 19));
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  EXPECT_EQ(count_word_loops(runs), 3);
  EXPECT_EQ(runs[0].profile["bit_sets"], 1);
  EXPECT_EQ(runs[2].profile["bit_sets"], 0);
}

TEST(ResidentWords, AJoinThatOverflowsItsCapacityIsReportedAsTheOpsWould) {
  Batch batch;
  // The closure has 190 rows, and a pass joins more.
  batch.add(doubling_closure(20, 1, 200));
  const DeviceRun run = batch.expect_as_reference().at(0);
  EXPECT_EQ(run.profile["fallback"], "capacity");
  EXPECT_EQ(run.receipt.at(0), static_cast<u32>(Code::kOverflow));
}

TEST(ResidentWords, ADeltaThatOverlapsItsTotalOddlyIsLeftToTheInterpreter) {
  const std::string delta = R"({ out = "d", project = "e" },)";
  Batch batch;
  batch.add(late_merging_closure(delta));
  batch.add(late_merging_closure(delta + R"({ out = "p", filter = "e", where = ["x < 3"] })"));
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  EXPECT_EQ(runs[0].profile["fused_loops"], 1);
  EXPECT_EQ(runs[1].profile["fallback"], "odd_start");
}

}  // namespace
}  // namespace ptxtune::resident
