__global__ void k(int* y) {
  if (A == 2 && B > 3) __trap();
  y[threadIdx.x] = A == 2;
}
