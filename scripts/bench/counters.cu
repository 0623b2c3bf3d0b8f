// One kernel for each thing that can bound one. Tunable: BLOCK.
extern "C" __global__ void memory_bound(float4* out, const float4* in) {
  const unsigned at = blockIdx.x * BLOCK + threadIdx.x;
  out[at] = in[at];
}

extern "C" __global__ void compute_bound(float* out, const float* in) {
  const unsigned at = blockIdx.x * BLOCK + threadIdx.x;
  const float x = in[at] / 2;
  float sums[4] = {x, x + 1, x + 2, x + 3};
#pragma unroll 32
  for (int term = 0; term < 512; ++term) {
    for (float& sum : sums) sum = sum * x + 0.25f;
  }
  out[at] = sums[0] * sums[1] + sums[2] * sums[3];
}

// Few threads, each of whose loads tells where its next one is.
extern "C" __global__ void latency_bound(float* out, const float* in) {
  const unsigned at = blockIdx.x * BLOCK + threadIdx.x;
  float value = in[at];
  for (unsigned step = 0; step < 256; ++step) value = in[(__float_as_uint(value) + at * 977 + step) % (1 << 20)];
  out[at] = value;
}
