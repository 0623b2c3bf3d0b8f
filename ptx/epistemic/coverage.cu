// Adds up what stage 3's warps counted, for the trace. It runs in checking runs only, as one block, and is not timed.
#include "arguments.h"

namespace ptxtune::epistemic::device {

extern "C" __global__ void __launch_bounds__(kRowThreads)
    epistemic_coverage(const u32* validated_by_warp, u32 warps, u32 literals, Coverage* coverage) {
  __shared__ u64 total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  u64 own = 0;
  for (u32 warp = threadIdx.x; warp < warps; warp += kRowThreads) own += validated_by_warp[warp];
  atomicAdd(&total, own);
  __syncthreads();
  if (threadIdx.x == 0) *coverage = {total, total * literals, total * ((literals + 7) / 8)};
}

}  // namespace ptxtune::epistemic::device
