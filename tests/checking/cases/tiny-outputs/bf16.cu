#include <cuda_bf16.h>
#include <cuda_fp16.h>
// Softmax of one row. MODE 1 writes zeros; MODE 2 forgets the exponential.
__global__ void k(__nv_bfloat16* y, const float* x, int n) {
  float s = 0;
  if (MODE == 0) {
    for (int i = threadIdx.x; i < n; i += 32) s += __expf(x[i]);
    for (int d = 16; d; d /= 2) s += __shfl_xor_sync(~0u, s, d);
  }
  for (int i = threadIdx.x; i < n; i += 32) y[i] = MODE == 0 ? __expf(x[i]) / s : MODE == 1 ? 0.f : 1.f / n;
}
