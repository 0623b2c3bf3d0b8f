#pragma once

#include "engine.hpp"

// What warps, blocks and the cooperative grid do together. Every thread of the group must make each call.
namespace ptxtune::resident {

constexpr u32 kBlock = BLOCK;
constexpr u32 kWarps = kBlock / 32;
constexpr u32 kAllLanes = ~0U;
static_assert(kBlock % 32 == 0 && kBlock >= kMaxOrigins);

/// 1 KiB for each warp, used by one routine at a time.
__shared__ u64 warp_scratch[kWarps][128];
__shared__ Engine engine;

__device__ inline Control& control() { return *at<Control>(engine.control); }
__device__ inline u32 lane() { return threadIdx.x % 32; }
__device__ inline u32 warp() { return threadIdx.x / 32; }
__device__ inline u32 lanes_below() { return (1U << lane()) - 1; }
__device__ inline bool is_leader() { return blockIdx.x == 0 && threadIdx.x == 0; }
__device__ inline u32 grid_thread() { return blockIdx.x * kBlock + threadIdx.x; }
__device__ inline u32 grid_threads() { return gridDim.x * kBlock; }
/// Neighbours are in different blocks, so that a little work spreads over many SMs.
__device__ inline u32 grid_warp() { return warp() * gridDim.x + blockIdx.x; }
__device__ inline u32 grid_warps() { return gridDim.x * kWarps; }
__device__ inline u64 ceil_div(u64 a, u64 b) { return (a + b - 1) / b; }

#define FOR_EACH_IN_GRID(i, count) _Pragma("unroll 1") for (u64 i = grid_thread(); i < (count); i += grid_threads())
#define FOR_EACH_IN_BLOCK(i, count) _Pragma("unroll 1") for (u32 i = threadIdx.x; i < (count); i += kBlock)

__device__ inline void start_engine(const Engine& given) {
  if (threadIdx.x == 0) engine = given;
  __syncthreads();
}

/// The blocks' arrivals add up to 2^31, so the top bit flips and the word is ready for a grid of any size.
__device__ inline void grid_sync() {
  __syncthreads();
  if (threadIdx.x == 0) {
    const Address word = engine.control;
    const u32 arrival = blockIdx.x == 0 ? 0x80000000U - (gridDim.x - 1) : 1;
    u32 before;
    u32 now;
    asm volatile("atom.add.release.gpu.global.u32 %0, [%1], %2;" : "=r"(before) : "l"(word), "r"(arrival) : "memory");
    do {
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(now) : "l"(word) : "memory");
    } while (((before ^ now) & 0x80000000U) == 0);
  }
  __syncthreads();
}

template <typename T>
__device__ inline T warp_inclusive_sum(T value) {
#pragma unroll
  for (u32 distance = 1; distance < 32; distance *= 2) {
    const T below = __shfl_up_sync(kAllLanes, value, distance);
    if (lane() >= distance) value += below;
  }
  return value;
}

struct Scan {
  u64 before, total;
};

__device__ __noinline__ Scan block_scan(u64 value) {
  __shared__ u64 sums[kWarps];
  __shared__ u64 total;
  const u64 inclusive = warp_inclusive_sum(value);
  if (lane() == 31) sums[warp()] = inclusive;
  __syncthreads();
  const u64 through = warp_inclusive_sum(lane() < kWarps ? sums[lane()] : 0);
  const u64 earlier = __shfl_sync(kAllLanes, through, warp()) - sums[warp()];
  if (threadIdx.x == 31) total = through;
  __syncthreads();
  return {earlier + inclusive - value, total};
}

/// The sum over the threads of earlier blocks, and over all. Two calls need a grid_sync() between them.
__device__ __noinline__ Scan scan_blocks(u64 value) {
  u64* partials = at<u64>(engine.exchange);
  const u64 own = block_scan(value).total;
  if (threadIdx.x == 0) partials[blockIdx.x] = own;
  grid_sync();
  u64 before = 0;
  u64 total = 0;
#pragma unroll 1
  for (u32 block = threadIdx.x; block < gridDim.x; block += kBlock) {
    const u64 partial = partials[block];
    total += partial;
    if (block < blockIdx.x) before += partial;
  }
  return {block_scan(before).total, block_scan(total).total};
}

