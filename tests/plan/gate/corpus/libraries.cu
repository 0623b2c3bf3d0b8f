// The gate's corpus: kernels that use the toolkit's libraries. Model-labelled, in the form that plain.cu describes.
#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace cg = cooperative_groups;

#define KERNEL(name) extern "C" __global__ void name(int* out, const int* __restrict__ data, int n)

// label 32 grid=0 n=10: clean; 256 grid=132 n=10: clean; 16x16 grid=4x4 n=1: clean
KERNEL(grid_sync_loop) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < n; ++round) {
    for (auto i = grid.thread_rank(); i < 1000; i += grid.num_threads()) out[i] += round;
    grid.sync();
  }
}

// label 64 grid=0: caveat; 256 grid=132: caveat
KERNEL(grid_sync_until_done) {
  while (*static_cast<volatile int*>(out) != 0) cg::this_grid().sync();
}

// label 32: clean; 64: refused; 8x4: clean; 8x8: refused
KERNEL(group_sync_in_first_warp) {
  const cg::thread_block block = cg::this_thread_block();
  if (block.thread_rank() < 32) block.sync();
  out[block.thread_rank()] = 1;
}

// label 32: clean; 256: clean
KERNEL(tile_sync_in_first_warp) {
  const cg::thread_block block = cg::this_thread_block();
  if (block.thread_rank() < 32) cg::tiled_partition<32>(block).sync();
  block.sync();
}

// label 128 n=1000: clean; 128 grid=64 n=5: clean
KERNEL(block_reduce_and_scan) {
  using Reduce = cub::BlockReduce<int, 128>;
  using Scan = cub::BlockScan<int, 128>;
  __shared__ Reduce::TempStorage for_reduce;
  __shared__ Scan::TempStorage for_scan;
  for (int start = 0; start < n; start += 128) {
    int value = data[start + threadIdx.x];
    Scan(for_scan).ExclusiveSum(value, value);
    const int sum = Reduce(for_reduce).Sum(value, n - start);
    if (threadIdx.x == 0) out[start / 128] = sum;
    __syncthreads();
  }
}

// label 64 grid=100: clean; 96 grid=3: clean
KERNEL(rows_of_read_only_length) {
  for (int i = data[blockIdx.x]; i < data[blockIdx.x + 1]; ++i) {
    out[threadIdx.x] += i;
    __syncthreads();
  }
}

// label 32: clean; 64: clean
KERNEL(prints_and_asserts) {
  assert(data[threadIdx.x] >= 0);
  if (threadIdx.x == 0) printf("%d\n", n);
  __syncthreads();
}
