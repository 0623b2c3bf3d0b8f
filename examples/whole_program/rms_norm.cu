// A whole program, as one is written before anyone thinks of tuning it: nvcc -O3 rms_norm.cu && ./a.out
#include <cub/block/block_reduce.cuh>
#include <iostream>
#include <vector>

/// One block scales one row to a root mean square of 1. THREADS * ITEMS must be at least `cols`.
template <int THREADS, int ITEMS>
__global__ void __launch_bounds__(THREADS) rms_norm(float* out, const float* in, int cols, float inverse_cols) {
  using Reduce = cub::BlockReduce<float, THREADS>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ float scale;
  const size_t row = size_t{blockIdx.x} * cols;

  float held[ITEMS];
  float squares = 0;
#pragma unroll
  for (int item = 0; item < ITEMS; ++item) {
    const int col = item * THREADS + threadIdx.x;
    held[item] = col < cols ? in[row + col] : 0;
    squares += held[item] * held[item];
  }
  squares = Reduce(storage).Sum(squares);
  if (threadIdx.x == 0) scale = rsqrtf(squares * inverse_cols + 1e-6f);
  __syncthreads();
#pragma unroll
  for (int item = 0; item < ITEMS; ++item) {
    const int col = item * THREADS + threadIdx.x;
    if (col < cols) out[row + col] = held[item] * scale;
  }
}

int main() {
  const int rows = 8192, cols = 1024;
  std::vector<float> values(rows * cols, 3);
  const size_t bytes = values.size() * sizeof(float);
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, values.data(), bytes, cudaMemcpyHostToDevice);
  rms_norm<1024, 1><<<rows, 1024>>>(out, in, cols, 1.0f / cols);
  if (const cudaError_t error = cudaMemcpy(values.data(), out, bytes, cudaMemcpyDeviceToHost)) {
    std::cerr << cudaGetErrorString(error) << '\n';
    return 1;
  }
  std::cout << values.front() << '\n';
}
