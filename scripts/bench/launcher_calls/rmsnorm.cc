// The case of plans/rmsnorm.toml.
#include "driver.h"

std::vector<Size> sizes() { return {{"rows", &Problem::rows}, {"cols", &Problem::cols}}; }

bool start_is_right(const Call&) { return true; }  // It loads one float at a time, and tests every index.

void describe(Call& call) {
  constexpr float kRtol = 2e-6F;  // The sum is exact. The rest is a few roundings, and rsqrtf.
  const Index rows = call.problem.rows, cols = call.problem.cols;
  const double epsilon = call.problem.eps = rows % 2 == 0 ? 1e-6 : 0.25;
  const float* x = call.in(rows * cols);
  const float* gain = call.in(cols);
  const auto reference = [=](float* y) {
    in_parallel(rows, 2 * cols, [&](Index row) {
      double squares = 0;
      for (Index at = row * cols; at < (row + 1) * cols; ++at) squares += x[at] * x[at];
      const double scale = 1 / std::sqrt(squares / cols + epsilon);
      for (Index col = 0; col < cols; ++col) y[row * cols + col] = x[row * cols + col] * scale * gain[col];
    });
  };
  call.out(rows * cols, reference, kRtol);
}
