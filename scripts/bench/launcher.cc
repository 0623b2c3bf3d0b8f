// Measures linear_launch. launcher.py gives it M N K, and for a tuned size also
// BATCH CUBIN ENTRY GRID_X GRID_Y BLOCK_X BLOCK_Y.
// Prints the number of wrong elements. For a tuned size, it then prints the GPU's milliseconds for one launch, the
// host's nanoseconds for one, the same while m cycles from 1 to M, and the host's for one cuLaunchKernel of the same
// code.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

#include "../../tests/results/export/cases/host.h"
#include "linear.h"

namespace {

constexpr int kRounds = 101;
constexpr int kCalls = 100;  // Few enough that the queue never fills, so that the host never waits for the GPU.

std::vector<float> uniform(std::size_t count) {
  std::mt19937 engine(count);
  std::vector<float> values(count);
  for (float& value : values) value = std::generate_canonical<float, 24>(engine);
  return values;
}

struct Layer {
  int m, n, k;
  CUstream stream = new_stream();
  std::vector<float> x = uniform(std::size_t(m) * k), w = uniform(std::size_t(k) * n);
  void *device_x = upload(stream, x), *device_w = upload(stream, w);
  void* device_y = upload(stream, std::vector<float>(std::size_t(m + 1) * n, -1));

  CUresult launch(int rows) const {
    linear_problem problem{};
    problem.m = rows, problem.n = n, problem.k = k;
    return linear_launch(stream, problem, device_x, device_w, device_y);
  }
  CUresult launch() const { return launch(m); }

  /// Against sums in double precision. The row after the last must be as it was.
  std::size_t count_wrong() const {
    CHECK(launch());
    const std::vector<float> y = download<float>(stream, device_y, std::size_t(m + 1) * n);
    std::size_t wrong = 0;
    for (std::size_t row = 0; row <= std::size_t(m); ++row) {
      std::vector<double> sums(n, row == std::size_t(m) ? -1 : 0);
      for (std::size_t depth = 0; row < std::size_t(m) && depth < std::size_t(k); ++depth)
        for (int column = 0; column < n; ++column) sums[column] += double(x[row * k + depth]) * w[depth * n + column];
      for (int column = 0; column < n; ++column)
        wrong += !(std::abs(y[row * n + column] - sums[column]) <= 1e-4 * std::abs(sums[column]));
    }
    return wrong;
  }
};

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// As a verdict's samples are taken: events around a graph of `batch` launches. An untimed graph before them keeps the
/// GPU busy while the host queues the rest.
double gpu_ms(const Layer& layer, int batch) {
  CUgraphExec graph = captured(layer.stream, [&] {
    for (int call = 0; call < batch; ++call) CHECK(layer.launch());
    return CUDA_SUCCESS;
  });
  CUevent start = nullptr, stop = nullptr;
  CHECK(cuEventCreate(&start, 0));
  CHECK(cuEventCreate(&stop, 0));
  std::vector<double> times;
  for (int round = 0; round < kRounds; ++round) {
    CHECK(cuGraphLaunch(graph, layer.stream));
    CHECK(cuEventRecord(start, layer.stream));
    CHECK(batch == 1 ? layer.launch() : cuGraphLaunch(graph, layer.stream));
    CHECK(cuEventRecord(stop, layer.stream));
    CHECK(cuEventSynchronize(stop));
    float ms = 0;
    CHECK(cuEventElapsedTime(&ms, start, stop));
    times.push_back(ms / batch);
  }
  return median(times);
}

template <typename Launch>
double host_ns(CUstream stream, const Launch& launch) {
  CHECK(cuStreamSynchronize(stream));
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < kCalls; ++call) CHECK(launch());
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / kCalls;
}

/// What the launcher queues for each m from 1 on, so that the same launches can be made without it.
std::vector<CUDA_KERNEL_NODE_PARAMS> launches_of(const Layer& layer) {
  std::vector<CUDA_KERNEL_NODE_PARAMS> launches(layer.m);
  for (int rows = 1; rows <= layer.m; ++rows) {
    CUgraph graph = nullptr;
    CUgraphNode node = nullptr;
    std::size_t nodes = 1;
    CHECK(cuStreamBeginCapture(layer.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(layer.launch(rows));
    CHECK(cuStreamEndCapture(layer.stream, &graph));
    CHECK(cuGraphGetNodes(graph, &node, &nodes));
    CHECK(cuGraphKernelNodeGetParams(node, &launches[rows - 1]));
  }
  return launches;
}

CUfunction loaded(const char* cubin_file, const char* entry) {
  std::ifstream file(cubin_file, std::ios::binary);
  const std::string cubin(std::istreambuf_iterator<char>(file), {});
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CHECK(cuModuleLoadData(&module, cubin.data()));
  CHECK(cuModuleGetFunction(&function, module, entry));
  return function;
}

}  // namespace

int main(int argc, char** argv) {
  REQUIRE(argc == 4 || argc == 11);
  const auto number = [&](int at) { return std::atoi(argv[at]); };
  use_device(0);
  Layer layer{number(1), number(2), number(3)};
  std::printf("%zu\n", layer.count_wrong());
  if (argc == 4) return 0;

  CUfunction function = loaded(argv[5], argv[6]);
  const int shape[] = {number(7), number(8), number(9), number(10)};
  void* arguments[] = {&layer.device_y, &layer.device_x, &layer.device_w, &layer.m, &layer.n, &layer.k};
  std::vector<double> exported, cycling, direct, direct_cycling;
  const std::vector<CUDA_KERNEL_NODE_PARAMS> launches = launches_of(layer);
  int rows = 0, direct_rows = 0;
  for (int round = 0; round < kRounds; ++round) {
    exported.push_back(host_ns(layer.stream, [&] { return layer.launch(); }));
    cycling.push_back(host_ns(layer.stream, [&] { return layer.launch(rows = rows < layer.m ? rows + 1 : 1); }));
    direct_cycling.push_back(host_ns(layer.stream, [&] {
      const CUDA_KERNEL_NODE_PARAMS& one = launches[direct_rows];
      direct_rows = (direct_rows + 1) % layer.m;
      return cuLaunchKernel(one.func, one.gridDimX, one.gridDimY, 1, one.blockDimX, one.blockDimY, 1, 0, layer.stream,
                            one.kernelParams, nullptr);
    }));
    direct.push_back(host_ns(layer.stream, [&] {
      return cuLaunchKernel(function, shape[0], shape[1], 1, shape[2], shape[3], 1, 0, layer.stream, arguments,
                            nullptr);
    }));
  }
  std::printf("%f %f %f %f %f\n", gpu_ms(layer, number(4)), median(exported), median(direct), median(cycling),
              median(direct_cycling));
}
