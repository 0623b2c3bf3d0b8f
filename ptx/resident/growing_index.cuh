#pragma once

#include "join_index.cuh"

namespace ptxtune::resident {

/// Where all growing indexes keep their entries.
struct EntryPool {
  Address entries;
  u32 capacity;
};
__shared__ EntryPool pool;

/// A set's rows arrive in batches: what it starts with, its first delta, and then one for each pass.
constexpr u32 kStartingBatch = 1;
__device__ inline u32 prior_batch(u32 pass) { return kStartingBatch + 1 + pass; }
__device__ inline u32 fresh_batch(u32 pass) { return prior_batch(pass) + 1; }

/// Groups a set's rows by their key while the set grows. Nothing bounds the number of keys of several columns, so those
/// share a fixed number of runs by their hash, and whoever reads an entry tests it.
///
/// A key's entries have ranks in order of arrival, and never move. They lie in chunks that end at ranks 4, 16, 64 and
/// so on, each taken from the pool by whoever draws its first rank. Each key also remembers where its last two batches
/// began, so that any part of the set is a range of ranks.
struct GrowingIndex {
  static constexpr u32 kLevels = 13;
  static constexpr u32 kMostRanks = 1U << 2 * kLevels;
  static constexpr u32 kNoChunk = ~0U;
  static constexpr u32 kBytesPerRun = 8 + 16 + 4 * kLevels;

  struct Matches {
    u32 run, begin, end;
    u32 rows;  ///< No fewer than those entries stand for.
  };

  JoinIndex keys;  ///< Each run holds the key's number of entries, and of rows.
  Address marks;   ///< For each key and parity: a batch, and the complement of its first rank.
  Address chunks;  ///< For each level and key: one more than the chunk's place in the pool.
  GrowingIndexShape shape;

  __device__ void allocate(Arena& arena, u32 most_keys, const Bounds& bounds) {
    keys = JoinIndex::allocate(arena, most_keys, bounds);
    marks = arena.take(16 * keys.hashed.entries);
    chunks = arena.take(4 * kLevels * keys.hashed.entries);
  }

  template <typename Key>
  __device__ __forceinline__ u64 run_key(const Key& key) const {
    return is_wide(key.count()) ? __umul64hi(hash_of(key) << 1, keys.hashed.entries) : key.first();
  }

  __device__ void clear() const {
    keys.clear();
    grid_fill(marks, 16 * keys.hashed.entries, 0);
    grid_fill(chunks, 4 * kLevels * keys.hashed.entries, 0);
  }

  __device__ __forceinline__ Matches find(u64 key, u32 part, u32 pass) const {
    const u64 run = keys.number_of(key);
    if (run >= keys.hashed.entries) return {};
    const JoinIndex::Run totals = at<JoinIndex::Run>(keys.runs)[run];
    const ulonglong2 both = at<ulonglong2>(marks)[run];
    const auto start_of = [&](u32 batch, u32 otherwise) {
      const u64 mark = batch % 2 == 0 ? both.x : both.y;
      return mark >> 32 == batch ? ~static_cast<u32>(mark) : otherwise;
    };
    const u32 fresh = start_of(fresh_batch(pass), totals.begin);
    const u32 prior = start_of(prior_batch(pass), fresh);
    const u32 begin = part == kPriorRows ? prior : part == kFreshRows ? fresh : 0;
    const u32 end = part == kOlderRows ? prior : part == kPriorRows || part == kRowsBefore ? fresh : totals.begin;
    // Each entry that is left out stands for one row at least.
    return {static_cast<u32>(run), begin, end, begin == end ? 0 : totals.end - (totals.begin - (end - begin))};
  }

  __device__ __forceinline__ u64 entry(u32 run, u32 rank) const {
    const u32 level = level_of(rank);
    return at<u64>(pool.entries)[*chunk(run, level) - 1 + (rank - first_rank(level))];
  }

  /// False when there is no room.
  __device__ __noinline__ bool add(u64 key, u64 entry, u32 rows, u32 batch) const {
    const u64 run = keys.claim_number(key);
    const u32 rank = static_cast<u32>(atomicAdd(at<u64>(keys.runs) + run, join_halves(1, rows)));
    if (rank >= kMostRanks) return false;
    const u32 level = level_of(rank);
    volatile u32* place = chunk(run, level);
    if (rank == first_rank(level)) {
      const u32 size = first_rank(level + 1) - rank;
      const u64 start = atomicAdd(&control().pool_used, u64{size});
      *place = start + size <= pool.capacity ? start + 1 : kNoChunk;
    }
    atomicMax(at<u64>(marks) + 2 * run + batch % 2, join_halves(~rank, batch));
    // Whoever takes the chunk drew its rank before this thread did, and waits for nothing until it has.
    u32 start;
    do {
      start = *place;
    } while (start == 0);
    if (start != kNoChunk) at<u64>(pool.entries)[start - 1 + (rank - first_rank(level))] = entry;
    return start != kNoChunk;
  }

 private:
  __device__ static u32 level_of(u32 rank) { return (31 - __clz(rank | 1)) / 2; }
  __device__ static u32 first_rank(u32 level) { return level == 0 ? 0 : 1U << 2 * level; }
  __device__ u32* chunk(u64 run, u32 level) const { return at<u32>(chunks) + level * keys.hashed.entries + run; }
};

__shared__ GrowingIndex growing[kMaxGrowingIndexes];

}  // namespace ptxtune::resident
