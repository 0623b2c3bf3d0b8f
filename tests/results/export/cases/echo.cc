// Prints the bytes of y, as echo.toml's launcher leaves them. With a second argument, a graph does the work.
#include <numeric>

#include "host.h"
#include "tuned.h"

int main(int argc, char** argv) {
  use_device(0);
  CUstream stream = new_stream();
  const echo_problem problem{std::atoi(argv[1])};
  echo_sizes sizes{};
  if (echo_get_sizes(problem, &sizes) == CUDA_ERROR_INVALID_VALUE) return std::puts("none") < 0;
  std::vector<unsigned> iota(sizes.x / sizeof(unsigned));
  std::iota(iota.begin(), iota.end(), 0U);
  const auto junk = [&](std::size_t bytes) { return upload(stream, std::vector<char>(bytes, 'j')); };
  void *x = upload(stream, iota), *y = junk(sizes.y), *counter = junk(sizes.counter), *stored = junk(sizes.stored);
  const auto launch = [&](echo_problem size) { return echo_launch(stream, size, x, x, y, counter, stored); };
  CUgraphExec graph = argc > 2 ? captured(stream, [&] { return launch(problem); }) : nullptr;
  CHECK(launch({8}));
  CHECK(graph != nullptr ? cuGraphLaunch(graph, stream) : launch(problem));
  std::fwrite(download<char>(stream, y, sizes.y).data(), 1, sizes.y, stdout);
}
