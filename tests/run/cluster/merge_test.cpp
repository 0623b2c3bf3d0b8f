#include "cluster/merge.hpp"

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "small_plan.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"

namespace ptxtune::cluster {
namespace {

using testing::HasSubstr;

std::vector<ShardFile> bare_shards(std::uint32_t count, const std::vector<std::uint32_t>& indices) {
  std::vector<ShardFile> shards;
  shards.reserve(indices.size());
  for (const std::uint32_t index : indices) {
    shards.push_back(
        {fmt::format("{}.json", shards.size()), {.kernel = "k", .shard = Shard{index, count}, .complete = true}});
  }
  return shards;
}

std::string refusal_after(const std::function<void(Verdicts&)>& change) {
  std::vector<ShardFile> shards = bare_shards(2, {0, 1});
  change(shards[1].verdicts);
  return test::input_error_of([&] { merge_shards(shards); });
}

TEST(Merge, RefusesShardsThatDoNotBelongTogether) {
  EXPECT_THAT(refusal_after([](Verdicts& v) { v.plan_digest = "other"; }),
              HasSubstr("0.json and 1.json are shards of different plans"));
  EXPECT_THAT(refusal_after([](Verdicts& v) { v.device.name = "NVIDIA L4"; }), HasSubstr("different GPU models"));
  EXPECT_THAT(refusal_after([](Verdicts& v) { v.settings.cache = CacheMode::kCold; }), HasSubstr("different settings"));
  EXPECT_THAT(refusal_after([](Verdicts& v) { v.shard = Shard{1, 3}; }), HasSubstr("2-way and 3-way"));
  EXPECT_THAT(refusal_after([](Verdicts& v) { v.shard = Shard{0, 2}; }), HasSubstr("both shard 0/2"));
  EXPECT_THAT(refusal_after([](Verdicts& v) { v.shard.reset(); }), HasSubstr("1.json: these verdicts are not a shard"));
}

TEST(Merge, NamesTheMissingShards) {
  EXPECT_THAT(test::input_error_of([] {
                merge_shards(bare_shards(9, {7, 1, 2, 6}));
              }),
              HasSubstr("missing shards: 0/9, 3/9 to 5/9, 8/9;"));
}

TEST(Merge, AnUnfinishedShardLeavesTheWholeUnfinished) {
  std::vector<ShardFile> shards = bare_shards(2, {1, 0});
  EXPECT_TRUE(merge_shards(shards).complete);
  shards[0].verdicts.complete = false;
  const Verdicts merged = merge_shards(shards);
  EXPECT_FALSE(merged.complete);
  EXPECT_THAT(merged.notes, testing::ElementsAre(HasSubstr("shard 1/2 is unfinished")));
}

class MergedRun : public testing::Test {
 protected:
  /// Each shard runs on a GPU of its own.
  std::string run_shard(int index, const char* model = "h100") {
    std::string file = folder_ / fmt::format("{}.json", index);
    const Captured run = test::run_runner({plan_, "--shard", fmt::format("{}/2", index), "-o", file},
                                          {{"FAKE_CUDA_SERIAL", std::to_string(index)}, {"FAKE_CUDA_DEVICES", model}});
    EXPECT_EQ(run.status.code, 0) << run.err;
    return file;
  }

  test::TempDir folder_;
  std::string plan_ = write_small_plan(folder_);
  std::string output_ = folder_ / "all.json";
};

TEST_F(MergedRun, KeepsThePlansOrderAndThenTheRunnerRacesOnlyTheFinalists) {
  const Captured merge = test::run_ptxtune({"merge", run_shard(1), run_shard(0), "-o", output_});
  ASSERT_EQ(merge.status.code, 0) << merge.err;
  EXPECT_THAT(merge.out, HasSubstr("7 candidates from 2 shards; fastest so far: TURNS=100"));
  EXPECT_EQ(test::verdicts_violations(read_file(output_)), "");
  const Verdicts merged = read_verdicts(output_);
  const Plan plan = read_plan(plan_);
  ASSERT_EQ(merged.candidates.size(), plan.candidates.size());
  for (std::size_t i = 0; i < plan.candidates.size(); ++i) {
    EXPECT_EQ(merged.candidates[i].id, plan.candidates[i].id);
    EXPECT_EQ(merged.candidates[i].device.empty(), i % 2 == 0);
  }
  EXPECT_EQ(merged.merged_shards, 2U);

  const Captured race = test::run_runner({plan_, "-o", output_}, {{"FAKE_CUDA_TIME_SCALE", "0.9"}});
  EXPECT_THAT(race.err, HasSubstr("7 of 7 candidates are finished"));
  const Verdicts raced = read_verdicts(output_);
  EXPECT_EQ(raced.merged_shards, 0U);
  EXPECT_EQ(raced.best, plan.candidates[4].id);
  EXPECT_NE(raced.candidates[4].times_ms, merged.candidates[4].times_ms);
  EXPECT_EQ(raced.candidates[6].times_ms, merged.candidates[6].times_ms);
}

TEST_F(MergedRun, WritesNothingForTwoGpuModels) {
  const Captured merge = test::run_ptxtune({"merge", run_shard(0), run_shard(1, "a100"), "-o", output_});
  EXPECT_EQ(merge.status.code, 2);
  EXPECT_THAT(merge.err, HasSubstr("A100"));
  EXPECT_FALSE(fs::exists(output_));
}

TEST_F(MergedRun, NeverReplacesAShardOrAnotherFile) {
  const std::string first = run_shard(0);
  const std::string second = run_shard(1);
  for (const std::string& output : {first, plan_}) {
    const std::string before = read_file(output);
    EXPECT_EQ(test::run_ptxtune({"merge", first, second, "-o", output}).status.code, 2);
    EXPECT_EQ(read_file(output), before);
  }
}

}  // namespace
}  // namespace ptxtune::cluster
