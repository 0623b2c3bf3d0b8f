// The gate's corpus: kernels that need no headers, model-labelled from what each does, for several launches.
// A label reads "BLOCK [grid=GRID] [n=N]: VERDICT"; the grid is 1 and n is 0 unless given, and a grid of 0 is open.
// `out` and `data` are two buffers, and each launch has 256 bytes of dynamic shared memory.
// "caveat" marks a launch where threads only return early, or whose safety depends on the data or on timing.
#ifdef __clang__
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __noinline__ __attribute__((noinline))
#define __syncthreads_or __nvvm_bar0_or
#define __syncthreads_and __nvvm_bar0_and
#define __syncthreads_count __nvvm_bar0_popc
#define __any_sync __nvvm_vote_any_sync
#define __ballot_sync __nvvm_vote_ballot_sync
#define __shfl_sync(members, value, lane) __nvvm_shfl_sync_idx_i32(members, value, lane, 31)
#define __umul24 __nvvm_mul24_ui
#define __ffs __builtin_ffs
#define __byte_perm __nvvm_prmt
#define __syncwarp() __nvvm_bar_warp_sync(~0U)
#endif

#define KERNEL(name) extern "C" __global__ void name(volatile int* out, volatile int* data, int n)
#define TID static_cast<int>(threadIdx.x)
#define GID static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)
#define SYNC_SOME(number, count) asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(count) : "memory")
#define ARRIVE(number, count) asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(count) : "memory")
#define SYNC_ANYWHERE() asm volatile("barrier.sync 0;" ::: "memory")
#define SYNC_IF(condition)        \
  if (condition) __syncthreads(); \
  out[TID] = 1

// label 32: clean; 48: clean; 1024: clean
KERNEL(warp_barrier_only) {
  if (TID < 7) __syncwarp();
  out[TID] = 1;
}

// label 1: clean; 33: clean; 32x32: clean
KERNEL(after_a_join) {
  if (data[TID] > 0) out[TID] = 2;
  SYNC_IF(true);
}

// label 16: clean; 32: clean; 33: refused; 64: refused; 32x8: clean; 1024: refused
KERNEL(first_warp) { SYNC_IF(TID < 32); }

// label 64: clean; 64x1x4: clean; 32x2: refused; 1x2: refused
KERNEL(first_row) { SYNC_IF(threadIdx.y == 0); }

// label 8x8x2: clean; 8x8x3: refused; 64: clean
KERNEL(two_layers) { SYNC_IF(threadIdx.z < 2); }

// label 8x8: clean; 16x4: clean; 16x8: refused; 65: refused
KERNEL(linear_index) { SYNC_IF(threadIdx.y * blockDim.x + threadIdx.x < 64); }

// label 64: clean; 96: clean; 128: refused
KERNEL(warp_index) { SYNC_IF(TID / 32 % 4 != 3); }

// label 1: clean; 1x64: clean; 2: refused; 256: refused
KERNEL(even_threads) { SYNC_IF(TID % 2 == 0); }

// label 16: clean; 32: refused; 4x8: refused; 4x4: clean
KERNEL(lane_index) {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  SYNC_IF(lane < 16);
}

// label 128: clean; 256: clean; 512: refused
KERNEL(nobody_in_small_blocks) { SYNC_IF(TID >= 256); }

// label 64 n=64: clean; 64 n=63: refused; 64 n=0: clean; 64 n=-5: clean; 128 n=64: refused
KERNEL(below_argument) { SYNC_IF(TID < n); }

// label 64 n=0: clean; 64 n=1: refused; 32 n=1: clean
KERNEL(switched_on_by_argument) {
  if (n != 0 && TID < 32) __syncthreads();
  out[TID] = 1;
}

// label 64 n=3: clean; 64 n=4: refused; 32 n=4: clean
KERNEL(float_condition) { SYNC_IF(static_cast<float>(n) < 3.5f || TID < 32); }

// label 64: clean; 128: clean; 256: refused
KERNEL(by_block_size) { SYNC_IF(blockDim.x <= 128 || TID < 128); }

// label 64 grid=1000: clean; 256 grid=7x9: clean; 64 grid=0: clean
KERNEL(odd_blocks) { SYNC_IF(blockIdx.x % 3 == 1); }

// label 64 grid=77777: clean; 64 grid=77778: refused; 32 grid=100000: clean; 64 grid=0: caveat
KERNEL(one_far_block) { SYNC_IF(blockIdx.x != 77777 || TID < 32); }