/// This block's part of `count` items that are dealt out in order, in multiples of `unit`.
struct Share {
  u64 size, begin, end;
  __device__ Share(u64 count, u32 unit)
      : size((count / unit / gridDim.x + 1) * unit),
        begin(min(count, size * blockIdx.x)),
        end(min(count, begin + size)) {}
};

/// Gives item i `count(i)` consecutive positions, in the items' order, and returns how many there are in all. If they
/// fit `capacity`, it calls `write(i, count, first position)` for each item.
template <typename Count, typename Write>
__device__ inline u64 place(u64 items, u64 capacity, const Count& count, const Write& write) {
  const Share share(items, 32);
  u64 own = 0;
#pragma unroll 1
  for (u64 i = share.begin + threadIdx.x; i < share.end; i += kBlock) own += count(i);
  const Scan blocks = scan_blocks(own);
  if (blocks.total > capacity) return blocks.total;
  u64 position = blocks.before;
#pragma unroll 1
  for (u64 base = share.begin; base < share.end; base += kBlock) {
    const u64 i = base + threadIdx.x;
    const u32 rows = i < share.end ? count(i) : 0;
    const Scan tile = block_scan(rows);
    if (i < share.end) write(i, rows, position + tile.before);
    position += tile.total;
  }
  return blocks.total;
}

/// Shares out the items of a warp's lanes evenly, 32 at a time, however unevenly the lanes hold them.
class Spread {
 public:
  struct Item {
    bool exists;
    u32 owner, rank;  ///< The lane that holds it, and its place among that lane's.
  };

  Spread() = default;
  __device__ explicit Spread(u32 count) : end_(warp_inclusive_sum(count)), begin_(end_ - count) {
    total_ = __shfl_sync(kAllLanes, end_, 31);
  }
  __device__ u32 total() const { return total_; }

  /// Item number `base + lane()`.
  __device__ Item item(u32 base) const {
    const u32 number = base + lane();
    u32 owner = 0;
#pragma unroll
    for (u32 step = 16; step > 0; step /= 2) {
      if (__shfl_sync(kAllLanes, end_, owner + step - 1) <= number) owner += step;
    }
    return {number < total_, owner, number - __shfl_sync(kAllLanes, begin_, owner)};
  }

 private:
  u32 end_ = 0, begin_ = 0, total_ = 0;
};

/// `address` is aligned to 16, and `bytes` is rounded up to that.
__device__ __noinline__ void grid_fill(Address address, u64 bytes, u32 word) {
  FOR_EACH_IN_GRID (i, ceil_div(bytes, 16)) at<uint4>(address)[i] = make_uint4(word, word, word, word);
}

/// Hands out pieces of the arena. Every thread that asks for the same sizes gets the same addresses.
class Arena {
 public:
  __device__ explicit Arena(u64 used = 0) : used_(used) {}
  __device__ u64 used() const { return used_; }
  __device__ Address take(u64 bytes) {
    const Address piece = engine.arena + used_;
    used_ += rounded(bytes);
    return piece;
  }
  /// Shortens the arena, for this block and the rest of this launch, and returns the piece beyond its new end.
  __device__ static Address cut_off(u64 bytes) {
    engine.arena_bytes = (engine.arena_bytes - bytes) / 256 * 256;
    return engine.arena + engine.arena_bytes;
  }
  __device__ static u64 rounded(u64 bytes) { return ceil_div(bytes, 256) * 256; }
  __device__ bool overdrawn() const { return used_ > engine.arena_bytes; }
  __device__ u64 left() const { return overdrawn() ? 0 : engine.arena_bytes - used_; }

 private:
  u64 used_;
};

}  // namespace ptxtune::resident
