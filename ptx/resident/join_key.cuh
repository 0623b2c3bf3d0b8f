#pragma once

#include "rows.cuh"

// What rows are looked up by: one column or several.
//
// A key is a view of cells that lie elsewhere, because an array of them would be put in local memory. It has `count()`,
// `first()`, and `each(visit)`, which calls `visit(i, cell)` in their order.
namespace ptxtune::resident {

/// A specialised kernel whose keys all have one column is spared the code for others, and the time to compile that.
#ifdef LOOP_KEY_COLUMNS
__device__ constexpr bool is_wide(u32 key_columns) { return LOOP_KEY_COLUMNS > 1 && key_columns > 1; }
#else
__device__ constexpr bool is_wide(u32 key_columns) { return key_columns > 1; }
#endif

/// Its top bit is clear, so it never looks like an empty entry.
template <typename Key>
__device__ __forceinline__ u64 hash_of(const Key& key) {
  u64 hash = 0;
  key.each([&](u32, u64 cell) {
    hash = (hash ^ cell) * 0x9e3779b97f4a7c15ULL;
    hash ^= hash >> 32;
  });
  return hash >> 1;
}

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

  __device__ __forceinline__ u64 cell(u32 i, u64 row) const { return load_cell(*view, columns[i], row); }

  template <typename Key>
  __device__ __forceinline__ bool has(u64 row, const Key& key) const {
    bool all = true;
    key.each([&](u32 i, u64 wanted) { all &= cell(i, row) == wanted; });
    return all;
  }
};

/// The key of a relation's row.
struct StoredKey {
  const KeyColumns& columns;
  u64 row;

  __device__ __forceinline__ u32 count() const { return columns.count; }
  __device__ __forceinline__ u64 first() const { return columns.cell(0, row); }
  template <typename Visit>
  __device__ __forceinline__ void each(const Visit& visit) const {
#pragma unroll 1
    for (u32 i = 0; i < columns.count; ++i) visit(i, columns.cell(i, row));
  }
};

/// The key of a packed row.
struct PackedKey {
  const Packing& packing;
  u32 columns;  ///< A bit for each.
  u64 row;

  __device__ __forceinline__ u32 count() const { return __popc(columns); }
  __device__ __forceinline__ u64 first() const { return packing.cell(__ffs(columns) - 1, row); }
  template <typename Visit>
  __device__ __forceinline__ void each(const Visit& visit) const {
#pragma unroll 1
    for (u32 i = 0, left = columns; left != 0; ++i, left &= left - 1) visit(i, packing.cell(__ffs(left) - 1, row));
  }
};

}  // namespace ptxtune::resident