// label 64 grid=5: clean; 64 grid=6: refused; 32 grid=1000: clean
KERNEL(every_seventh_block) { SYNC_IF(blockIdx.x % 7 != 5 || TID < 32); }

// label 256 grid=4096 n=1048576: clean; 256 grid=4096 n=1048575: refused; 96 grid=50000 n=9600: clean
// label 96 grid=50000 n=9601: refused; 64 grid=0 n=10: refused
KERNEL(inside_the_problem) { SYNC_IF(GID < n); }

// label 16x16 grid=64x64 n=1024: clean; 16x16 grid=63x63 n=1000: refused; 8x20 grid=128x52 n=1000: clean
KERNEL(inside_the_square) {
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  SYNC_IF(GID < n && y < n);
}

// label 256 grid=1000 n=8000: clean; 256 grid=1000 n=7999: refused; 32 grid=1000 n=17: clean
KERNEL(a_row_for_each_warp) { SYNC_IF(GID / 32 < n); }

// label 256 grid=3000 n=768: clean; 256 grid=3907 n=1000: refused; 256 grid=4000000 n=1024: clean
KERNEL(row_of_a_flat_index) { SYNC_IF(GID / n < 1000); }

// label 256 grid=400000 n=1000: clean; 256 grid=400000 n=1001: refused
KERNEL(row_and_column) { SYNC_IF(GID / n < 64032 && GID % n < n); }

// label 256 grid=400000 n=64000: clean; 256 grid=400000 n=64001: refused
KERNEL(row_of_a_fixed_width) { SYNC_IF(GID / 1000 < n); }

// label 16x16 grid=4096 n=64: clean; 16x16 grid=1000000 n=1000: clean; 16x17 grid=1000000 n=1000: refused
// label 17x16 grid=4096 n=64: refused
KERNEL(tiles_of_a_flat_grid) {
  const int block = blockIdx.x;
  SYNC_IF(block / n * 16 + static_cast<int>(threadIdx.y) < n * 16 && block % n * 16 + TID < n * 16);
}

// label 16x16 grid=640000 n=160000: clean; 16x16 grid=640000 n=159999: refused
KERNEL(tiles_by_shift_and_mask) { SYNC_IF(blockIdx.x / 64 * 16 + threadIdx.y < n && blockIdx.x % 64 * 16 + TID < n); }

// label 64 n=128: clean; 64 n=100: refused; 100 n=100000: clean
KERNEL(strided_pointer) {
  for (volatile int* p = data + TID; p < data + n; p += blockDim.x) {
    *p = 2;
    __syncthreads();
  }
  out[TID] = 1;
}

// label 64 n=128: clean; 64 n=100: refused
KERNEL(falling_pointer) {
  for (volatile int* p = data + n - 1 - TID; p >= data; p -= blockDim.x) {
    *p = 2;
    __syncthreads();
  }
  out[TID] = 1;
}

// label 1: clean; 64: caveat
KERNEL(between_two_buffers) { SYNC_IF(data + TID < out); }

// label 64 n=64: clean; 64 n=32: refused
KERNEL(optional_buffer) { SYNC_IF(data != nullptr && TID < n); }

// label 64 n=192: clean; 64 n=96: refused
KERNEL(lowest_bit) { SYNC_IF(TID < 1 << (__ffs(n) - 1)); }

// label 64 grid=40000 n=256000: clean; 64 grid=40000 n=255999: refused
KERNEL(narrow_product) { SYNC_IF(__umul24(blockIdx.x, blockDim.x) + TID < n); }

// label 256: clean; 257: refused
KERNEL(second_byte) { SYNC_IF(__byte_perm(TID, 0, 0x4441) == 0); }

// label 32: clean; 64: refused
KERNEL(rotated_index) { SYNC_IF((threadIdx.x << 27 | threadIdx.x >> 5) % 128 == 0); }

// label 64: clean; 65: refused
KERNEL(fits_in_shared_memory) {
  unsigned bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  SYNC_IF(threadIdx.x * 4 < bytes);
}

// label 64 grid=2 n=128: clean; 64 grid=2 n=100: refused; 64 grid=4 n=200: refused
KERNEL(one_thread_stores_last) {
  if (GID < n) {
    __syncthreads();
    out[GID] = 2;
  }
  if (GID == 210) out[0] = 1;
}

