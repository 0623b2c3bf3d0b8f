#pragma once

#include "hash_set.cuh"
#include "join_key.cuh"

namespace ptxtune::resident {

/// Groups a relation's rows by their key: each key has a run of consecutive positions. Keys of one column that lie
/// close together address their runs directly; others go through a hash set. For a key of several columns, that holds
/// half of its hash and the number of a row that has it.
struct JoinIndex {
  struct alignas(8) Run {
    u32 begin, end;
  };

  HashSet hashed;  ///< No address when keys address their runs directly; `entries` is the number of runs either way.
  Address runs;
  u64 low;

  /// Bounds that rule out direct addressing.
  __device__ static Bounds any_keys() { return {~0ULL, ~0ULL}; }

  __device__ static JoinIndex allocate(Arena& arena, u32 rows, const Bounds& keys) {
    const bool direct = span_of(keys) < 4 * u64{rows} + 256;
    const u64 entries = direct ? span_of(keys) + 1 : 2 * u64{rows} + 2;
    const Address runs = arena.take(entries * sizeof(Run));
    return {{direct ? 0 : arena.take(entries * 8), entries}, runs, low_of(keys)};
  }

  /// The number of the key's run. For one without rows, it may be past the last.
  __device__ u64 number_of(u64 key) const { return hashed.keys == 0 ? key - low : hashed.find(key); }
  __device__ u64 claim_number(u64 key) const { return hashed.keys == 0 ? key - low : hashed.insert(key).entry; }

  template <typename Key>
  __device__ __forceinline__ Run find(const KeyColumns& columns, const Key& key) const {
    const u64 hash = is_wide(key.count()) ? hash_of(key) : 0;
    const auto is_same = [&](u64 found) { return stands_for(found, hash, columns, key); };
    const u64 entry = is_wide(key.count()) ? hashed.find(hash, is_same) : number_of(key.first());
    return entry < hashed.entries ? at<Run>(runs)[entry] : Run{0, 0};
  }

  // Building takes these four steps, with a grid_sync() after each.

  __device__ void clear() const {
    grid_fill(runs, hashed.entries * sizeof(Run), 0);
    if (hashed.keys != 0) hashed.clear();
  }

  __device__ void count(const KeyColumns& columns, u32 rows) const {
    FOR_EACH_IN_GRID (row, rows) atomicAdd(&claim(columns, row).end, 1);
  }

  /// `cursor` starts at zero. The runs' order does not matter, which saves a scan.
  __device__ void reserve(u32& cursor) const {
#pragma unroll 1
    for (u64 base = grid_warp() * 32; base < hashed.entries; base += grid_threads()) {
      const u64 entry = base + lane();
      const u32 length = entry < hashed.entries ? at<Run>(runs)[entry].end : 0;
      const u32 through = warp_inclusive_sum(length);
      const u32 first = lane() == 31 && through > 0 ? atomicAdd(&cursor, through) : 0;
      const u32 begin = __shfl_sync(kAllLanes, first, 31) + through - length;
      if (length > 0) at<Run>(runs)[entry] = {begin, begin};
    }
  }

  /// Calls `put(row, position)` for each row.
  template <typename Put>
  __device__ void assign(const KeyColumns& columns, u32 rows, const Put& put) const {
    FOR_EACH_IN_GRID (row, rows) put(row, atomicAdd(&claim(columns, row).end, 1));
  }

 private:
  template <typename Key>
  __device__ __forceinline__ static bool stands_for(u64 entry, u64 hash, const KeyColumns& columns, const Key& key) {
    return entry >> 32 == hash >> 32 && columns.has(static_cast<u32>(entry), key);
  }

  __device__ __noinline__ static u64 claim_for_several(HashSet hashed, const KeyColumns& columns, u32 row) {
    const StoredKey key{columns, row};
    const u64 hash = hash_of(key);
    const auto is_same = [&](u64 found) { return stands_for(found, hash, columns, key); };
    return hashed.insert(hash, join_halves(row, hash >> 32), ~0U, is_same).entry;
  }

  __device__ Run& claim(const KeyColumns& columns, u32 row) const {
    return at<Run>(
        runs)[is_wide(columns.count) ? claim_for_several(hashed, columns, row) : claim_number(columns.cell(0, row))];
  }
};

}  // namespace ptxtune::resident
