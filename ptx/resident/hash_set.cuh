#pragma once

#include "grid.cuh"

namespace ptxtune::resident {

/// 64-bit keys under linear probing. Entry 0 stands for the one key that looks like an empty entry.
struct HashSet {
  static constexpr u64 kEmpty = ~0ULL;
  static constexpr u64 kMissing = ~0ULL;
  enum class Outcome { kAdded, kPresent, kFull };
  struct Insertion {
    Outcome outcome;
    u64 entry;
  };

  Address keys;
  u64 entries;

  __device__ void clear() const { grid_fill(keys, entries * 8, ~0U); }

  __device__ u64 home(u64 key) const {
    const u64 mixed = (key ^ key >> 29) * 0xbf58476d1ce4e5b9ULL;
    return key == kEmpty ? 0 : 1 + __umul64hi((mixed ^ mixed >> 32) * 0x94d049bb133111ebULL, entries - 1);
  }
  __device__ u64 after(u64 entry) const { return entry + 1 == entries ? 1 : entry + 1; }
  __device__ static u64 stored(u64 key) { return key == kEmpty ? 0 : key; }

  __device__ Insertion insert(u64 key, u32 probe_limit = ~0U) const {
    return insert(key, stored(key), probe_limit, [=](u64 found) { return found == stored(key); });
  }
  /// The set must have an empty entry.
  __device__ u64 find(u64 key) const {
    return find(key, [=](u64 found) { return found == stored(key); });
  }

  // These two are for an entry that only stands for its key, so that `is_same(entry)` must tell.

  template <typename IsSame>
  __device__ Insertion insert(u64 hash, u64 token, u32 probe_limit, const IsSame& is_same) const {
    u64 entry = home(hash);
#pragma unroll 1
    for (u32 probe = 0; probe < probe_limit; ++probe, entry = after(entry)) {
      // An entry never changes once it holds a key, so a stale load can only send us to the atomic.
      u64 found = at<u64>(keys)[entry];
      if (found == kEmpty) found = atomicCAS(at<u64>(keys) + entry, kEmpty, token);
      if (found == kEmpty) return {Outcome::kAdded, entry};
      if (is_same(found)) return {Outcome::kPresent, entry};
    }
    return {Outcome::kFull, 0};
  }

  template <typename IsSame>
  __device__ u64 find(u64 hash, const IsSame& is_same) const {
#pragma unroll 1
    for (u64 entry = home(hash);; entry = after(entry)) {
      const u64 found = at<u64>(keys)[entry];
      if (found == kEmpty) return kMissing;
      if (is_same(found)) return entry;
    }
  }
};

}  // namespace ptxtune::resident