// label 32: clean; 64: refused
KERNEL(data_decides_who_works) {
  if (TID < 32) __syncthreads();
  if (data[TID] > 0) out[TID] = 1;
}

// label 128 grid=8 n=1024: clean; 128 grid=8 n=1000: caveat; 100 grid=11 n=1000: clean
KERNEL(returns_early) {
  if (GID >= n) return;
  out[GID] = 2;
  SYNC_IF(true);
}

// label 32: clean; 64: refused
KERNEL(one_in_each_arm) {
  if (TID < 32) {
    out[0] = 1;
    __syncthreads();
    out[1] = data[0];
  } else {
    out[2] = data[1];
    __syncthreads();
    out[3] = data[2] + data[3];
  }
}

// label 64 n=32: clean; 64 n=33: refused; 32 n=99: clean
KERNEL(short_circuit) {
  if (TID < 32 || (out[TID] = 3, TID >= n)) __syncthreads();
  out[TID] = 1;
}

// label 32: clean; 96: clean; 1024: clean
KERNEL(tree_sum) {
  __shared__ int sums[1024];
  sums[TID] = data[TID];
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (TID < step) sums[TID] += sums[TID + step];
  }
  if (TID == 0) out[0] = sums[0];
}

// label 1: clean; 32: refused; 256: refused
KERNEL(tree_sum_with_barrier_inside) {
  __shared__ int sums[1024];
  sums[TID] = data[TID];
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (TID < step) {
      sums[TID] += sums[TID + step];
      __syncthreads();
    }
  }
  out[TID] = sums[0];
}

// label 1: clean; 32: refused; 256: refused
KERNEL(tree_sum_whose_spare_threads_idle) {
  __shared__ int sums[1024];
  sums[TID] = data[TID];
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    if (TID < step) {
      sums[TID] += sums[TID + step];
      __syncthreads();
    }
  }
  if (TID == 0) out[0] = sums[0];
}

// label 64 n=100: clean; 48 n=100000000: clean; 1024 n=7: clean
KERNEL(strided_copy_in_a_loop) {
  for (int round = 0; round < n; ++round) {
    for (int i = TID; i < 1000; i += blockDim.x) out[i] = data[i];
    __syncthreads();
  }
}

// label 64 n=4096: clean; 96 n=4096: refused; 128 n=4000: refused; 1000 n=4000: clean
KERNEL(barrier_in_a_strided_loop) {
  for (int i = TID; i < n; i += blockDim.x) {
    out[i] = 2;
    __syncthreads();
  }
  out[TID] = 1;
}

// label 256 grid=132 n=16777216: clean; 256 grid=132 n=16777000: caveat; 96 grid=10 n=96000: clean
KERNEL(grid_stride_loop) {
  for (unsigned long i = GID; i < static_cast<unsigned long>(n); i += gridDim.x * blockDim.x) {
    __syncthreads();
    out[i] = 2;
  }
}

// label 1: clean; 2: refused; 1x8: clean
KERNEL(in_different_iterations) {
#pragma unroll 1
  for (int i = 0; i < 2; ++i) {
    SYNC_IF(i == TID % 2);
  }
}

// label 32 n=100: clean; 64 n=68: clean; 64 n=69: refused; 64 n=100: refused
KERNEL(late_iteration) {
  for (int i = 0; i < n; ++i) {
    SYNC_IF(TID + 32 < 163 - i || TID < 32);
  }
}

// label 32 n=9: clean; 64 n=1: clean; 64 n=9: refused
KERNEL(some_break_out) {
  for (int i = 0; i < n; ++i) {
    if (TID >= 32 && i == 3) break;
    SYNC_IF(true);
  }
  out[TID] = 5;
}

// label 32 n=2: clean; 64 n=2: refused; 64 n=1: clean; 64 n=7: clean
KERNEL(switch_on_argument) {
  switch (n) {
    case 0:
      out[0] = data[4];
      break;
    case 1:
      SYNC_IF(true);
      break;
    case 2:
      SYNC_IF(TID < 32);
      break;
    case 3:
      out[3] = data[1];
      break;
    case 4:
      out[9] = data[2] * 3;
      break;
    default:
      out[4] = 8;
  }
  out[TID] = 2;
}

// label 32: caveat; 64: caveat
KERNEL(by_each_threads_data) { SYNC_IF(data[TID] > 0); }

// label 32: caveat; 64: caveat
KERNEL(by_data_that_may_change) { SYNC_IF(data[0] > 0); }

