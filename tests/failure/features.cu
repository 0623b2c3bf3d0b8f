// Kernels that need each kind of argument and launch that a plan can describe.
#include <cooperative_groups.h>

#include <cstdint>

namespace cg = cooperative_groups;

extern "C" __global__ void widens_scalars(double* out, std::uint8_t a, std::int8_t b, std::uint16_t c, std::int16_t d,
                                          std::uint32_t e, std::int32_t f, std::uint64_t g, std::int64_t h, float i,
                                          double j, std::uint16_t f16, std::uint16_t bf16) {
  float half;
  asm("cvt.f32.f16 %0, %1;" : "=f"(half) : "h"(f16));
  const double values[] = {1.0 * a, 1.0 * b, 1.0 * c, 1.0 * d, 1.0 * e, 1.0 * f,
                           1.0 * g, 1.0 * h, i,       j,       half,    __uint_as_float(bf16 << 16)};
  for (const double value : values) *out++ = value;
}

extern "C" __global__ void needs_a_deep_stack(float* out, const float* in) {
  constexpr int kDepth = 400;
  volatile float kept[kDepth];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  kept[i % kDepth] = in[i];
  out[i] = 2 * kept[i % kDepth];
}

struct Scaling {
  const float* in;
  float* out;
  std::int32_t n;
  float factor;
};

extern "C" __global__ void takes_struct(Scaling scaling) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < scaling.n) scaling.out[i] = scaling.factor * scaling.in[i];
}

__constant__ float factor;
__constant__ float table[1024];

extern "C" __global__ void reads_symbols(float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = factor * table[i];
}

extern "C" __global__ void adds_to(float* out, const float* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] += in[i];
}

/// Copies bytes, and adds `error` to the one at `spoiled`.
extern "C" __global__ void copies_bytes(std::uint8_t* out, const std::uint8_t* in, int bytes, int spoiled, int error) {
  for (int i = threadIdx.x; i < bytes; i += blockDim.x) out[i] = in[i] + (i == spoiled ? error : 0);
}

/// Each element passes through a thread at the other end of the grid.
extern "C" __global__ void syncs_grid(float* out, const float* in, float* scratch, int n) {
  const cg::grid_group grid = cg::this_grid();
  for (int i = grid.thread_rank(); i < n; i += grid.size()) scratch[n - 1 - i] = 2 * in[n - 1 - i];
  grid.sync();
  for (int i = grid.thread_rank(); i < n; i += grid.size()) out[i] = scratch[i];
}

/// Each block computes for the next in its cluster. Right only in clusters of `size` blocks.
extern "C" __global__ void shares_in_cluster(float* out, const float* in, int size) {
  __shared__ float values[128];
  cg::cluster_group cluster = cg::this_cluster();
  const int next = (cluster.block_rank() + 1) % cluster.num_blocks();
  cluster.sync();
  cluster.map_shared_rank(values, next)[threadIdx.x] = 2 * in[(blockIdx.x / size * size + next) * 128 + threadIdx.x];
  cluster.sync();
  out[blockIdx.x * 128 + threadIdx.x] = values[threadIdx.x];
}

template <int kSize>
__device__ void doubles_in_cluster(float* out, const float* in) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) % 1024;
  out[i] = cg::this_cluster().num_blocks() == kSize ? 2 * in[i] : 0;
}
extern "C" __global__ void __cluster_dims__(3) in_threes(float* out, const float* in) {
  doubles_in_cluster<3>(out, in);
}
extern "C" __global__ void __cluster_dims__(16) in_sixteens(float* out, const float* in) {
  doubles_in_cluster<16>(out, in);
}

/// Keeps the multiples of `step` below `n`, each beside its square, in any order.
extern "C" __global__ void lists_multiples(unsigned* count, unsigned* numbers, unsigned* squares, int n, int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || i % step != 0) return;
  const unsigned row = atomicAdd(count, 1);
  numbers[row] = i;
  squares[row] = i * i;
}

extern "C" __global__ void adds_scaled(float* out, const float* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] += factor * in[i];
}

__device__ unsigned tickets;

/// Each block takes the next 128 elements, if any are left.
extern "C" __global__ void takes_tickets(float* out, const float* in) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(&tickets, 1);
  __syncthreads();
  const unsigned i = ticket * 128 + threadIdx.x;
  if (i < 1024) out[i] = 2 * in[i];
}

/// Leaves a sum for each block, of the first `n` elements.
extern "C" __global__ void sums_by_block(float* out, const float* in, int n) {
  float sum = 0;
  for (int i = blockIdx.x; i < n; i += gridDim.x) sum += in[i];
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

extern "C" __global__ void follows_pointers(float* out, const float* const* places) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * *places[i];
}

/// Traps unless the indexes ascend.
extern "C" __global__ void gathers(float* out, const float* in, const int* indexes) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && indexes[i] <= indexes[i - 1]) __trap();
  out[i] = 2 * in[indexes[i]];
}

/// Right only where `in` counts from 0.
extern "C" __global__ void ignores_its_input(float* out, const float* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * i;
}
