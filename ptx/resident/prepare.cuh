#pragma once

#include "renumber.cuh"
#include "round.cuh"
#include "steps.cuh"

// What every fused loop does before its first pass: find the columns' ranges, and index the relations that never
// change. None of it is hot, so it reads the loop's table from memory.
namespace ptxtune::resident {

/// So that the matches of 32 rows can be counted in 32 bits.
constexpr u32 kMaxIndexedRows = 1U << 26;

__device__ inline u32 rows_or_none(const Header& header, u32 slot) {
  return slot == kNoIndex ? 0 : rows_of(slot_at(header, slot));
}

/// Also starts the rounds' counters.
__device__ inline void find_origin_bounds(const Header& header, const FusedLoop& table) {
  if (threadIdx.x < kStepCounters) block_counts[threadIdx.x] = 0;
  FOR_EACH_IN_GRID (i, kRounds * kRoundCounters) control().rounds[i / kRoundCounters][i % kRoundCounters] = 0;
#pragma unroll 1
  for (u32 i = 0; i < table.origin_count; ++i) {
    const Origin& origin = table.origins[i];
    if (origin.slot == kNoIndex) continue;
    const Slot& slot = slot_at(header, origin.slot);
    widen_bounds(control().bounds[i], slot.relation, origin.column, rows_of(slot));
  }
  grid_sync();
  if (threadIdx.x < table.origin_count) {
    const Origin& origin = table.origins[threadIdx.x];
    const u64 constant = origin.slot == kNoIndex ? code_of(join_halves(origin.low, origin.high)) : 0;
    origin_bounds[threadIdx.x] = origin.slot == kNoIndex ? Bounds{~constant, constant} : control().bounds[threadIdx.x];
  }
  __syncthreads();
}

/// Calls `visit` with the number of each origin of a set's column.
template <typename Visit>
__device__ inline void each_origin(const FusedSet& shape, u32 column, const Visit& visit) {
#pragma unroll 1
  for (u64 left = join_halves(shape.origins[column].low, shape.origins[column].high); left != 0; left &= left - 1)
    visit(__ffsll(left) - 1);
}

__device__ inline Bounds bounds_of(const FusedSet& shape, u32 column) {
  if (codes_are_shuffled()) return all_codes();
  Bounds all{0, 0};
  each_origin(shape, column, [&](u32 origin) { all = hull(all, origin_bounds[origin]); });
  return all;
}

/// For one thread of each block. False when a relation is too large to index.
__device__ inline bool lay_out_invariants(const Header& header, const FusedLoop& table, Arena& arena) {
#pragma unroll 1
  for (u32 i = 0; i < table.index_count; ++i) {
    const Slot& slot = slot_at(header, table.indexes[i].slot);
    const u32 rows = rows_of(slot);
    if (rows > kMaxIndexedRows) return false;
    Invariant& invariant = invariants[i];
    invariant.keys.take(slot.relation, table.indexes[i].key_columns);
    const u32 keys = invariant.keys.count;
    invariant.index = JoinIndex::allocate(
        arena, rows, is_wide(keys) ? JoinIndex::any_keys() : origin_bounds[table.indexes[i].origin]);
    invariant.cells = arena.take(u64{rows} * (slot.relation.arity - keys) * sizeof(Value));
  }
  return true;
}

__device__ inline void build_index_step(u32 step, const Slot& slot, u32 key_columns, u32 number) {
  const Invariant& invariant = invariants[number];
  const View& view = slot.relation;
  if (step == 0) invariant.index.clear();
  if (step == 1) invariant.index.count(invariant.keys, rows_of(slot));
  if (step == 2) invariant.index.reserve(control().index_cursors[number]);
  if (step != 3) return;
  invariant.index.assign(invariant.keys, rows_of(slot), [&](u64 row, u64 position) {
    Value* cells = at<Value>(invariant.cells) + position * (view.arity - invariant.keys.count);
#pragma unroll 1
    for (u32 column = 0; column < view.arity; ++column) {
      if ((key_columns >> column & 1) == 0) *cells++ = load_cell(view, column, row);
    }
  });
}

/// That takes four steps with a grid_sync() after each, and `also(step)` may share those barriers.
template <typename Also>
__device__ inline void index_invariants(const Header& header, const FusedLoop& table, const Also& also) {
#pragma unroll 1
  for (u32 step = 0; step < 4; ++step) {
#pragma unroll 1
    for (u32 i = 0; i < table.index_count; ++i) {
      build_index_step(step, slot_at(header, table.indexes[i].slot), table.indexes[i].key_columns, i);
    }
    also(step);
    grid_sync();
  }
}

}  // namespace ptxtune::resident
