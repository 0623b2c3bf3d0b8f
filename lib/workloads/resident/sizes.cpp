#include "workloads/resident/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ptx/resident/engine.hpp"

namespace ptxtune::resident {
namespace {

/// A spare slot has one row for this many of the others.
/// A fused non-linear loop stores no intermediate, so its sets get the memory that this saves.
constexpr u64 kSpareShare = 16;

/// `fixed + per_row * auto_capacity`.
struct Extent {
  u64 fixed = 0;
  u64 per_row = 0;
  Extent operator+(const Extent& other) const { return {fixed + other.fixed, per_row + other.per_row}; }
  Extent operator*(u64 factor) const { return {fixed * factor, per_row * factor}; }
};

class Greatest {
 public:
  void add(const Extent& extent) {
    fixed_by_slope_[extent.per_row] = std::max(fixed_by_slope_[extent.per_row], extent.fixed);
  }

  /// No less than any of them.
  [[nodiscard]] Extent bound() const {
    Extent bound;
    for (const auto& [per_row, fixed] : fixed_by_slope_) bound = {std::max(bound.fixed, fixed), per_row};
    return bound;
  }

  [[nodiscard]] std::string text() const {
    std::string text = "0";
    for (const auto& [per_row, fixed] : fixed_by_slope_) {
      text =
          per_row == 0 ? std::to_string(fixed) : fmt::format("max({}, {} + {} * auto_capacity)", text, fixed, per_row);
    }
    return text;
  }

 private:
  std::map<u64, u64> fixed_by_slope_;
};

Extent rows_in(const Relation& relation) { return relation.capacity ? Extent{*relation.capacity, 0} : Extent{0, 1}; }

/// The sets and growing indexes share what the largest total would need. Those of a small loop get more than that.
Extent word_loop_bytes(const Schedule& schedule, const FusedLoop& loop) {
  constexpr u64 kLeastBytes = u64{4} << 20U;
  constexpr u64 kMostExtraBytes = u64{256} << 20U;
  Greatest rows;
  for (const FusedSet& set : std::span(loop.sets, loop.set_count)) {
    if (set.total != kNoIndex) rows.add(rows_in(schedule.relations[set.total]));
  }
  u64 fixed_rows = rows.bound().fixed;
  for (const Origin& origin : std::span(loop.origins, loop.origin_count))
    fixed_rows += origin.slot == kNoIndex ? 0 : rows_in(schedule.relations[origin.slot]).fixed;
  const u64 extra = fixed_rows * 4 * kWordLoopBytesPerRow * (loop.set_count + loop.growing_count);
  return rows.bound() * kWordLoopBytesPerRow + Extent{kLeastBytes + std::min(extra, kMostExtraBytes), 0};
}

Extent linear_loop_bytes(const Schedule& schedule, const FusedLoop& loop) {
  Greatest rows;
  for (const Op& op : schedule.ops_in(schedule.regions[loop.region])) {
    if (op.kind == OpKind::kUnion || op.kind == OpKind::kDiff) rows.add(rows_in(schedule.relations[op.out]));
  }
  return rows.bound() * kSetBytesPerRow * loop.set_count;
}

Extent fused_arena_bytes(const Schedule& schedule, const Fusion& fusion) {
  const FusedLoop& loop = fusion.loop;
  Extent bytes = fusion.words ? word_loop_bytes(schedule, loop) : linear_loop_bytes(schedule, loop);
  for (const FusedIndex& index : std::span(loop.indexes, loop.index_count)) {
    const Relation& relation = schedule.relations[index.slot];
    bytes = bytes + rows_in(relation) * (kIndexBytesPerRow + sizeof(u64) * relation.schema.size());
  }
  return bytes;
}

u64 row_bytes(const Relation& relation) {
  u64 bytes = 0;
  for (const ColumnType type : relation.schema) bytes += width_of(type);
  return bytes;
}

bool is_sure_to_keep_words(const Schedule& schedule, const LoopAnalysis& loop) {
  if (!loop.fusion || !loop.fusion->words) return false;
  return std::ranges::all_of(std::span(loop.fusion->loop.sets, loop.fusion->loop.set_count), [&](const FusedSet& set) {
    return set.total != kNoIndex && row_bytes(schedule.relations[set.total]) <= sizeof(u64);
  });
}

/// Takes the mark off each slot that an op's result must be stored in.
void unmark_stored(const Schedule& schedule, const std::vector<LoopAnalysis>& loops, std::vector<Relation>& relations) {
  std::vector<bool> is_stored(schedule.ops.size(), true);
  for (const LoopAnalysis& loop : loops) {
    if (!loop.fusion || !is_sure_to_keep_words(schedule, loop)) continue;
    const Tally* tally = loop.fusion->loop.tallies;
    for (const Op& op : schedule.ops_in(schedule.regions[loop.region]))
      is_stored[&op - schedule.ops.data()] = tally++->unbounded == 0;
  }
  for (std::size_t i = 0; i < schedule.ops.size(); ++i) {
    if (is_stored[i] && writes_output(schedule.ops[i])) relations[schedule.ops[i].out].is_spare = false;
  }
}

/// The most that any op or fused region needs of each workspace.
struct Workspaces {
  Greatest filtered, candidates, indexed, arena;

