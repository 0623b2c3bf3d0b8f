// The products of a matrix's rows with a vector, summed in several orders, for answers.py.
// ORDER 0 to 4 are right. ORDER 5 and 6 are wrong.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void rows_dot(ELEMENT* y, const ELEMENT* a, const ELEMENT* x, int terms) {
  const ELEMENT* row = a + static_cast<long long>(blockIdx.x) * terms;
  const auto term = [&](int k) { return static_cast<SUM>(row[k]) * static_cast<SUM>(x[k]); };
  SUM sum = 0;
  if (ORDER == 0 || ORDER >= 5) {
    for (int k = 0; k < (ORDER == 5 ? terms / 2 : terms); ++k) sum += term(k);
  } else if (ORDER == 1) {
    for (int k = terms - 1; k >= 0; --k) sum += term(k);
  } else if (ORDER == 2) {
    SUM parts[4] = {};
    for (int k = 0; k < terms; k += 4) {
      for (int part = 0; part < 4; ++part) parts[part] += term(k + part);
    }
    sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  } else {
    // Each lane takes every 32nd term, or a 32nd of the row.
    for (int step = 0; step < terms / 32; ++step)
      sum += term(ORDER == 3 ? step * 32 + threadIdx.x : threadIdx.x * (terms / 32) + step);
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  }
  if (ORDER == 6 && blockIdx.x == gridDim.x - 1) sum = -sum;
  if (threadIdx.x == 0) y[blockIdx.x] = static_cast<ELEMENT>(sum);
}
