#pragma once

#include "rows.cuh"

// What rows are looked up by: one column or several.
namespace ptxtune::resident {

/// Where `count` is a constant, the cells are registers.
struct Key {
  u64 cells[kMaxArity];
  u32 count;

  /// Its top bit is clear, so it never looks like an empty entry.
  __device__ __forceinline__ u64 hash() const {
    u64 hash = 0;
    for (u32 i = 0; i < count; ++i) {
      hash = (hash ^ cells[i]) * 0x9e3779b97f4a7c15ULL;
      hash ^= hash >> 32;
    }
    return hash >> 1;
  }
};

struct KeyColumns {
  const View* view;
  u32 count;
  unsigned char columns[kMaxArity];

  /// `mask` has a bit for each.
  __device__ void take(const View& of, u32 mask) {
    view = &of;
#pragma unroll 1
    for (count = 0; mask != 0; mask &= mask - 1) columns[count++] = __ffs(mask) - 1;
  }

  __device__ __forceinline__ Key of(u64 row) const {
    Key key;
    key.count = count;
#pragma unroll 1
    for (u32 i = 0; i < count; ++i) key.cells[i] = load_cell(*view, columns[i], row);
    return key;
  }

  __device__ __forceinline__ bool has(u64 row, const Key& key) const {
    bool all = true;
    for (u32 i = 0; i < key.count; ++i) all &= load_cell(*view, columns[i], row) == key.cells[i];
    return all;
  }
};

}  // namespace ptxtune::resident
