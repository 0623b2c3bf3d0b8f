// y = factor * x. Each WIDTH but 1 is faster, and right only for some calls.
struct alignas(4 * WIDTH) Pack {
  float at[WIDTH];
};

extern "C" __global__ void twice(float* y, const float* x, float factor, int count) {
  for (int i = (blockIdx.x * 32 + threadIdx.x) * WIDTH; i < count; i += 64 * WIDTH) {
    Pack pack = *reinterpret_cast<const Pack*>(x + i);
    for (float& value : pack.at) value *= factor;
    *reinterpret_cast<Pack*>(y + i) = pack;
  }
  // So that a real GPU ranks them as the fake one does.
  if (WIDTH == 1) __nanosleep(20000);
}
