#pragma once

#include "rows.cuh"

// A set with one bit for each possible key. Reading the bits in order gives the rows sorted.
namespace ptxtune::resident {

/// How many warps share out tiles. An even number would give some warps the same, busier, part of every row.
__device__ inline u32 odd_stride() { return grid_warps() - 1; }

struct BitSet {
  static constexpr u32 kTileBytes = 32 * sizeof(uint4);
  static constexpr u32 kTileBits = 8 * kTileBytes;
  static constexpr u32 kMaxKeyBits = 42;

  Address words;
  u64 tiles;
  /// The last column's field holds a power of two of values. Tiles that lie beyond its span are never touched.
  u32 tile_mask, last_used_tile;

  __device__ static u64 tiles_for(const Packing& packing) { return packing.last_key / kTileBits + 1; }
  __device__ static BitSet over(Address words, const Packing& packing) {
    const u64 mask = packing.end == 0 ? 0 : packing.mask[packing.end - 1];
    return {words, tiles_for(packing), static_cast<u32>(mask / kTileBits),
            static_cast<u32>((packing.last_key & mask) / kTileBits)};
  }
  /// The bits, then each tile's first output row. More than any arena when the keys are too long.
  __device__ static u64 bytes_for(const Packing& packing) {
    return packing.begin > 0 || packing.bits > kMaxKeyBits ? 1ULL << 60 : tiles_for(packing) * (kTileBytes + 4) + 4;
  }

