// Copies all that a launch is given into its output. Addresses become offsets, which are the same in any program.
struct alignas(64) Map {
  unsigned long long words[16];
};
struct Mixed {
  char tag;
  double scale;
  const unsigned* inside;
  unsigned short halves[2];
};

__constant__ unsigned fixed;
__device__ long long varying;
__constant__ unsigned taps[64];

extern "C" __global__ void echo(unsigned long long* y, const unsigned* x, unsigned* counter, int sms, Mixed mixed,
                                float root, const __grid_constant__ Map map, const Map* stored,
                                unsigned long long texture) {
  if (threadIdx.x != 0) return;
  atomicAdd(counter, 1);
  if (blockIdx.x + blockIdx.y != 0) return;
  unsigned shared_bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes));
  const unsigned long long seen[] = {gridDim.x,
                                     gridDim.y,
                                     blockDim.x,
                                     shared_bytes,
                                     (unsigned)sms,
                                     (unsigned char)mixed.tag,
                                     (unsigned long long)__double_as_longlong(mixed.scale),
                                     (unsigned long long)(mixed.inside - x),
                                     mixed.halves[0],
                                     mixed.halves[1],
                                     __float_as_uint(root),
                                     fixed,
                                     (unsigned long long)varying,
                                     taps[3],
                                     map.words[0] - (unsigned long long)x,
                                     HANDLES ? texture : 0};
  for (int i = 0; i < 16; ++i) y[i] = seen[i];
  for (int i = 1; i < 16; ++i) y[16 + i] = map.words[i], y[32 + i] = stored->words[i];
}

extern "C" __global__ void note(unsigned long long* y, const unsigned* counter, int slot) {
  if (blockIdx.x + threadIdx.x == 0) y[slot] += *counter + 1000ULL * gridDim.x;
}
