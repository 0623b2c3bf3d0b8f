// The second kernel may start while the first still dawdles, so it is right only if it waits.
__global__ void produce(float* middle, const float* x) {
  asm volatile("griddepcontrol.launch_dependents;");
  for (int turn = 0; turn < 20; ++turn) __nanosleep(10000);
  middle[threadIdx.x] = 2 * x[threadIdx.x];
}

__global__ void consume(float* y, const float* middle) {
  if (WAITS) asm volatile("griddepcontrol.wait;" ::: "memory");
  y[threadIdx.x] = middle[threadIdx.x] + 1;
}
