#include <climits>
__global__ void clear(int* y) { *y = INT_MIN; }
__global__ void k(int* y, const int* x) { atomicMax(y, x[blockIdx.x * 128 + threadIdx.x]); }
