// Sums each row of a matrix. It takes any grid, and any block whose size is a power of two.
// clang compiles it without a CUDA toolkit; docs/guides/other-compilers.md has the command.
#include <__clang_cuda_builtin_vars.h>

extern __attribute__((shared)) unsigned partial[];

extern "C" __attribute__((global)) void row_sums(unsigned* sums, const unsigned* matrix, unsigned rows,
                                                 unsigned columns) {
  for (unsigned row = blockIdx.x; row < rows; row += gridDim.x) {
    unsigned sum = 0;
    for (unsigned column = threadIdx.x; column < columns; column += blockDim.x) sum += matrix[row * columns + column];
    partial[threadIdx.x] = sum;
    for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
      __syncthreads();
      if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    if (threadIdx.x == 0) sums[row] = partial[0];
    __syncthreads();
  }
}
