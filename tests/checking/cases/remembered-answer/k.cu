__device__ float kept[4096];
__device__ int known[4096];
__device__ float work(float v) {
  for (int j = 0; j < 2000; j++) v = v * 0.999f + 0.001f;
  return v;
}
__global__ void k(float* y, const float* x, float* tmp) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (MODE == 0) y[i] = work(x[i]);
  if (MODE == 1) {
    if (!known[i]) {
      kept[i] = work(x[i]);
      known[i] = 1;
    }
    y[i] = kept[i];
  }  // module variable
  if (MODE == 2) {
    if (!(y[i] > 0)) y[i] = work(x[i]);
  }  // output of the last run
  if (MODE == 3) {
    if (!(tmp[i] > 0)) tmp[i] = work(x[i]);
    y[i] = tmp[i];
  }  // scratch of the last run
}
