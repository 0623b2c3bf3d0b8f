// Each MODE reads 256 values through a texture. `plain` works out the same from memory.
__global__ void sample(float* y, cudaTextureObject_t texture) {
  const int i = threadIdx.x, column = i % 16, row = i / 16;
  if (MODE == 0) y[i] = tex1Dfetch<float>(texture, i);
  if (MODE == 1) y[i] = tex2D<float>(texture, column - 2, row);
  if (MODE == 2) y[i] = tex2D<float>(texture, (column + 1) / 16.0f, (row + 0.5f) / 16);
  if (MODE == 3) y[i] = tex3D<float>(texture, i % 8, i / 8 % 8, i / 64 + 1);
  if (MODE == 4) y[i] = tex1Dfetch<float4>(texture, i % 64).z;
  if (MODE == 5) y[i] = tex2D<float>(texture, column, row);
  if (MODE == 6) y[i] = tex2D<signed char>(texture, column, row);
  if (MODE == 7) y[i] = tex1D<float>(texture, i + 3.5f);
}

__global__ void plain(float* y, const float* x, const unsigned char* bytes) {
  const int i = threadIdx.x, column = i % 16, row = i / 16;
  if (MODE == 0) y[i] = x[i];
  if (MODE == 1) y[i] = x[16 * row + max(column - 2, 0)];
  if (MODE == 2) y[i] = (x[i] + x[16 * row + (column + 1) % 16]) / 2;
  if (MODE == 3) y[i] = i < 192 ? x[i + 64] : 0;
  if (MODE == 4) y[i] = x[i % 64 * 4 + 2];
  if (MODE == 5) y[i] = bytes[i] / 255.0f;
  if (MODE == 6) y[i] = static_cast<signed char>(bytes[i]);
  if (MODE == 7) y[i] = x[min(i + 3, 255)];
}

__global__ void copy(float* to, const float* from) { to[threadIdx.x] = from[threadIdx.x]; }
