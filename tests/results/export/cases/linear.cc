// Calls the launcher of plans/linear.toml as its first argument says, at each m that follows.
#include <string>
#include <thread>
#include <type_traits>

#include "host.h"
#include "tuned.h"

static_assert(
    std::is_same_v<decltype(&linear_launch), CUresult (*)(CUstream, linear_problem, const void*, const void*, void*)>);
static_assert(std::is_same_v<decltype(linear_problem::m), std::int64_t>);

namespace {

constexpr std::size_t kDepth = 32, kColumns = 64;

/// Small whole numbers, whose sums are exact.
std::vector<float> numbers(std::size_t count, std::size_t period) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % period);
  return values;
}

struct Layer {
  std::size_t m;
  CUstream stream = new_stream();
  std::vector<float> x = numbers(m * kDepth, 7), w = numbers(kDepth * kColumns, 5);
  void* on_device[3] = {upload(stream, x), upload(stream, w),
                        upload(stream, std::vector<float>((m + 1) * kColumns, -1))};

  CUresult launch() const {
    return linear_launch(stream, {kDepth, static_cast<std::int64_t>(m), kColumns}, on_device[0], on_device[1],
                         on_device[2]);
  }

  /// The row after the last must be as it was.
  bool is_right() const {
    std::vector<float> y(m * kColumns);
    for (std::size_t i = 0; i < y.size(); ++i)
      for (std::size_t k = 0; k < kDepth; ++k) y[i] += x[i / kColumns * kDepth + k] * w[k * kColumns + i % kColumns];
    y.resize(y.size() + kColumns, -1);
    return download<float>(stream, on_device[2], y.size()) == y;
  }
};

void multiply(int device, std::size_t m) {
  use_device(device);
  const Layer layer{m};
  for (int again = 0; again < 20; ++again) CHECK(layer.launch());
  REQUIRE(layer.is_right());
}

void capture(std::size_t m) {
  multiply(0, 1);
  const Layer layer{m};
  CUgraphExec graph = captured(layer.stream, [&] { return layer.launch(); });
  REQUIRE(!layer.is_right());
  CHECK(cuGraphLaunch(graph, layer.stream));
  REQUIRE(layer.is_right());
}

void misuse() {
  CHECK(cuInit(0));
  REQUIRE(linear_launch(nullptr, {32, 1, 64}, nullptr, nullptr, nullptr) == CUDA_ERROR_INVALID_CONTEXT);
  use_device(0);
  REQUIRE(linear_launch(nullptr, {32, 16, 40}, nullptr, nullptr, nullptr) == CUDA_ERROR_INVALID_VALUE);
  for (const std::int64_t m : {std::int64_t{0}, std::int64_t{-1}, std::int64_t{65}, std::int64_t{1} << 31, INT64_MAX})
    REQUIRE(linear_launch(nullptr, {32, m, 64}, nullptr, nullptr, nullptr) == CUDA_ERROR_INVALID_VALUE);
}

void retry(std::size_t m) {
  use_device(0);
  REQUIRE(Layer{m}.launch() == CUDA_ERROR_OUT_OF_MEMORY);
  multiply(0, m);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string how = argv[1];
  if (how == "misuse") misuse();
  std::vector<std::thread> threads;
  for (int at = 2; at < argc; ++at) {
    const std::size_t m = std::stoul(argv[at]);
    if (how == "threads")
      threads.emplace_back(multiply, 0, m);
    else if (how == "graph")
      capture(m);
    else if (how == "retry")
      retry(m);
    else
      multiply(how == "devices" ? at % 2 : 0, m);
  }
  for (std::thread& thread : threads) thread.join();
  std::puts("right");
}