  /// A fused region gets `extra` besides.
  void add(const Schedule& schedule, const std::vector<LoopAnalysis>& loops, const Extent& extra) {
    const auto rows = [&](u32 slot) { return rows_in(schedule.relations[slot]); };
    for (const Op& op : schedule.ops) {
      if (op.kind == OpKind::kFilter) filtered.add(rows(op.in0));
      if (has_keys(op)) {
        indexed.add(rows(op.in1));
        arena.add(rows(op.in1) * kIndexBytesPerRow + rows(op.in0) * kProbeBytesPerRow);
      }
      if (op.kind == OpKind::kUnion || op.kind == OpKind::kDiff) {
        candidates.add(rows(op.in0) + rows(op.in1));
        arena.add((rows(op.in0) + rows(op.in1)) * kSortBytesPerRow);
      }
    }
    for (const LoopAnalysis& loop : loops) {
      if (loop.fusion) arena.add(fused_arena_bytes(schedule, *loop.fusion) + extra);
    }
  }
};

u64 renumbering_bytes(const Schedule& schedule) {
  u64 cells = schedule.expressions.size() + kMaxOrigins;
  for (const Relation& relation : schedule.relations) cells += relation.rows.cells.size();
  return cells * kRenumberBytesPerCell + schedule.relations.size() * sizeof(Slot);
}

}  // namespace

void mark_spare_slots(Schedule& schedule, const std::vector<LoopAnalysis>& loops,
                      std::span<const AnalysedSchedule> others) {
  for (Relation& relation : schedule.relations) relation.is_spare = !relation.capacity;
  unmark_stored(schedule, loops, schedule.relations);
  for (const AnalysedSchedule& other : others) unmark_stored(other.schedule, other.loops, schedule.relations);
}

Quantity capacity_of(const Relation& relation) {
  if (relation.is_spare) return fmt::format("ceil_div(auto_capacity, {})", kSpareShare);
  return relation.capacity ? Quantity{std::int64_t{*relation.capacity}} : Quantity{"auto_capacity"};
}

std::vector<NamedSize> plan_sizes(const Schedule& schedule, const std::vector<LoopAnalysis>& loops, MemoryLimits limits,
                                  std::span<const AnalysedSchedule> others) {
  Extent bytes{kArenaSlack, 0};
  u64 spare_bytes = 0;
  for (const Relation& relation : schedule.relations) {
    bytes = bytes + rows_in(relation) * row_bytes(relation);
    spare_bytes += relation.is_spare ? row_bytes(relation) : 0;
  }
  const u64 saved = spare_bytes * (kSpareShare - 1) / kSpareShare;
  bytes.per_row -= saved;
  Workspaces needs;
  const Extent extra{renumbering_bytes(schedule), saved};
  needs.add(schedule, loops, extra);
  for (const AnalysedSchedule& other : others) needs.add(other.schedule, other.loops, extra);
  const auto& [filtered, candidates, indexed, arena] = needs;
  bytes = bytes + arena.bound();
  return {{"auto_capacity", fmt::format("max(1, min({}, (free_bytes / 100 * {} - {}) / {}))", limits.most_rows,
                                        limits.percent, bytes.fixed, std::max<u64>(bytes.per_row, 1))},
          {"filter_capacity", filtered.text()},
          {"filter_block_count", fmt::format("ceil_div(filter_capacity, {})", kFilterBlockRows)},
          {"set_candidate_capacity", candidates.text()},
          {"set_slot_mask", "pow2_ceil(max(1, 2 * set_candidate_capacity)) - 1"},
          {"join_right_capacity", indexed.text()},
          {"join_bucket_mask", "pow2_ceil(max(1, 2 * join_right_capacity)) - 1"},
          {"arena_bytes", fmt::format("{} + {}", kArenaSlack, arena.text())}};
}

}  // namespace ptxtune::resident
