// Heat spreads over a square plate. An ordinary CUDA program, which knows nothing of ptxtune:
//
//   nvcc -arch=native stencil.cu && ./a.out SIZE STEPS
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#define TILE 8            // A block has TILE x TILE threads.
constexpr int kRows = 1;  // Each thread does so many rows.

__host__ __device__ float blend(float centre, float north, float south, float west, float east) {
  return 0.6F * centre + 0.1F * (north + south + west + east);
}

// The plate's edges keep their heat.
__global__ void spread(float* __restrict__ next, const float* __restrict__ heat, int size) {
  const int x = 1 + blockIdx.x * TILE + threadIdx.x;
  const int top = 1 + (blockIdx.y * TILE + threadIdx.y) * kRows;
  if (x >= size - 1) return;
#pragma unroll
  for (int y = top; y < top + kRows; ++y) {
    const int at = y * size + x;
    if (y < size - 1) next[at] = blend(heat[at], heat[at - size], heat[at + size], heat[at - 1], heat[at + 1]);
  }
}

// A cell depends only on those within `steps` of it, so the host can check one from a small window.
float on_host(const std::vector<float>& plate, int size, int steps, int x, int y) {
  const int left = std::max(0, x - steps - 1), right = std::min(size - 1, x + steps + 1);
  const int top = std::max(0, y - steps - 1), bottom = std::min(size - 1, y + steps + 1);
  const int width = right - left + 1;
  std::vector<float> heat;
  for (int row = top; row <= bottom; ++row)
    heat.insert(heat.end(), &plate[row * size + left], &plate[row * size + right] + 1);
  std::vector<float> next = heat;
  for (int step = 0; step < steps; ++step, heat.swap(next)) {
    for (int row = 1; row < bottom - top; ++row) {
      for (int at = row * width + 1; at < (row + 1) * width - 1; ++at)
        next[at] = blend(heat[at], heat[at - width], heat[at + width], heat[at - 1], heat[at + 1]);
    }
  }
  return heat[(y - top) * width + x - left];
}

int main(int argc, char** argv) {
  const int size = argc == 3 ? std::atoi(argv[1]) : 0, steps = argc == 3 ? std::atoi(argv[2]) : 0;
  if (size < 3 || size > 32768 || steps < 1) return std::puts("usage: a.out SIZE STEPS"), 2;
  std::vector<float> plate(size * size), result(plate.size());
  std::minstd_rand random;
  for (float& cell : plate) cell = random() % 1000;

  const size_t bytes = plate.size() * sizeof(float);
  float *heat = nullptr, *next = nullptr;
  for (float** buffer : {&heat, &next}) {
    cudaMalloc(buffer, bytes);
    cudaMemcpy(*buffer, plate.data(), bytes, cudaMemcpyHostToDevice);
  }
  const dim3 grid((size + TILE - 1) / TILE, (size + TILE * kRows - 1) / (TILE * kRows));
  for (int step = 0; step < steps; ++step, std::swap(heat, next)) spread<<<grid, dim3(TILE, TILE)>>>(next, heat, size);
  cudaMemcpy(result.data(), heat, bytes, cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError()) return std::puts(cudaGetErrorString(error)), 1;

  for (const int at : {1, size / 2, size - 2}) {
    if (std::abs(result[at * size + at] - on_host(plate, size, steps, at, at)) > 0.01F) return std::puts("FAIL"), 1;
  }
  std::puts("PASS");
}
