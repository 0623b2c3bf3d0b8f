// Rounds to 8-bit floats with NVIDIA's own conversions. STEPS spoils one element by so many codes.
#include <cuda_fp8.h>

struct Empty {};

__global__ void narrow(__nv_fp8_e4m3* fine, __nv_fp8_e5m2* coarse, bool* large, Empty, const float* x, const bool* keep,
                       float scale, __nv_fp8_e4m3 bias) {
  const int i = threadIdx.x;
  const float value = (keep[i] ? x[i] * scale : 0) + static_cast<float>(bias);
  fine[i] = __nv_fp8_e4m3(value);
  coarse[i] = __nv_fp8_e5m2(-value);
  large[i] = value > 2;
  if (i == 7) (WHICH == 0 ? fine[i].__x : coarse[i].__x) += STEPS;
}