// label 32: clean; 64: caveat
KERNEL(index_or_data) { SYNC_IF(TID < 32 || data[TID] > 0); }

// label 32: clean; 64: refused
KERNEL(after_a_loop_on_data) {
  for (int i = TID; data[i] != 0; ++i) out[i] = 0;
  SYNC_IF(TID < 32);
}

// label 32: clean; 100: clean; 1024: clean
KERNEL(until_nobody_changes) {
  while (__syncthreads_or(data[TID])) {
    SYNC_IF(true);
  }
}

// label 64: clean; 128: caveat
KERNEL(narrow_barrier_if_data_says) {
  while (__syncthreads_and(data[TID])) {
    SYNC_IF(TID < 64);
  }
}

// label 32 n=32: clean; 64 n=32: refused; 64 n=64: clean
KERNEL(below_a_block_count) {
  const int count = __syncthreads_count(TID < n);
  SYNC_IF(TID < count);
}

// label 32: clean; 64: caveat
KERNEL(warp_vote_on_data) { SYNC_IF(__any_sync(~0U, data[TID])); }

// label 32: clean; 64: clean; 96: refused
KERNEL(warp_vote_on_index) { SYNC_IF(__ballot_sync(~0U, TID < 40) != 0); }

// label 32: clean; 128: clean; 160: refused
KERNEL(broadcast_warp_index) { SYNC_IF(__shfl_sync(~0U, TID / 32, 0) < 4); }

// label 32: clean; 64: caveat
KERNEL(broadcast_data) { SYNC_IF(__shfl_sync(~0U, data[TID], 0) > 0); }

// label 32: caveat; 64: caveat
KERNEL(by_the_clock) {
  unsigned now = 0;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
  SYNC_IF(now % 2 == 0);
}

// label 64: clean; 256: clean
KERNEL(assertion_first) {
  if (data[TID] < 0) asm volatile("trap;");
  SYNC_IF(true);
}

__device__ __noinline__ void meet_below(volatile int* out, int limit) { SYNC_IF(TID < limit); }
__device__ __noinline__ int half_index() { return TID / 2; }
__device__ __noinline__ void meet_times(volatile int* out, int times) {
  if (times > 0) meet_times(out, times - 1);
  SYNC_IF(true);
}

// label 64 n=64: clean; 64 n=10: refused; 128 n=128: refused
KERNEL(condition_in_callee) {
  meet_below(out, n);
  meet_below(out, 100);
}

// label 32: clean; 64: refused
KERNEL(condition_in_caller) {
  if (TID < 32) meet_below(out, 1024);
  out[TID] = 2;
}

// label 64: clean; 65: refused
KERNEL(condition_from_callee) { SYNC_IF(half_index() < 32); }

// label 32 n=3: caveat; 64 n=3: caveat; 64 n=0: clean
KERNEL(recursion) { meet_times(out, n); }

// label 32: refused; 64: clean; 128: clean
KERNEL(two_warps_meet) {
  if (TID < 64) SYNC_SOME(1, 64);
  out[TID] = 1;
}

// label 64: refused; 128: clean; 256: caveat
KERNEL(fixed_count) {
  SYNC_SOME(1, 128);
  out[TID] = 1;
}

// label 64: clean; 256: clean; 96: refused
KERNEL(a_barrier_for_each_pair) {
  SYNC_SOME(1 + TID / 64, 64);
  out[TID] = 1;
}

// label 64 n=20: clean; 96 n=20: caveat; 32 n=20: refused; 96 n=0: clean
KERNEL(producer_and_consumer) {
  for (int i = 0; i < n; ++i) {
    if (TID < 32) {
      out[TID] = i;
      ARRIVE(1, 64);
      SYNC_SOME(2, 64);
    } else {
      SYNC_SOME(1, 64);
      data[TID] = out[TID % 32];
      ARRIVE(2, 64);
    }
  }
}

// label 32: clean; 48: clean; 128: clean
KERNEL(unaligned_in_each_arm) {
  if (TID % 3 == 0) {
    out[0] = 1;
    SYNC_ANYWHERE();
    out[1] = data[0];
  } else {
    out[2] = data[1];
    SYNC_ANYWHERE();
    out[3] = data[2] + data[3];
  }
}

// label 16 n=4: clean; 32 n=4: refused; 64 n=4: refused
KERNEL(unaligned_for_some) {
  for (int i = 0; i < n; ++i) {
    if (TID < 16) SYNC_ANYWHERE();
    out[TID] = i;
  }
}
