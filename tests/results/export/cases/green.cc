// Runs the launcher of green.toml on a few of the GPU's SMs, and prints the blocks that each launch had.
#include "host.h"
#include "tuned.h"

int blocks_on(CUstream stream) {
  void* const y = upload(stream, std::vector<int>{0});
  CHECK(count_launch(stream, {}, y));
  return download<int>(stream, y, 1)[0];
}

int main() {
  use_device(0);
  CUdevResource all{}, few{};
  unsigned groups = 1;
  CUdevResourceDesc described = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  CUstream of_green = nullptr;
  CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(&few, &groups, &all, nullptr, 0, 16));
  CHECK(cuDevResourceGenerateDesc(&described, &few, 1));
  CHECK(cuGreenCtxCreate(&green, described, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK(cuGreenCtxStreamCreate(&of_green, green, CU_STREAM_NON_BLOCKING, 0));
  REQUIRE(blocks_on(new_stream()) == 2 * static_cast<int>(all.sm.smCount));
  std::printf("%d ", blocks_on(of_green));
  CHECK(cuCtxFromGreenCtx(&context, green));
  CHECK(cuCtxSetCurrent(context));
  std::printf("%d %d\n", blocks_on(new_stream()), blocks_on(nullptr));
}
