"""Tunes y = a * x + y from Python, checked against NumPy. Usage: python saxpy.py [ELEMENTS]"""

import sys

import numpy as np

import ptxtune

SOURCE = """
__global__ void saxpy(float* y, const float* x, float a, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * BLOCK + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  }
}
"""

n = int(sys.argv[1]) if len(sys.argv) > 1 else 1 << 24
x, y = np.random.default_rng(0).standard_normal((2, n), dtype=np.float32)
results = ptxtune.tune(
    SOURCE,
    "saxpy",
    dims={"BLOCK": [128, 256, 512], "ITEMS": [1, 2, 4]},
    args={"y": y, "x": x, "a": 2.0, "n": n},
    inout="y",
    grid="ceil_div(n, BLOCK * ITEMS)",
    block="BLOCK",
    reference=lambda y, x, a, n: a * x + y,
)
print(results.best, results.winner.time_ms)
print(results)
