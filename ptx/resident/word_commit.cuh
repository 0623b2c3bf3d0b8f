#pragma once

#include "growing_index.cuh"
#include "round.cuh"
#include "word_set.cuh"

namespace ptxtune::resident {

__shared__ u32 growing_count;

/// Every block learns of it when the round is read.
__device__ inline void give_up(u64* round, Fallback why) { atomicMax(round + kGaveUp, u64{static_cast<u32>(why)}); }

/// Adds a word to the set's indexes that take words, or a row to the others. False when there is no room.
__device__ inline bool add_to_indexes(u32 number, bool is_word, u64 key, u32 mask, u32 batch) {
  const Packing& packing = sets[number].packing;
  bool fits = true;
#pragma unroll 1
  for (u32 i = 0; i < growing_count; ++i) {
    const GrowingIndexShape shape = growing[i].shape;
    if (shape.set != number || (shape.form == kWord) != is_word) continue;
    const u32 column = __ffs(shape.key_columns) - 1;
    const u64 entry = shape.form == kWholeKey ? key : join_halves(packing.cell(1 - column, key), mask);
    const u64 run_key = growing[i].run_key(PackedKey{packing, shape.key_columns, key});
    fits &= growing[i].add(run_key, entry, __popc(mask), batch);
  }
  return fits;
}

enum class Masks { kInLog, kInNews, kInNewsOfPassingSet };

/// Makes a range of the log a batch: gives its words their masks, and adds them to the set's indexes. This is a round
/// of its own, after which `round_counts[kCommitted]` holds the batch's rows.
__device__ __noinline__ Fallback commit(u32 number, WordSet::Range range, Masks masks, u32 batch, u32& round) {
  __shared__ u32 block_rows[kWarps];
  WordSet& set = sets[number];
  u64* counters = control().rounds[round];
  bool indexes_rows = false;
#pragma unroll 1
  for (u32 i = 0; i < growing_count; ++i)
    indexes_rows |= growing[i].shape.set == number && growing[i].shape.form != kWord;
  u32 rows = 0;
  bool fits = true;
#pragma unroll 1
  for (Deal deal(range, 0, 1); deal.goes_on(); deal.next()) {
    const u64 key = deal.has_word() ? set.keys()[deal.position()] : 0;
    u32 mask = 0;
    if (deal.has_word() && masks == Masks::kInLog) {
      mask = set.mask_at(deal.position());
    } else if (deal.has_word()) {
      const u64 cell = set.cell_of(key);
      mask = set.mask_at(deal.position()) = atomicExch(&set.news_at(cell), 0);
      if (masks == Masks::kInNewsOfPassingSet) set.members_at(cell) = 0;
    }
    rows += __popc(mask);
    if (mask != 0) fits &= add_to_indexes(number, true, key, mask, batch);
    if (!indexes_rows) continue;
    const Spread bits(__popc(mask));
#pragma unroll 1
    for (u32 base = 0; base < bits.total(); base += 32) {
      const Spread::Item row = bits.item(base);
      const u64 row_key = key_of_row(key, mask, row);
      if (row.exists) fits &= add_to_indexes(number, false, row_key, 1, batch);
    }
  }
  if (!fits) give_up(counters, Fallback::kWorkspace);
  rows = warp_sum(rows);
  if (lane() == 0) block_rows[warp()] = rows;
  __syncthreads();
  if (warp() == 0) {
    const u64 all = warp_inclusive_sum<u64>(lane() < kWarps ? block_rows[lane()] : 0);
    if (lane() == 31 && all != 0) atomicAdd(counters + kCommitted, all);
  }
  grid_sync();
  read_round(set, round);
  return static_cast<Fallback>(round_counts[kGaveUp]);
}

}  // namespace ptxtune::resident
