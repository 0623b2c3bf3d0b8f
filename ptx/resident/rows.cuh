#pragma once

#include "grid.cuh"

// Cells, and rows packed into 64-bit keys that sort as the rows do.
namespace ptxtune::resident {

#ifdef RENUMBER
/// The user's values in ascending order; see renumber.cuh.
__shared__ Address user_values;
__device__ inline u64 user_value(u64 rank) { return at<u64>(user_values)[rank]; }
#else
__device__ inline u64 user_value(u64 value) { return value; }
#endif

__device__ inline u32& rows_of(const Slot& slot) { return *at<u32>(slot.relation.num_rows); }

__device__ inline u64 load_cell(const View& view, u32 column, u64 row) {
  return view.widths[column] == 4 ? at<u32>(view.columns[column])[row] : at<u64>(view.columns[column])[row];
}

__device__ inline void store_cell(const View& view, u32 column, u64 row, u64 value) {
  if (view.widths[column] == 4) {
    at<u32>(view.columns[column])[row] = static_cast<u32>(value);
  } else {
    at<u64>(view.columns[column])[row] = value;
  }
}

/// Copies a view into shared memory. The caller synchronises the block.
__device__ inline void copy_view(View& to, const View& from) {
  if (threadIdx.x < sizeof(View) / 8) {
    reinterpret_cast<u64*>(&to)[threadIdx.x] = reinterpret_cast<const u64*>(&from)[threadIdx.x];
  }
}

__device__ inline bool compare(Relop op, u64 left, u64 right) {
  // A bit for each operator that holds: bits 0 to 5 are = != < <= > >=.
  const u32 holding = left < right ? 0b001110 : left == right ? 0b101001 : 0b110010;
  return (holding >> static_cast<u32>(op) & 1) != 0;
}

__device__ inline bool is_empty(const Bounds& bounds) { return ~bounds.inverted_low > bounds.high; }
__device__ inline u64 low_of(const Bounds& bounds) { return is_empty(bounds) ? 0 : ~bounds.inverted_low; }
__device__ inline u64 span_of(const Bounds& bounds) { return bounds.high - low_of(bounds); }
__device__ inline Bounds hull(const Bounds& a, const Bounds& b) {
  return {max(a.inverted_low, b.inverted_low), max(a.high, b.high)};
}

/// Widens `bounds`, in global memory, to hold a column. It is complete after the next grid_sync().
__device__ __noinline__ void widen_bounds(Bounds& bounds, const View& view, u32 column, u32 rows) {
  // Each thread takes several rows, which keeps down the atomics on one address.
  const u32 threads = min(grid_threads(), (rows / 256 + 1) * 32);
  const u32 first = grid_warp() * 32;
  if (first >= threads) return;
  Bounds own{0, 0};
#pragma unroll 4
  for (u64 row = first + lane(); row < rows; row += threads) {
    const u64 value = load_cell(view, column, row);
    own = hull(own, {~value, value});
  }
  for (u32 distance = 16; distance > 0; distance /= 2) {
    own = hull(
        own, {__shfl_xor_sync(kAllLanes, own.inverted_low, distance), __shfl_xor_sync(kAllLanes, own.high, distance)});
  }
  if (lane() == 0) {
    atomicMax(&bounds.inverted_low, own.inverted_low);
    atomicMax(&bounds.high, own.high);
  }
}

/// Each column, less its least value, takes the bits that its span needs; the last column takes the lowest.
struct Packing {
  u64 low[kMaxArity];
  u64 mask[kMaxArity];
  u32 shift[kMaxArity];
  u32 begin, end;  ///< The columns in the key.
  u32 bits;
  u64 last_key;

  /// Takes as many of the columns before `column_end` as fit.
  __device__ void fit(const Bounds* bounds, u32 column_end) {
    begin = end = column_end;
    bits = 0;
    last_key = 0;
#pragma unroll 1
    for (; begin > 0; --begin) {
      const u32 column = begin - 1;
      const u64 span = span_of(bounds[column]);
      const u32 width = 64 - __clzll(span);
      if (bits + width > 64) break;
      low[column] = low_of(bounds[column]);
      mask[column] = width == 0 ? 0 : ~0ULL >> (64 - width);
      shift[column] = width == 0 ? 0 : bits;
      last_key |= span << shift[column];
      bits += width;
    }
  }

  __device__ u64 field(u32 column, u64 value) const { return (value - low[column]) << shift[column]; }
  __device__ u64 cell(u32 column, u64 key) const { return (key >> shift[column] & mask[column]) + low[column]; }

  __device__ u64 load(const View& view, u64 row) const {
    u64 key = 0;
#pragma unroll 1
    for (u32 column = begin; column < end; ++column) key |= field(column, load_cell(view, column, row));
    return key;
  }

  __device__ void store(const View& view, u64 row, u64 key) const {
#pragma unroll 1
    for (u32 column = begin; column < end; ++column) store_cell(view, column, row, user_value(cell(column, key)));
  }
};

}  // namespace ptxtune::resident
