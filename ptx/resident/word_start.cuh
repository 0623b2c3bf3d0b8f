#pragma once

#include "prepare.cuh"
#include "word_commit.cuh"
#include "word_sink.cuh"

// How a loop that keeps words begins: its part of the arena, and the rows that its sets start with.
namespace ptxtune::resident {

/// The log starts with a place for each row of the total, and then of the delta.
__device__ inline void fit_set(const Header& header, const FusedSet& shape, WordSet& set) {
  Bounds* columns = reinterpret_cast<Bounds*>(warp_scratch[warp()]);
#pragma unroll 1
  for (u32 column = 0; column < shape.arity; ++column) columns[column] = bounds_of(shape, column);
  if (shape.arity > 0) {
    // Words then hold the same values in every set.
    Bounds& last = columns[shape.arity - 1];
    last = {~word_key(low_of(last)), last.high | 31};
  }
  set.packing.fit(columns, shape.arity);
  set.entries = set.first = set.older_rows = set.prior_rows = set.fresh_rows = 0;
  set.dense = false;
  set.seed_rows = rows_or_none(header, shape.seed);
  set.prior_begin = rows_or_none(header, shape.total);
  set.end = set.fresh = set.prior_begin + rows_or_none(header, shape.delta);
}

__shared__ u32 origin_rows[kMaxOrigins];

__device__ inline void lay_out_index(GrowingIndex& index, const FusedSet& set, Arena& arena) {
  const u32 columns = index.shape.key_columns;
  // No op makes new values, so a column has no more than its origins have rows.
  u64 values = 0;
#pragma unroll 1
  for (u32 left = columns; left != 0; left &= left - 1)
    each_origin(set, __ffs(left) - 1, [&](u32 origin) { values += origin_rows[origin]; });
  if (!is_wide(__popc(columns)))
    return index.allocate(arena, min(values, u64{1} << 30), bounds_of(set, __ffs(columns) - 1));
  const u64 runs = min(min(8 * values, u64{1} << 30), arena.left() / 32 / GrowingIndex::kBytesPerRun) + 1;
  index.allocate(arena, runs, {~0ULL, runs - 1});
}

/// For one thread of each block. Logs, the pool and the queue cost nothing until they are used, so they start large.
__device__ inline Fallback lay_out(const Header& header, const FusedLoop& table) {
  Arena arena;
  if (!lay_out_invariants(header, table, arena)) return Fallback::kWorkspace;
  growing_count = table.growing_count;
#pragma unroll 1
  for (u32 i = 0; i < growing_count; ++i) lay_out_index(growing[i], table.sets[growing[i].shape.set], arena);
  const u64 left = arena.left();
  pool.capacity = growing_count > 0 ? min(left / 4 / 8, u64{GrowingIndex::kNoChunk - 1}) : 0;
  pool.entries = arena.take(8 * u64{pool.capacity});
  queue.capacity = left / 32 / sizeof(Piece);
  queue.pieces = arena.take(queue.capacity * sizeof(Piece));
#pragma unroll 1
  for (u32 i = 0; i < table.set_count; ++i) {
    WordSet& set = sets[i];
    if (set.packing.begin > 0) return Fallback::kWideRows;
    set.take_log(arena, set.end + left / 8 / 12 / table.set_count);
    if (!set.take_table(arena, 2 * (set.end + set.seed_rows))) return Fallback::kWorkspace;
  }
  arena_used = arena.used();
  return arena.overdrawn() ? Fallback::kWorkspace : Fallback::kNone;
}

/// One of four steps. In the end the total's rows are logged as the older part, less those of the delta, whose words
/// wait in `news`. The parts are only what the ops would see if the delta lies wholly inside the total, or wholly
/// outside.
__device__ inline void start_set_step(u32 step, const Header& header, const FusedLoop& table, u32 number) {
  const FusedSet& shape = table.sets[number];
  const WordSet& set = sets[number];
  if (step == 0) return set.clear();
  bool is_odd = false;
  FOR_EACH_IN_GRID (i, set.end) {
    const bool in_total = i < set.prior_begin;
    if (step < 3 && in_total != (step == 1)) continue;
    const u64 key = set.packing.load(slot_at(header, in_total ? shape.total : shape.delta).relation,
                                     in_total ? i : i - set.prior_begin);
    const u64 cell = set.cell_of(key);
    const u32 bit = BitSet::bit(key);
    set.keys()[i] = word_key(key);
    if (step < 3) {
      // An op would count a repeated row twice.
      const bool repeats = (atomicOr(step == 1 ? &set.members_at(cell) : &set.news_at(cell), bit) & bit) != 0;
      is_odd |= repeats && table.counts_matter != 0;
    }
    if (step == 2) is_odd |= ((set.members_at(cell) & bit) != 0) != (shape.merged != 0);
    if (step == 3 && in_total) set.mask_at(i) = bit & ~set.news_at(cell);
    if (step == 3 && !in_total) atomicOr(&set.members_at(cell), bit);
  }
  if (is_odd) give_up(control().rounds[0], Fallback::kOddStart);
}

__device__ __noinline__ Fallback prepare(const Header& header, const FusedLoop& table, u32& round) {
  __shared__ Fallback fallback;
  if (threadIdx.x < table.origin_count)
    origin_rows[threadIdx.x] = max(rows_or_none(header, table.origins[threadIdx.x].slot), 1);
  if (threadIdx.x < table.growing_count) growing[threadIdx.x].shape = table.growing[threadIdx.x];
  find_origin_bounds(header, table);
#pragma unroll 1
  for (u32 i = warp(); lane() == 0 && i < table.set_count; i += kWarps) fit_set(header, table.sets[i], sets[i]);
  __syncthreads();
  if (threadIdx.x == 0) fallback = lay_out(header, table);
  __syncthreads();
  if (fallback != Fallback::kNone) return fallback;
  index_invariants(header, table, [&](u32 step) {
#pragma unroll 1
    for (u32 i = 0; step == 0 && i < growing_count; ++i) growing[i].clear();
#pragma unroll 1
    for (u32 i = 0; i < table.set_count; ++i) start_set_step(step, header, table, i);
  });
#pragma unroll 1
  for (u32 i = 0; i < 2 * table.set_count; ++i) {
    WordSet& set = sets[i / 2];
    const bool is_delta = i % 2 != 0;
    const WordSet::Range range = set.range(is_delta ? kPriorRows : kOlderRows);
    if (range.begin == range.end) continue;
    const Fallback outcome =
        commit(i / 2, range, is_delta ? Masks::kInNews : Masks::kInLog, kStartingBatch + i % 2, round);
    if (outcome != Fallback::kNone) return outcome;
    if (threadIdx.x == 0) (is_delta ? set.prior_rows : set.older_rows) = round_counts[kCommitted];
  }
  __syncthreads();
  return Fallback::kNone;
}

}  // namespace ptxtune::resident
