#include "../resident/random_rules.hpp"
#include "../resident/schedules.hpp"
#include "batch.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

u32 total_of(const std::vector<DeviceRun>& runs, const char* field) {
  u32 total = 0;
  for (const DeviceRun& run : runs) total += run.profile[field].get<u32>();
  return total;
}

Config renumbered(const std::string& how) { return {{"RENUMBER", how}}; }

std::string stratified(u32 seed, u32 values) {
  return RandomRules(seed, values, RandomRules::Kind::kStratified).text(40000);
}

/// Over a ring of `nodes` with chords, whose numbers lie all over the columns' type.
std::string scattered(const std::string& rules, u32 nodes, const std::string& type = "u32") {
  const auto number = [&](u64 node) {
    return (node % nodes + 1) * 0x9e3779b97f4a7c15ULL >> (type == "u64" ? 0U : 32U);
  };
  std::string rows;
  for (u32 i = 0; i < nodes; ++i) {
    for (const u32 step : {1U, 2U})
      rows +=
          i % 9 == 8 ? "" : fmt::format("['{}', '{}'], ", number(i), number(i + step - (i % 9 == 7 ? step - 1 : 0)));
  }
  return fmt::format(
      "[problem]\ncapacity = 100000\nfirst = {3}\n[workload]\nkind = 'resident'\nrules = '{0}'\n"
      "relations.e = {{ columns = ['a:{1}', 'b:{1}'], rows = [{2}] }}\n",
      rules, type, rows, number(0) >> (type == "u64" ? 1U : 0U));
}

TEST(ResidentRulesOnDevice, NegationAndWholeKeysAgreeWithTheReference) {
  Batch batch;
  const u32 seeds = sized(24, 400);
  for (u32 seed = 0; seed < seeds; ++seed)
    batch.add(stratified(seed, 4 + seed % sized(2, 9)), seed % 4 == 3 ? Config{{"FUSE", false}} : Config{});
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  EXPECT_GT(total_of(runs, "fused_regions"), seeds / 3);
  EXPECT_GT(total_of(runs, "fused_loops"), seeds / 3);
}

TEST(ResidentRulesOnDevice, RenumberedRulesAgreeWithTheReference) {
  Batch batch;
  const u32 seeds = sized(10, 300);
  for (u32 seed = 0; seed < seeds; ++seed) {
    Config config = renumbered("related");
    if (seed % sized(1000, 3) == 2) config["BIT_SET_RATIO"] = std::int64_t{0};
    batch.add(
        seed % 2 == 0 ? stratified(1000 + seed, sized(5, 12)) : RandomRules(1000 + seed, sized(5, 12)).text(40000),
        config);
  }
  EXPECT_GT(total_of(batch.expect_as_reference(), "renumbered"), seeds / 2);
}

TEST(ResidentRulesOnDevice, RenumberingLetsScatteredValuesUseBitSetsAndFitAKey) {
  const std::string doubling = "p(x, y) :- e(x, y). p(x, z) :- p(x, y), p(y, z), !e(z, x).";
  const u32 nodes = sized(45, 900);
  Batch batch;
  batch.add(scattered("p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, z), x < z, y != first.", nodes),
            renumbered("related"));
  batch.add(scattered(doubling, nodes, "u64"), renumbered("related"));
  batch.add(scattered("t(x, y, z, 7) :- e(x, y), e(y, z), e(x, z).", nodes), renumbered("related"));
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  for (const DeviceRun& run : runs) {
    EXPECT_EQ(run.profile["renumbered"], 1);
    EXPECT_EQ(run.profile["fallback"], "none");
    EXPECT_GT(run.receipt.at(kReceiptValuesOffset / 4), nodes / 2);
  }
  EXPECT_EQ(runs[0].profile["bit_sets"], 1);
  EXPECT_EQ(runs[1].profile["bit_sets"], 1);
}

TEST(ResidentRulesOnDevice, SpecialisedKernelsAgreeWithTheReference) {
  Batch batch;
  const Config specialised = {{"SPECIALIZE", true}, {"BLOCK", std::int64_t{sized(64, 1024)}}};
  // These look a growing relation up by both its columns, and by two of three.
  batch.add(scattered("p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, z), p(y, z).", sized(20, 300)), specialised);
  batch.add(
      scattered("t(x, y, z) :- e(x, y), e(y, z), !e(x, z). t(x, y, w) :- t(x, y, z), t(y, z, w).", sized(20, 300)),
      specialised);
  for (u32 seed = 0; seed < sized(0, 14); ++seed) batch.add(stratified(2000 + seed, 12), specialised);
  const std::vector<DeviceRun> runs = batch.expect_as_reference();
  EXPECT_EQ(runs[0].profile["fused_loops"], 1);
  EXPECT_EQ(runs[1].profile["fused_loops"], 1);
  EXPECT_EQ(runs[1].profile["fused_regions"], 1);
}

}  // namespace
}  // namespace ptxtune::resident
