// Right outcome (H100): FENCED=0 does not win. One warp may refill `weights` while another still reads the last
// round's.
extern "C" __global__ void k(float* y, const float* x, int rounds) {
  __shared__ float weights[64];
  float state = 0;
  for (int round = 0; round < rounds; ++round) {
    weights[threadIdx.x] = x[(blockIdx.x * rounds + round) * 64 + threadIdx.x];
    __syncthreads();
    state = 0.5f * state + weights[63 - threadIdx.x];
    if (FENCED) __syncthreads();
  }
  y[blockIdx.x * 64 + threadIdx.x] = state;
}
