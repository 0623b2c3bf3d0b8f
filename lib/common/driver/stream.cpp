#include "driver/stream.hpp"

#include <array>
#include <cstring>

namespace ptxtune::driver {

Stream::Stream() {
  CUstream stream = nullptr;
  check(api().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "creating a stream");
  stream_.reset(stream);
}

void Stream::launch(const Function& function, const Shape& shape, void** parameters) {
  std::array<CUlaunchAttribute, 4> attributes{};
  unsigned used = 0;
  if (shape.cooperative) {
    attributes[used].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[used++].value.cooperative = 1;
  }
  if (shape.cluster) {
    attributes[used].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[used++].value.clusterDim = {(*shape.cluster)[0], (*shape.cluster)[1], (*shape.cluster)[2]};
  }
  if (shape.cluster && shape.spread_clusters) {
    attributes[used].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
    attributes[used++].value.clusterSchedulingPolicyPreference = CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
  }
  if (shape.programmatic) {
    attributes[used].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[used++].value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config{.gridDimX = shape.grid[0],
                              .gridDimY = shape.grid[1],
                              .gridDimZ = shape.grid[2],
                              .blockDimX = shape.block[0],
                              .blockDimY = shape.block[1],
                              .blockDimZ = shape.block[2],
                              .sharedMemBytes = shape.shared_bytes,
                              .hStream = stream_.get(),
                              .attrs = attributes.data(),
                              .numAttrs = used};
  check(api().cuLaunchKernelEx(&config, function.handle(), parameters, nullptr), "launching the kernel");
  ++tally_.kernel_launches;
}

void Stream::launch(const Graph& graph) { check(api().cuGraphLaunch(graph.get(), stream_.get()), "launching a batch"); }

void Stream::fill(Span target, std::uint8_t byte) {
  if (target.bytes == 0) return;
  check(api().cuMemsetD8Async(target.address, byte, target.bytes, stream_.get()), "filling a buffer");
  ++tally_.host_writes;
}

void Stream::copy(CUdeviceptr target, Span source) {
  if (source.bytes == 0) return;
  check(api().cuMemcpyDtoDAsync_v2(target, source.address, source.bytes, stream_.get()), "copying a buffer");
}

void Stream::copy(const CUDA_MEMCPY3D& rows) {
  check(call(api().cuMemcpy3DAsync_v2, &rows, stream_.get()), "filling a texture's array");
}

void Stream::upload(CUdeviceptr target, std::string_view bytes) {
  if (bytes.empty()) return;
  check(api().cuMemcpyHtoDAsync_v2(target, bytes.data(), bytes.size(), stream_.get()), "uploading a buffer");
  synchronize("uploading a buffer");
  ++tally_.host_writes;
}

void Stream::download(void* target, Span source) {
  if (source.bytes == 0) return;
  // The driver is slow to set up a copy to ordinary memory, and most copies are of a few bytes.
  void* landing = source.bytes <= kLandingBytes ? landing_.data() : target;
  check(api().cuMemcpyDtoHAsync_v2(landing, source.address, source.bytes, stream_.get()), "reading a buffer back");
  synchronize("reading a buffer back");
  if (landing != target) std::memcpy(target, landing, source.bytes);
}

void Stream::record(const Event& event) {
  check(api().cuEventRecord(event.get(), stream_.get()), "recording an event");
}

bool Stream::hold_until(CUdeviceptr word, std::uint32_t value) {
  const CUresult result = api().cuStreamWaitValue32_v2(stream_.get(), word, value, CU_STREAM_WAIT_VALUE_GEQ);
  if (result == CUDA_ERROR_NOT_SUPPORTED) return false;
  check(result, "holding the stream");
  return true;
}

void Stream::synchronize(const char* doing) { check(api().cuStreamSynchronize(stream_.get()), doing); }

Graph Stream::capture(const std::function<void()>& queue) {
  if (api().cuStreamBeginCapture_v2(stream_.get(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL) != CUDA_SUCCESS) return {};
  bool queued = true;
  try {
    queue();
  } catch (const CudaError&) {
    queued = false;
  }
  CUgraph captured = nullptr;
  const bool ended = api().cuStreamEndCapture(stream_.get(), &captured) == CUDA_SUCCESS;
  const Owned<CUgraph, &Api::cuGraphDestroy> graph(captured);
  CUgraphExec executable = nullptr;
  if (!queued || !ended || api().cuGraphInstantiateWithFlags(&executable, captured, 0) != CUDA_SUCCESS) return {};
  return Graph(executable);
}

}  // namespace ptxtune::driver
