template <typename T>
__global__ void pick(T* y, int tile) {
  y[threadIdx.x] = tile > 0;
}
