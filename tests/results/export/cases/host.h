// What the test programs share.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(condition) \
  ((condition) ? void() : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::_Exit(1)))
#define CHECK(call) REQUIRE((call) == CUDA_SUCCESS)

inline void use_device(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, ordinal));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
}

inline CUstream new_stream() {
  CUstream stream = nullptr;
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

template <typename T>
void* upload(CUstream stream, const std::vector<T>& values) {
  CUdeviceptr address = 0;
  CHECK(cuMemAlloc(&address, values.size() * sizeof(T)));
  CHECK(cuMemcpyHtoDAsync(address, values.data(), values.size() * sizeof(T), stream));
  CHECK(cuStreamSynchronize(stream));
  return reinterpret_cast<void*>(address);
}

template <typename T>
std::vector<T> download(CUstream stream, const void* address, std::size_t count) {
  std::vector<T> values(count);
  CHECK(cuMemcpyDtoHAsync(values.data(), reinterpret_cast<CUdeviceptr>(address), count * sizeof(T), stream));
  CHECK(cuStreamSynchronize(stream));
  return values;
}

template <typename Queue>
CUgraphExec captured(CUstream stream, const Queue& queue) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CHECK(queue());
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiate(&executable, graph, 0));
  return executable;
}
