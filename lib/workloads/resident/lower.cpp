#include <algorithm>
#include <map>

#include "workloads/resident/program.hpp"

namespace ptxtune::resident {
namespace {

u32 slots_read(const Op& op) { return is_relational(op) ? input_count(op) : op.kind == OpKind::kTrace ? op.flags : 0; }

/// A loop needs a plain region before it, to be its loop-begin, and the last region cannot be a loop.
std::vector<Block> with_loop_borders(std::vector<Block> blocks) {
  std::vector<Block> bordered;
  for (Block& block : blocks) {
    if (block.limit && (bordered.empty() || bordered.back().limit)) bordered.emplace_back();
    bordered.push_back(std::move(block));
  }
  if (bordered.empty() || bordered.back().limit) bordered.emplace_back();
  return bordered;
}

class Lowering {
 public:
  Lowering(Program program, std::span<const Relation> scratch)
      : program_(std::move(program)), slot_of_(program_.variables.size()) {
    for (u32 i = 0; i < program_.declared; ++i) {
      slot_of_[i] = i;
      schedule_.relations.push_back(std::move(program_.variables[i].relation));
    }
    schedule_.relations.insert(schedule_.relations.end(), scratch.begin(), scratch.end());
    schedule_.heads = program_.heads;
  }

  Schedule run() {
    for (const Block& block : with_loop_borders(std::move(program_.blocks))) add_region(block);
    finish_regions();
    if (program_.winners) find_default_winners();
    return std::move(schedule_);
  }

 private:
  void add_region(const Block& block) {
    std::map<u32, std::size_t> last_read;
    for (std::size_t i = 0; i < block.statements.size(); ++i) {
      const Op& op = block.statements[i].op;
      if (slots_read(op) > 0) last_read[op.in0] = i;
      if (slots_read(op) > 1) last_read[op.in1] = i;
    }
    generations_.clear();
    free_from_.clear();
    const auto first_op = static_cast<u32>(schedule_.ops.size());
    for (std::size_t i = 0; i < block.statements.size(); ++i) {
      const Op& op = block.statements[i].op;
      if (writes_output(op) && op.out >= program_.declared) {
        slot_of_[op.out] = scratch_slot(program_.variables[op.out].relation, i);
        free_from_[slot_of_[op.out]] = std::max(i, last_read[op.out]) + 1;
      }
      add_op(block.statements[i]);
    }
    Region region{.first_wave = static_cast<u32>(schedule_.waves.size()),
                  .wave_count = block.statements.empty() ? 0U : 1U,
                  .iteration_limit = block.limit.value_or(1),
                  .flags = block.limit ? u32{kRecursive} : 0U};
    if (region.wave_count > 0) schedule_.waves.push_back({first_op, static_cast<u32>(block.statements.size())});
    if (!generations_.empty()) {
      region.first_slot = generations_.begin()->first;
      region.slot_count = generations_.rbegin()->first + 1 - region.first_slot;
    }
    schedule_.regions.push_back(region);
  }

  /// A slot of the same shape whose contents nothing reads from op `position` on, else a new one.
  u32 scratch_slot(const Relation& wanted, std::size_t position) {
    auto& relations = schedule_.relations;
    for (auto slot = static_cast<u32>(program_.declared); slot < relations.size(); ++slot) {
      const bool suits = relations[slot].schema == wanted.schema && relations[slot].capacity == wanted.capacity;
      if (suits && free_from_[slot] <= position) return slot;
    }
    relations.push_back(
        {fmt::format("scratch-{}", relations.size()), wanted.schema, 0, wanted.capacity, {wanted.schema.size()}});
    return static_cast<u32>(relations.size() - 1);
  }

  void add_op(const Statement& statement) {
    Op op = statement.op;
    schedule_.labels.push_back({statement.text, writes_output(op) ? program_.variables[op.out].setting : ""});
    if (op.kind != OpKind::kTrace) op.op_id = ++last_op_id_;
    if (slots_read(op) > 0) op.in0_generation = generations_[op.in0 = slot_of_[op.in0]];
    if (slots_read(op) > 1) op.in1_generation = generations_[op.in1 = slot_of_[op.in1]];
    if (is_relational(op)) {
      op.out = slot_of_[op.out];
      op.out_generation = generations_[op.out] += writes_output(op) ? 1 : 0;
    }
    if (op.kind == OpKind::kFilter || !statement.comparisons.empty())
      append(op, statement.comparisons, schedule_.comparisons);
    if (op.kind == OpKind::kProject) append(op, statement.expressions, schedule_.expressions);
    schedule_.ops.push_back(op);
  }

  template <typename T>
  static void append(Op& op, const std::vector<T>& own, std::vector<T>& table) {
    op.aux_offset = static_cast<u32>(table.size());
    op.aux_count = static_cast<u32>(own.size());
    table.insert(table.end(), own.begin(), own.end());
  }

  /// Regions are labelled from the next hundred above the ops.
  void finish_regions() {
    auto& regions = schedule_.regions;
    regions.front().flags |= kInitialize;
    regions.front().first_slot = 0;
    regions.front().slot_count = static_cast<u32>(schedule_.relations.size());
    regions.back().flags |= kFinalize;
    u32 label = (last_op_id_ / 100 + 1) * 100;
    for (std::size_t i = 0; i < regions.size(); ++i) {
      const bool begins_loop = i + 1 < regions.size() && regions[i + 1].flags == kRecursive;
      regions[i].op_id = begins_loop ? label : label++;
      if (begins_loop) {
        regions[i].flags |= kLoopBegin;
        regions[i].iteration_limit = regions[i + 1].iteration_limit;
      }
      regions[i].generation_offset = static_cast<u32>(schedule_.baselines.size());
      schedule_.baselines.resize(schedule_.baselines.size() + regions[i].slot_count);
    }
  }

  void find_default_winners() {
    schedule_.default_winners.resize(schedule_.heads.size());
    std::for_each(schedule_.ops.rbegin(), schedule_.ops.rend(), [this](const Op& op) {
      if ((op.flags & kWinner) != 0) schedule_.default_winners[op.schema_winner_head] = op.schema_winner_id;
    });
  }

  Program program_;
  Schedule schedule_;
  std::vector<u32> slot_of_;
  std::map<u32, u32> generations_;  ///< Of the slots that this region has used.
  std::map<u32, std::size_t> free_from_;
  u32 last_op_id_ = 0;
};

}  // namespace

Schedule lower(Program program, std::span<const Relation> scratch) {
  return Lowering(std::move(program), scratch).run();
}

}  // namespace ptxtune::resident
