#include <cstddef>
#include <cstring>

#include "../resident/schedules.hpp"
#include "batch.hpp"
#include "ptx/resident/rules.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

/// Sets one u32 of a table, and drops the patch that would have set it.
Batch::Tamper set_word(std::string table, std::size_t offset, u32 value) {
  return [table = std::move(table), offset, value](std::vector<Buffer>& buffers) {
    Record& record = record_named(buffers, table);
    std::memcpy(&record.bytes.at(offset), &value, sizeof value);
    std::erase_if(record.patches, [offset](const Patch& patch) { return patch.offset == offset; });
  };
}

// In the worked example, slots 0 to 3 are delta, edge, path and the join's; ops 8 to 14 are those labelled 6 to 12.
#define IN_HEADER(field) "header", offsetof(Header, field)
#define IN_SLOT(index, field) "slots", (index) * sizeof(Slot) + offsetof(Slot, field)
#define IN_OP(index, field) "ops", (index) * sizeof(Op) + offsetof(Op, field)
#define IN_REGION(index, field) "regions", (index) * sizeof(Region) + offsetof(Region, field)

struct Corruption {
  const char* table;
  std::size_t offset;
  u32 value;
  u32 op_id;
  Fault fault;
};

TEST(ResidentDevice, ReportsCorruptedTables) {
  const std::vector<Corruption> corruptions = {
      {IN_HEADER(abi_version), 2, 100, Fault::kVersion},
      {IN_HEADER(receipt_count), 1000, 100, Fault::kTableSizes},
      {IN_HEADER(region_count), 0, 0, Fault::kTableSizes},
      {IN_HEADER(region_count), 1, 100, Fault::kRegionFlags},
      {IN_HEADER(op_count), 5, 100, Fault::kRange},
      {IN_HEADER(set_slot_mask), 15, 100, Fault::kWorkspace},
      {IN_HEADER(set_candidate_capacity), 31, 8, Fault::kWorkspace},
      {IN_HEADER(join_right_capacity), 3, 6, Fault::kWorkspace},
      {IN_HEADER(project_expression_count), 3, 7, Fault::kRange},
      {IN_SLOT(3, flags), 3, 100, Fault::kSlot},
      {IN_SLOT(3, relation.arity), 18, 100, Fault::kSlot},
      {IN_SLOT(3, relation.widths), 2, 100, Fault::kSlot},
      {IN_SLOT(3, relation.widths), 8, 6, Fault::kSchema},
      {IN_SLOT(2, schema_tag), 1, 2, Fault::kSchema},
      {IN_OP(8, kind), 10, 6, Fault::kOpFields},
      {IN_OP(8, flags), kNovelty, 6, Fault::kOpFields},
      {IN_OP(8, reserved), 1, 6, Fault::kOpFields},
      {IN_OP(8, in1), 1U << 30U, 6, Fault::kScope},
      {IN_OP(8, out), 1, 6, Fault::kOutput},
      {IN_OP(8, out_generation), 2, 6, Fault::kOutput},
      {IN_OP(8, right_key), 2, 6, Fault::kColumn},
      {IN_OP(9, in0_generation), 0, 7, Fault::kStaleInput},
      {IN_OP(9, aux_offset), ~0U, 7, Fault::kRange},
      {IN_OP(0, schema_winner_head), 1, 1, Fault::kOpFields},
      {IN_OP(5, in0), 77, 0, Fault::kScope},
      {IN_REGION(1, iteration_limit), 9, 100, Fault::kRegionFlags},
      {IN_REGION(1, first_wave), 2, 100, Fault::kRange},
      {IN_REGION(1, slot_count), 99, 100, Fault::kScope},
      {IN_REGION(1, slot_count), 3, 6, Fault::kScope},
      {IN_REGION(1, generation_offset), 99, 100, Fault::kRange},
      {IN_REGION(2, flags), 0, 101, Fault::kRegionFlags},
      {"project_expressions", 2 * sizeof(Expression) + offsetof(Expression, column), 4, 7, Fault::kColumn},
      {"generation_metadata", sizeof(u32), 5, 1, Fault::kStaleInput}};
  Batch batch;
  for (const Corruption& each : corruptions)
    batch.add(worked_example(), {}, set_word(each.table, each.offset, each.value));
  const std::vector<DeviceRun> runs = batch.run();
  for (std::size_t i = 0; i < runs.size(); ++i) {
    SCOPED_TRACE(fmt::format("{} + {} = {}", corruptions[i].table, corruptions[i].offset, corruptions[i].value));
    ASSERT_GT(runs[i].receipt.size(), 6);
    EXPECT_THAT(std::span(runs[i].receipt).first(3), testing::ElementsAre(4, corruptions[i].op_id, 6));
    EXPECT_EQ(runs[i].receipt[6], static_cast<u32>(corruptions[i].fault));
  }
}

TEST(ResidentDevice, FollowsTheTablesAndNotThePlannersAnalysis) {
  Batch batch;
  // The loop now joins on x instead of y, which finds nothing new.
  batch.add(worked_example(), {}, set_word(IN_OP(8, left_key), 0));
  batch.add(worked_example(), {}, set_word("row_counts", sizeof(u32), 5));
  const std::vector<DeviceRun> runs = batch.run();
  EXPECT_THAT(runs[0].receipt, testing::ElementsAre(1, 101, 0, 1, 0, 0, 0, 0, 0, 0, 0, 4, 3, 0, 3, 0, 7));
  EXPECT_EQ(runs[0].profile["fused_loops"], 0);
  EXPECT_THAT(runs[1].receipt, testing::ElementsAre(4, 1, 4, 0, 0, 0, 5, 0, 4, 0, 0, 0, 3, 0, 1, 0, 7));
}

TEST(ResidentDevice, AnOverflowWritesNoCell) {
  // Each op overflows `out`, whose columns are then made inputs, which the runner checks for changes.
  Batch batch;
  const std::vector<std::string> ops = {
      "filter = 'a'",       "project = 'a'",     "semi_join = ['a', 'a'], on = ['x', 'x']",
      "union = ['a', 'a']", "diff = ['a', 'b']", "join = ['b1', 'b1'], on = ['x', 'x']"};
  for (const std::string& op : ops) {
    for (const int far : {9, 1 << 30}) {
      const std::string spec = fmt::format(
          "[workload]\nkind = 'resident'\nheads = ['out']\n[workload.relations]\n"
          "a = {{ columns = ['x', 'y'], rows = [[1, 2], [3, 4], [{0}, 6]] }}\nb = {{ columns = ['x', 'y'], rows = [[0, "
          "0], [0, 0]] }}\n"
          "b1 = {{ columns = ['x'], rows = [[{0}], [{0}]] }}\nout = {{ columns = ['x', 'y'], capacity = 2 }}\n"
          "[[workload.regions]]\nops = [{{ out = 'out', {1} }}]\n",
          far, op);
      batch.add(spec, {}, [](std::vector<Buffer>& buffers) {
        for (Buffer& buffer : buffers) {
          if (!buffer.name.starts_with("out.")) continue;
          buffer.role = Role::kIn;
          buffer.init = FillInit{77};
        }
      });
    }
  }
  for (const DeviceRun& run : batch.expect_as_reference()) EXPECT_EQ(run.receipt.at(0), 3);
}

}  // namespace
}  // namespace ptxtune::resident
