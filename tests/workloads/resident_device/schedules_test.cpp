#include "../resident/schedules.hpp"

#include <random>

#include "../resident/random_schedule.hpp"
#include "batch.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

const Config kUnfused = {{"FUSE", false}};
const Config kHashOnly = {{"BIT_SET_RATIO", std::int64_t{0}}, {"LOAD_PERCENT", std::int64_t{80}}};

std::size_t count_fused(const std::vector<DeviceRun>& runs) {
  return std::count_if(runs.begin(), runs.end(), [](const DeviceRun& run) { return run.profile["fused_loops"] > 0; });
}

/// The worked example's query over other edges.
std::string closure_of(const std::string& edges, int capacity) {
  return edited(worked_example(100000, capacity), "[[1, 2], [2, 3], [3, 4], [4, 5]]", "[" + edges + "]");
}

std::string random_edges(u32 nodes, u32 edges, u32 spacing) {
  std::mt19937 random(nodes);
  std::string text;
  for (u32 i = 0; i < edges; ++i)
    text += fmt::format("[{}, ", random() % nodes * spacing), text += fmt::format("{}], ", random() % nodes * spacing);
  return text;
}

TEST(ResidentDevice, GivesTheFourReceiptsOfTheWorkedExample) {
  Batch batch;
  for (const WorkedCase& worked : worked_cases()) {
    batch.add(worked_example(worked.limit, worked.capacity));
    batch.add(worked_example(worked.limit, worked.capacity), kUnfused);
  }
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  for (std::size_t i = 0; i < runs.size(); ++i) EXPECT_EQ(runs[i].receipt, worked_cases()[i / 2].receipt) << i;
  EXPECT_EQ(runs[0].profile["fused_loops"], 1);
  EXPECT_EQ(runs[1].profile["fused_loops"], 0);
  EXPECT_EQ(runs[2].profile["fallback"], "iteration_limit");
  EXPECT_EQ(runs[6].profile["fallback"], "capacity");
}

TEST(ResidentDevice, RandomSchedulesAgreeWithTheReference) {
  Batch batch;
  const u32 seeds = sized(40, 400);
  for (u32 seed = 0; seed < seeds; ++seed)
    batch.add(RandomSchedule(seed).text(), seed % 8 == 7 ? kUnfused : seed % 3 == 0 ? kHashOnly : Config{});
  EXPECT_GT(count_fused(batch.expect_as_reference()), seeds / 5);
}

TEST(ResidentDevice, LargerRandomSchedulesAgreeOnWideBlocks) {
  Batch batch;
  const Config wide = {{"BLOCK", std::int64_t{sized(64, 1024)}}, {"OP_BLOCK", std::int64_t{sized(64, 512)}}};
  for (u32 seed = 0; seed < sized(4, 60); ++seed) batch.add(RandomSchedule(1000 + seed, sized(12, 60)).text(), wide);
  batch.expect_as_reference();
}

TEST(ResidentDevice, SpecialisedKernelsAgreeWithTheReference) {
  Batch batch;
  for (u32 seed = 0; seed < sized(3, 48); ++seed)
    batch.add(RandomSchedule(2000 + seed, 2).text(), {{"SPECIALIZE", true}, {"PEEK", seed % 2 == 0}});
  EXPECT_GT(count_fused(batch.expect_as_reference()), 0);
}

TEST(ResidentDevice, SetsGrowThroughHashTablesAndIntoBitSets) {
  Batch batch;
  const u32 nodes = sized(70, 220);
  batch.add(closure_of(random_edges(nodes, 2 * nodes, 1), 1 << 17), kHashOnly);
  batch.add(closure_of(random_edges(nodes, 2 * nodes, ~0U / nodes), 1 << 17));
  batch.add(closure_of(random_edges(nodes, 2 * nodes, sized(40, 30)), 1 << 19));
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  EXPECT_EQ(count_fused(runs), 3);
  for (const DeviceRun& run : runs) EXPECT_GT(run.profile["table_builds"], 1);
  EXPECT_EQ(runs[1].profile["bit_sets"], 0);
  EXPECT_EQ(runs[2].profile["bit_sets"], 1);
}

TEST(ResidentDevice, APassThatOverfillsItsTableIsRunAgain) {
  // 60 rows lead through one hub to 3,600, far more than the size of the pass before suggests.
  std::string edges;
  for (u32 i = 1; i <= 60; ++i) edges += fmt::format("[{}, 0], [0, {}], ", i, 100 + i);
  Batch batch;
  batch.add(closure_of(edges, 4000), kHashOnly);
  batch.add(closure_of(edges, 3719), kHashOnly);
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  EXPECT_EQ(runs[0].profile["fused_loops"], 1);
  EXPECT_GT(runs[0].profile["table_builds"], 1);
  EXPECT_EQ(runs[1].receipt[6], 3720);
}

TEST(ResidentDevice, KeepsTheRowThatLooksLikeAnEmptyEntry) {
  Batch batch;
  batch.add(closure_of("[0, 4294967295], [4294967295, 0]", 16));
  EXPECT_EQ(count_fused(batch.expect_as_reference()), 1);
}

TEST(ResidentDevice, ReportsAnIntermediateThatIsNeverStored) {
  const std::string diamond = closure_of("[1, 2], [1, 3], [1, 4], [2, 5], [3, 5], [4, 5]", 16);
  Batch batch;
  batch.add(edited(diamond, "out = \"step\",", "out = \"step\", capacity = 2,"));
  batch.add(edited(diamond, "out = \"step\",", "out = \"step\", capacity = 3,"));
  // Three rows go into this union and one comes out, which only the unfused run can tell.
  batch.add(edited(diamond, "out = \"distinct\",", "out = \"distinct\", capacity = 1,"));
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  EXPECT_THAT(std::span(runs[0].receipt).first(9), testing::ElementsAre(3, 6, 5, 0, 100000, 0, 3, 0, 2));
  EXPECT_EQ(runs[1].profile["fused_loops"], 1);
  EXPECT_EQ(runs[2].receipt[0], 1);
}

TEST(ResidentDevice, WithoutWinnersTheReceiptListsRowCounts) {
  Batch batch;
  batch.add(edited(edited(worked_example(), ", winner = { head = \"path\", id = 7 }", ""), "heads = [\"path\"]",
                   "heads = ['path', 'delta']\nwinners = false"));
  EXPECT_THAT(batch.expect_as_reference()[0].receipt, testing::ElementsAre(1, 101, 0, 4, 0, 0, 0, 0, 0, 0, 0, 10, 0));
}

}  // namespace
}  // namespace ptxtune::resident
