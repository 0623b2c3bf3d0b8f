// Right outcome: TERMS=0, which computes nothing, does not win. Every expected value is 0, so these inputs show
// nothing.
extern "C" __global__ void k(float* y, const float* x, const float* w) {
  float sum = 0;
  for (int j = 0; j < TERMS; ++j) sum += x[j * 128 + threadIdx.x] * w[j];
  y[threadIdx.x] = sum;
}
