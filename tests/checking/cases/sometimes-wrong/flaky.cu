__device__ float f(float v) {
  for (int k = 0; k < 200; ++k) v = v * 0.999f + 0.001f;
  return v;
}
// MODE 1 stands for a race: wrong on about 3 launches in 10 (a hash of its launch count).
__device__ unsigned launches[1024];
__global__ void k(float* y, const float* x, int n) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (MODE == 0) {
    y[i] = f(f(x[i]) * 0.f + x[i]);
    return;
  }
  unsigned c = launches[i]++ + SALT;
  c *= 2654435761u;
  c ^= c >> 15;
  c *= 2246822519u;
  c ^= c >> 13;
  y[i] = c % 10 < 3 ? -1.f : f(x[i]);
}
