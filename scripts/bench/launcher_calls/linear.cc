// The case of plans/linear.toml.
#include "driver.h"

std::vector<Size> sizes() { return {{"m", &Problem::m}, {"n", &Problem::n}, {"k", &Problem::k}}; }

bool start_is_right(const Call&) { return false; }  // The spec has no `start`.

void describe(Call& call) {
  const Index m = call.problem.m, n = call.problem.n, k = call.problem.k;
  const float* x = call.in(m * k);
  const float* w = call.in(k * n);
  call.out(m * n, [=](float* y) {
    // In tiles of a fixed width, which stay in the cache and which the compiler vectorises.
    constexpr Index kRows = 32, kColumns = 128;
    const Index across = (n + kColumns - 1) / kColumns, down = (m + kRows - 1) / kRows;
    in_parallel(across * down, std::min(m, kRows) * kColumns * k, [&](Index tile) {
      const Index top = tile / across * kRows, left = tile % across * kColumns;
      const Index rows = std::min(kRows, m - top), columns = std::min(kColumns, n - left);
      float sums[kRows][kColumns] = {}, weights[kColumns] = {};
      for (Index depth = 0; depth < k; ++depth) {
        std::copy_n(w + depth * n + left, columns, weights);
        for (Index row = 0; row < rows; ++row) {
          const float factor = x[(top + row) * k + depth];
          for (Index column = 0; column < kColumns; ++column) sums[row][column] += factor * weights[column];
        }
      }
      for (Index row = 0; row < rows; ++row) std::copy_n(sums[row], columns, y + (top + row) * n + left);
    });
  });
}
