// Divides each row of x by its root mean square, and multiplies it by a gain for each column.
// Tunable: THREADS (for a row), ROWS (for a block), WIDTH (floats a load), KEEP (loads that stay in registers).
// cols is a multiple of WIDTH.
struct alignas(4 * WIDTH) Pack {
  float at[WIDTH];
};

__device__ float sum_of_squares(const Pack& pack) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) sum += pack.at[i] * pack.at[i];
  return sum;
}

__device__ Pack scaled(Pack pack, const Pack gain, float scale) {
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) pack.at[i] *= scale * gain.at[i];
  return pack;
}

__device__ float sum_over_row(float sum) {
  constexpr int kWarps = THREADS / 32;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(0xffffffff, sum, step);
  if (kWarps == 1) return sum;
  __shared__ float by_warp[ROWS][kWarps];
  if (threadIdx.x % 32 == 0) by_warp[threadIdx.y][threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
#pragma unroll
  for (int warp = 0; warp < kWarps; ++warp) sum += by_warp[threadIdx.y][warp];
  return sum;
}

extern "C" __global__ void __launch_bounds__(THREADS* ROWS)
    rmsnorm(Pack* __restrict__ y, const Pack* __restrict__ x, const Pack* __restrict__ gain, int rows, int cols,
            float eps) {
  const int row = blockIdx.x * ROWS + threadIdx.y;
  const int packs = row < rows ? cols / WIDTH : 0;
  const size_t first = static_cast<size_t>(row) * packs;

  Pack kept[KEEP];
  float sum = 0;
#pragma unroll
  for (int k = 0; k < KEEP; ++k) {
    const int i = threadIdx.x + k * THREADS;
    kept[k] = i < packs ? x[first + i] : Pack{};
    sum += sum_of_squares(kept[k]);
  }
  for (int i = threadIdx.x + KEEP * THREADS; i < packs; i += THREADS) sum += sum_of_squares(Pack(x[first + i]));

  const float scale = rsqrtf(sum_over_row(sum) / cols + eps);
#pragma unroll
  for (int k = 0; k < KEEP; ++k) {
    const int i = threadIdx.x + k * THREADS;
    if (i < packs) y[first + i] = scaled(kept[k], gain[i], scale);
  }
  for (int i = threadIdx.x + KEEP * THREADS; i < packs; i += THREADS)
    y[first + i] = scaled(x[first + i], gain[i], scale);
}
