#pragma once

#include "word_chain.cuh"
#include "word_start.cuh"

// A loop that looks rows up in its own sets. Its joins can make thousands of copies of each result, so it works on
// words of 32 rows (word_set.cuh). Filling a set takes up to three barriers:
//
// 1. word_chain.cuh runs the rules. They see the other sets only through logs and indexes, which stand still meanwhile,
// so
//    each pass finds exactly the rows that the ops would. A last join with many matches is only queued, in pieces.
// 2. word_sink.cuh works those pieces off on all warps, however unevenly the keys hold them.
// 3. word_commit.cuh gathers each new word's bits, and adds it to the set's indexes (growing_index.cuh).
namespace ptxtune::resident {

/// From the second pass on, these are members already.
__device__ __noinline__ u32 put_seed(const View& seed, u32 number, u64* round) {
  const WordSet& set = sets[number];
  u32 held = 0;
#pragma unroll 1
  for (Deal deal({0, set.seed_rows}, 0, 1); deal.goes_on(); deal.next()) {
    held =
        put_word(number, round, held, deal.has_word() ? set.packing.load(seed, deal.position()) : 0, deal.has_word());
  }
  return held;
}

/// Ends the round that the rules began. False when the set's table or log filled up.
__device__ __noinline__ bool finish_round(u32 number, u32 held, u32& round) {
  u64* counters = control().rounds[round];
  LogWriter(sets[number], counters, held).finish();
  grid_sync();
  if (const u64 queued = min(counters[kQueued], queue.capacity); queued > 0) {
    work_off_queue(number, counters, queued);
    grid_sync();
  }
  return read_round(sets[number], round);
}

__device__ __forceinline__ Fallback fill_set(const Header& header, const FusedLoop& loop, u32 number, u32 pass,
                                             u32& round) {
  const FusedSet& shape = loop.sets[number];
  WordSet& set = sets[number];
  u64 offered = pass == 0 ? set.seed_rows : 0;
  FOR_TABLE (u32 i = 0; i < shape.rule_count; ++i) {
    const FusedRule& rule = loop.rules[shape.first_rule + i];
    const WordSet::Range range = sets[rule.from].range(rule.part);
    offered += range.end - range.begin;
  }
  if (offered == 0) return Fallback::kNone;
  // Where this cannot be had, the table that it has may still do.
  if (const u64 expected = set.end + offered; !set.has_room_for(expected)) start_over(set, 4 * expected);
#pragma unroll 1
  while (true) {
    u64* counters = control().rounds[round];
    u32 held =
        shape.seed != kNoIndex && pass == 0 ? put_seed(slot_at(header, shape.seed).relation, number, counters) : 0;
    FOR_TABLE (u32 i = 0; i < shape.rule_count; ++i) WordChain(loop, number, i, pass, counters, held).run();
    if (finish_round(number, held, round)) break;
    if (!start_over(set, 4 * max(set.entries, set.end)) && !start_over(set, set.entries)) return Fallback::kWorkspace;
  }
  if (set.end == set.fresh) return Fallback::kNone;
  const Fallback fallback =
      commit(number, set.range(kFreshRows), shape.total == kNoIndex ? Masks::kInNewsOfPassingSet : Masks::kInNews,
             fresh_batch(pass), round);
  if (threadIdx.x == 0) set.fresh_rows = round_counts[kCommitted];
  return fallback;
}

/// Posts a set's counters, and makes this pass's rows the prior ones. True when there are any.
__device__ inline bool end_pass(u32 number, bool kept) {
  WordSet& set = sets[number];
  u64* counters = op_counts.counters + set_counter(number, 0);
  counters[kOlderRows] = set.older_rows;
  counters[kPriorRows] = set.prior_rows;
  counters[kFreshRows] = set.fresh_rows;
  counters[kSeedRows] = set.seed_rows;
  counters[kRowsBefore] = set.older_rows += set.prior_rows;
  counters[kRowsAfter] = set.older_rows + set.fresh_rows;
  set.prior_rows = kept ? set.fresh_rows : 0;
  set.fresh_rows = 0;
  if (!kept) set.end = 0;
  set.prior_begin = set.fresh;
  set.fresh = set.end;
  return set.prior_rows > 0;
}

/// A hashed set's keys are sorted in what is left of the arena, or else in the pool.
__device__ inline Address room_to_sort(const WordSet& set) {
  const Arena arena(arena_used);
  const u64 bytes = 16 * (set.older_rows + set.prior_rows);
  return bytes <= arena.left() ? engine.arena + arena_used : bytes <= 8 * u64{pool.capacity} ? pool.entries : 0;
}

__device__ inline bool has_room_to_write(const FusedLoop& table) {
  bool all = true;
#pragma unroll 1
  for (u32 i = 0; i < table.set_count; ++i) all &= sets[i].dense || room_to_sort(sets[i]) != 0;
  return all;
}

/// Calls `visit` with the key of each row of a logged word, in ranks.
template <typename Visit>
__device__ inline void each_row_of(const WordSet& set, u64 position, const Visit& visit) {
  const u64 word = set.keys()[position];
#pragma unroll 1
  for (u32 mask = set.mask_at(position); mask != 0; mask &= mask - 1)
    visit(in_ranks(set.packing, word + __ffs(mask) - 1));
}

/// Writes the members in order and returns their number.
__device__ inline u64 write_members(u32 number, const View& out) {
  const WordSet& set = sets[number];
  if (set.dense && codes_are_shuffled()) {
    // Between rounds, `news` is an empty bit set.
    const BitSet ranked = BitSet::over(set.news, set.packing);
    FOR_EACH_IN_GRID (i, set.end) each_row_of(set, i, [&](u64 key) { ranked.add(key); });
    grid_sync();
    return write_bit_set(ranked, set.packing, out);
  }
  if (set.dense) return write_bit_set(set.bits(), set.packing, out);
  const Address keys = room_to_sort(set);
  const u64 count = place(
      set.end, ~0ULL, [&](u64 i) { return __popc(set.mask_at(i)); },
      [&](u64 i, u32, u64 position) { each_row_of(set, i, [&](u64 key) { at<u64>(keys)[position++] = key; }); });
  grid_sync();
  return write_sorted({keys, keys + 8 * count}, count, set.packing, out);
}

}  // namespace ptxtune::resident
