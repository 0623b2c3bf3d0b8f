#pragma once

#include "chain.cuh"
#include "prepare.cuh"

// The sets of a linear loop, from laying them out to writing them. fixpoint.cu calls the last five functions.
namespace ptxtune::resident {

/// A third of `bytes` is the log, so the table can hold twice its keys, or serve as the sort's second buffer.
__device__ inline Fallback lay_out_set(const Header& header, const FusedSet& shape, Arena& arena, u64 bytes,
                                       GrowingSet& set) {
  Bounds* columns = reinterpret_cast<Bounds*>(warp_scratch[0]);
#pragma unroll 1
  for (u32 column = 0; column < shape.arity; ++column) columns[column] = bounds_of(shape, column);
  set.packing.fit(columns, shape.arity);
  const u64 third = bytes / 3 / 256 * 256;
  set.log = arena.take(third);
  set.log_capacity = min(third / 8, u64{~0U});
  set.table = arena.take(2 * third);
  set.table_bytes = 2 * third;
  set.entries = 0;
  set.dense = false;
  // The delta comes first in the log, because its rows need not be members. A set without one starts empty.
  const bool kept = shape.delta != kNoIndex;
  set.prior_begin = 0;
  set.prior_end = set.first = kept ? rows_of(slot_at(header, shape.delta)) : 0;
  set.fresh = set.end = set.first + (kept ? rows_of(slot_at(header, shape.total)) : 0);
  if (set.packing.begin > 0) return Fallback::kWideRows;
  return set.end < set.log_capacity ? Fallback::kNone : Fallback::kWorkspace;
}

/// For one thread of each block.
__device__ inline Fallback lay_out(const Header& header, const FusedLoop& table) {
  Arena arena;
  if (!lay_out_invariants(header, table, arena)) return Fallback::kWorkspace;
  const u64 bytes = arena.left() / table.set_count;
#pragma unroll 1
  for (u32 i = 0; i < table.set_count; ++i) {
    const Fallback fallback = lay_out_set(header, table.sets[i], arena, bytes, sets[i]);
    if (fallback != Fallback::kNone) return fallback;
  }
  return Fallback::kNone;
}

__device__ inline void log_rows(const GrowingSet& set, const View& view, u64 begin, u64 end) {
  FOR_EACH_IN_GRID (row, end - begin) set.keys()[begin + row] = set.packing.load(view, row);
}

__device__ __noinline__ Fallback prepare(const Header& header, const FusedLoop& table, u32& /*round*/) {
  __shared__ Fallback fallback;
  find_origin_bounds(header, table);
  if (threadIdx.x == 0) fallback = lay_out(header, table);
  __syncthreads();
  if (fallback != Fallback::kNone) return fallback;
#pragma unroll 1
  for (u32 i = 0; i < table.set_count; ++i) {
    if (table.sets[i].delta == kNoIndex) continue;
    log_rows(sets[i], slot_at(header, table.sets[i].delta).relation, 0, sets[i].first);
    log_rows(sets[i], slot_at(header, table.sets[i].total).relation, sets[i].first, sets[i].end);
  }
  index_invariants(header, table, [](u32) {});
  return Fallback::kNone;
}

/// Runs the rules of one set. kWorkspace when the arena cannot hold it.
__device__ __forceinline__ Fallback fill_set(const Header& header, const FusedLoop& loop, u32 number, u32 /*pass*/,
                                             u32& round) {
  const FusedSet& shape = loop.sets[number];
  GrowingSet& set = sets[number];
  u64 expected = set.size();
  FOR_TABLE (u32 i = 0; i < shape.rule_count; ++i) {
    const FusedRule& rule = loop.rules[shape.first_rule + i];
    const Chain::Range range = Chain::range_of(header, rule);
    expected += 2 * (range.end - range.begin);
    if (rule.source != kNoIndex && threadIdx.x == 0) op_counts.counters[rule.source_counter] = range.end;
  }
  if (!set.has_room_for(expected)) grow(set, 2 * expected);
#pragma unroll 1
  while (true) {
    Sink sink(set, control().rounds[round]);
    FOR_TABLE (u32 i = 0; i < shape.rule_count; ++i)
      Chain(loop, loop.rules[shape.first_rule + i], shape.arity, sink).run(header);
    sink.finish();
    grid_sync();
    const bool complete = read_round(set, round);
    if (set.end > set.log_capacity) return Fallback::kWorkspace;
    if (complete) break;
    if (!grow(set, 4 * set.entries)) return Fallback::kWorkspace;
  }
  if (shape.total == kNoIndex) clear_table(set);
  return Fallback::kNone;
}

/// Posts a set's counters, and makes this pass's rows the prior ones. True when there are any.
__device__ inline bool end_pass(u32 number, bool kept) {
  GrowingSet& set = sets[number];
  op_counts.counters[set_counter(number, kPriorRows)] = set.prior_end - set.prior_begin;
  op_counts.counters[set_counter(number, kFreshRows)] = set.end - set.fresh;
  op_counts.counters[set_counter(number, kRowsBefore)] = set.fresh - set.first;
  op_counts.counters[set_counter(number, kRowsAfter)] = set.size();
  set.prior_begin = set.fresh;
  set.prior_end = set.end;
  if (!kept) set.end = 0;
  set.fresh = set.end;
  return set.prior_end > set.prior_begin;
}

__device__ inline bool has_room_to_write(const FusedLoop&) { return true; }

/// Writes the members in order and returns their number. The log may repeat rows that the relation began with.
__device__ inline u64 write_members(u32 number, const View& out) {
  const GrowingSet& set = sets[number];
  if (set.dense) return write_bit_set(set.bits(), set.packing, out);
  return write_sorted({set.log + 8 * set.first, set.table}, set.size(), set.packing, out);
}

}  // namespace ptxtune::resident
