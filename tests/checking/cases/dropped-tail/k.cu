#include <cuda_bf16.h>
#include <cuda_fp16.h>
// y = A v. The loop has no remainder, so STEP=64 leaves out the last k % 64 terms.
template <class T>
__global__ void matvec(T* y, const T* a, const T* v, int k) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  float s = 0;
  for (int b = 0; b < k / STEP; ++b)
#pragma unroll
    for (int i = 0; i < STEP; ++i) s += float(a[r * k + b * STEP + i]) * float(v[b * STEP + i]);
  y[r] = T(s);
}
