// Prints the host's nanoseconds for one linear_launch, and for one cuLaunchKernel of the same code.
// benchmark_launcher.py gives it: CUBIN ENTRY M N K GRID_X GRID_Y BLOCK_X BLOCK_Y
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "linear.h"

namespace {

constexpr int kRounds = 101;
constexpr int kCalls = 100;  // Few enough that the queue never fills, so that the host never waits for the GPU.

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "the driver gave the error %d\n", static_cast<int>(result));
  std::exit(3);
}

void* zeros(CUstream stream, std::size_t bytes) {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, bytes));
  check(cuMemsetD8Async(address, 0, bytes, stream));
  return reinterpret_cast<void*>(address);
}

template <typename Launch>
double nanoseconds(CUstream stream, const Launch& launch) {
  check(cuStreamSynchronize(stream));
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < kCalls; ++call) check(launch());
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / kCalls;
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 10) return 2;
  int m = std::atoi(argv[3]), n = std::atoi(argv[4]), k = std::atoi(argv[5]);
  const int shape[] = {std::atoi(argv[6]), std::atoi(argv[7]), std::atoi(argv[8]), std::atoi(argv[9])};
  std::ifstream file(argv[1], std::ios::binary);
  const std::string cubin(std::istreambuf_iterator<char>(file), {});
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuModuleLoadData(&module, cubin.data()));
  check(cuModuleGetFunction(&function, module, argv[2]));

  const linear_problem problem{k, m, n};
  linear_sizes sizes{};
  check(linear_get_sizes(problem, &sizes));
  void *x = zeros(stream, sizes.x), *w = zeros(stream, sizes.w), *y = zeros(stream, sizes.y);
  void* arguments[] = {&y, &x, &w, &m, &n, &k};
  std::vector<double> exported, direct;
  for (int round = 0; round < kRounds; ++round) {
    exported.push_back(nanoseconds(stream, [&] { return linear_launch(stream, problem, x, w, y); }));
    direct.push_back(nanoseconds(stream, [&] {
      return cuLaunchKernel(function, shape[0], shape[1], 1, shape[2], shape[3], 1, 0, stream, arguments, nullptr);
    }));
  }
  check(cuStreamSynchronize(stream));
  std::printf("%f %f\n", median(exported), median(direct));
}