  __device__ u32* word(u64 key) const { return at<u32>(words) + key / 32; }
  __device__ static u32 bit(u64 key) { return 1U << key % 32; }
  __device__ u32* offsets() const { return at<u32>(words + tiles * kTileBytes); }
  __device__ bool is_used(u64 tile) const { return (tile & tile_mask) <= last_used_tile; }
  __device__ ulonglong2& lane_bits(u64 tile) const { return at<ulonglong2>(words)[tile * 32 + lane()]; }
  __device__ void clear() const {
    if (grid_thread() / 32 == odd_stride()) return;
#pragma unroll 1
    for (u64 tile = grid_thread() / 32; tile < tiles; tile += odd_stride()) {
      if (is_used(tile)) lane_bits(tile) = {0, 0};
    }
  }
  __device__ void add(u64 key) const { atomicOr(word(key), bit(key)); }
};

__device__ inline u32 warp_sum(u32 value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  return __shfl_sync(kAllLanes, warp_inclusive_sum(value), 31);
#endif
}

/// Fills in the tiles' offsets and returns the number of keys.
__device__ inline u64 count_keys(const BitSet& set) {
  constexpr u32 kTilesInFlight = 4;
  const Share share(set.tiles, 1);
  u32* offsets = set.offsets();
  u64 own = 0;
#pragma unroll 1
  for (u64 first = share.begin + warp() * kTilesInFlight; first < share.end; first += kWarps * kTilesInFlight) {
    ulonglong2 bits[kTilesInFlight];
#pragma unroll
    for (u32 i = 0; i < kTilesInFlight; ++i) {
      const u64 tile = first + i;
      bits[i] = tile < share.end && set.is_used(tile) ? set.lane_bits(tile) : ulonglong2{0, 0};
    }
    u32 count = 0;
#pragma unroll
    for (u32 i = 0; i < kTilesInFlight; ++i) {
      const u32 sum = warp_sum(__popcll(bits[i].x) + __popcll(bits[i].y));
      if (lane() == i) count = sum;
    }
    if (lane() < kTilesInFlight && first + lane() < share.end) {
      offsets[first + lane()] = count;
      own += count;
    }
  }
  const Scan blocks = scan_blocks(own);
  u64 position = blocks.before;
#pragma unroll 1
  for (u64 base = share.begin; base < share.end; base += kBlock) {
    const u64 tile = base + threadIdx.x;
    const Scan scan = block_scan(tile < share.end ? offsets[tile] : 0);
    if (tile < share.end) offsets[tile] = position + scan.before;
    position += scan.total;
  }
  if (is_leader()) offsets[set.tiles] = blocks.total;
  grid_sync();
  return blocks.total;
}

/// The position of set bit number `rank` among 128.
__device__ inline u32 select_bit(u64 low, u64 high, u32 rank) {
  u32 position = 0;
  if (const u32 below = __popcll(low); rank >= below) {
    rank -= below;
    low = high;
    position = 64;
  }
#pragma unroll
  for (u32 width = 32; width > 0; width /= 2) {
    if (const u32 below = __popc(static_cast<u32>(low) << (32 - width)); rank >= below) {
      rank -= below;
      low >>= width;
      position += width;
    }
  }
  return position;
}

constexpr u32 kBatchKeys = sizeof(warp_scratch[0]) / sizeof(u32);

template <typename Cell>
__device__ inline void write_column(Cell* cells, u32 count, u64 first_key, const Packing& packing, u32 column) {
  const u32* bits = reinterpret_cast<u32*>(warp_scratch[warp()]);
  const u32 shift = packing.shift[column];
  const Cell mask = packing.mask[column];
  const Cell low = packing.low[column];
#pragma unroll 2
  for (u32 i = lane(); i < count; i += 32)
    cells[i] = user_value((static_cast<Cell>((first_key + bits[i]) >> shift) & mask) + low);
}

/// Writes batches `part`, `part + parts` and so on of the tile's keys: their bits' positions go to shared memory, and
/// from there to one column after another.
__device__ inline void write_tile(const BitSet& set, u64 tile, u32 first_row, u32 part, u32 parts,
                                  const Packing& packing, const View& out) {
  const ulonglong2 bits = set.lane_bits(tile);
  const Spread keys(__popcll(bits.x) + __popcll(bits.y));
#pragma unroll 1
  for (u32 batch = part * kBatchKeys; batch < keys.total(); batch += parts * kBatchKeys) {
    const u32 count = min(kBatchKeys, keys.total() - batch);
#pragma unroll 2
    for (u32 base = 0; base < count; base += 32) {
      const Spread::Item key = keys.item(batch + base);
      const u32 bit =
          select_bit(__shfl_sync(kAllLanes, bits.x, key.owner), __shfl_sync(kAllLanes, bits.y, key.owner), key.rank);
      reinterpret_cast<u32*>(warp_scratch[warp()])[base + lane()] = key.owner * 128 + bit;
    }
#pragma unroll 1
    for (u32 column = 0; column < out.arity; ++column) {
      const u64 first_key = tile * BitSet::kTileBits;
      if (out.widths[column] == 4) {
        write_column(at<u32>(out.columns[column]) + first_row + batch, count, first_key, packing, column);
      } else {
        write_column(at<u64>(out.columns[column]) + first_row + batch, count, first_key, packing, column);
      }
    }
  }
}

/// Writes the set's rows in order if they fit, and returns their number. Empty tiles are read only once.
__device__ inline u64 write_bit_set(const BitSet& set, const Packing& packing, const View& out) {
  const u64 total = count_keys(set);
  if (total > out.capacity || grid_warp() == odd_stride()) return total;
  // When there are warps to spare, several share a tile.
  u32 parts_log2 = 0;
  while (kBatchKeys << parts_log2 < BitSet::kTileBits && set.tiles << (parts_log2 + 1) <= odd_stride()) ++parts_log2;
  const u32* offsets = set.offsets();
#pragma unroll 1
  for (u64 base = grid_warp(); base >> parts_log2 < set.tiles; base += 32 * odd_stride()) {
    const u64 tile = (base + lane() * odd_stride()) >> parts_log2;
    const u32 first_row = tile < set.tiles ? offsets[tile] : 0;
    u32 occupied = __ballot_sync(kAllLanes, tile < set.tiles && offsets[tile + 1] != first_row);
#pragma unroll 1
    for (; occupied != 0; occupied &= occupied - 1) {
      const u32 owner = __ffs(occupied) - 1;
      const u64 piece = base + owner * odd_stride();
      write_tile(set, piece >> parts_log2, __shfl_sync(kAllLanes, first_row, owner), piece % (1U << parts_log2),
                 1U << parts_log2, packing, out);
    }
  }
  return total;
}

}  // namespace ptxtune::resident
