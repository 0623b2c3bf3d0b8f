// Copies a matrix tile by tile through shared memory, with a tensor map that arrives in one of three ways.
#include <cuda.h>

struct Parameters {
  int width;
  CUtensorMap map;
  float* out;
};

constexpr int kColumns = 32;

/// With the 128-byte swizzle, a row's chunks of 16 bytes are permuted by the row's number.
template <int ROWS, int SWIZZLE>
__device__ void copy_tile(float* out, int width, const CUtensorMap* map) {
  __shared__ alignas(1024) float tile[ROWS][kColumns];
  __shared__ unsigned long long barrier;
  const auto barrier_at = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));
  const auto tile_at = static_cast<unsigned>(__cvta_generic_to_shared(tile));
  const int x = blockIdx.x * kColumns, y = blockIdx.y * ROWS;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier_at) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier_at), "n"(int{sizeof tile})
                 : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
            tile_at),
        "l"(map), "r"(x), "r"(y), "r"(barrier_at)
        : "memory");
  }
  __syncthreads();
  for (int done = 0; done == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(barrier_at)
                 : "memory");
  }
  for (int row = 0; row < ROWS; ++row) {
    out[(y + row) * width + x + threadIdx.x] = tile[row][threadIdx.x ^ (SWIZZLE == 128 ? row % 8 * 4 : 0)];
  }
}

template <int ROWS, int SWIZZLE>
__global__ void by_value(float* out, int width, const __grid_constant__ CUtensorMap map) {
  copy_tile<ROWS, SWIZZLE>(out, width, &map);
}

template <int ROWS, int SWIZZLE>
__global__ void in_struct(const __grid_constant__ Parameters parameters) {
  copy_tile<ROWS, SWIZZLE>(parameters.out, parameters.width, &parameters.map);
}

template <int ROWS, int SWIZZLE>
__global__ void by_address(float* out, int width, const CUtensorMap* map) {
  copy_tile<ROWS, SWIZZLE>(out, width, map);
}

/// The input's rows are longer than the output's, and the output has more rows, of zeros.
__global__ void plain(float* out, const float* in, int stride, int rows) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x < rows ? in[blockIdx.x * stride + threadIdx.x] : 0;
}
