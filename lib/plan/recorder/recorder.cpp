#include "recorder/recorder.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>

#include <utility>
#include "recorder/real.hpp"

namespace ptxtune::recorder {
namespace {

thread_local bool is_watching = false;

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

recording::Shape shape_of(const CUlaunchConfig& config) {
  recording::Shape shape{.grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                         .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                         .shared_bytes = config.sharedMemBytes};
  for (const auto& attribute : std::span(config.attrs, config.numAttrs)) {
    const CUlaunchAttributeValue& value = attribute.value;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.cooperative = value.cooperative != 0;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      shape.programmatic = value.programmaticStreamSerializationAllowed != 0;
  }
  return shape;
}

/// As they lie in the kernel's parameter space. Some libraries pass them so already, in `extra`.
std::string parameter_bytes(const recording::Kernel& kernel, void** parameters, void** extra) {
  if (kernel.sizes.empty()) return {};
  std::string bytes(kernel.offsets.back() + kernel.sizes.back(), '\0');
  const char* packed = nullptr;
  std::size_t packed_size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) packed_size = *static_cast<const std::size_t*>(extra[1]);
  }
  if (packed != nullptr) std::memcpy(bytes.data(), packed, std::min(packed_size, bytes.size()));
  for (std::size_t i = 0; parameters != nullptr && i < kernel.sizes.size(); ++i)
    std::memcpy(&bytes[kernel.offsets[i]], parameters[i], kernel.sizes[i]);
  return bytes;
}

}  // namespace

Recorder::Recorder(const char* folder) : trace(folder), code(trace, addresses, is_set(recording::kCodeVariable)) {
  if (const char* byte = std::getenv(recording::kRepeatableVariable)) fresh_byte = std::strtoul(byte, nullptr, 10);
  if (is_set(recording::kResultsVariable)) results_.emplace();
}

void Recorder::copy(CUdeviceptr source, CUdeviceptr target, std::optional<std::uint64_t> bytes, CUstream stream) {
  const Region* from = addresses.find(source);
  Region* const to = addresses.find(target);
  if (from != nullptr) {
    const std::uint64_t offset = bytes ? source - from->start : 0;
    const recording::Read read{from->memory.id, offset,
                               std::min(bytes.value_or(UINT64_MAX), from->memory.bytes - offset)};
    trace.add(read);
    const bool goes_to_host = to == nullptr || to->memory.host_sees;
    if (results_ && has_launched_ && goes_to_host && read.bytes > 0) results_->before_copy(*from, read, stream);
  }
  stage.before_copy(from, to);
}

CUresult Recorder::launch(const CUlaunchConfig& config, CUfunction function, void** parameters, void** extra,
                          const std::function<CUresult()>& start) {
  if (!std::exchange(has_launched_, true)) {
    trace.begin();
    if (const char* cupti = std::getenv(recording::kTimesVariable)) stopwatch_.emplace(trace, cupti);
    // So late, it runs before the handlers of CUPTI and of the CUDA runtime.
    static const pid_t process = ::getpid();
    std::atexit([] {
      if (::getpid() != process) return;
      if (const Watch watch; watch) watch->settle();
    });
  }
  const KnownKernel& kernel = code.launched(function);
  if (!kernel.has_parameters) trace.add_obstacle("runs on a driver older than 550, which hides kernels' parameters");
  recording::Launch launch{kernel.number, 0, shape_of(config), parameter_bytes(kernel.described, parameters, extra)};
  launch.shape.prefer_shared = kernel.prefers_shared;
  launch.pointers = addresses.pointers_in(launch.parameters);
  for (const recording::Pointer& pointer : launch.pointers)
    std::memset(&launch.parameters[pointer.at], 0,
                pointer.map.shape.empty() ? sizeof(CUdeviceptr) : sizeof(CUtensorMap));
  stage.before(launch, kernel.described);

  const CUresult result = stopwatch_ ? stopwatch_->time(kernel.described.name, config.hStream, start) : start();
  trace.add(launch);
  if (const char* name = "an error"; result != CUDA_SUCCESS) {
    PTXTUNE_REAL(cuGetErrorName)(result, &name);
    trace.add_obstacle("makes a launch of " + kernel.described.name + " that fails with " + name);
  }
  stage.after_launch();
  return result;
}

void Recorder::settle() {
  if (stopwatch_) stopwatch_->settle();
  if (results_) results_->write_to(trace);
  stage.end_stretch();
  trace.flush();
}

Watch::Watch(CUstream stream) {
  static auto& mutex = *new std::mutex;
  static const char* const folder = std::getenv(recording::kFolderVariable);
  static Recorder* const recorder = folder != nullptr ? new Recorder(folder) : nullptr;
  if (recorder == nullptr || is_watching) return;
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream != nullptr) PTXTUNE_REAL(cuStreamIsCapturing)(stream, &capture);
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE) return;
  lock_ = std::unique_lock(mutex);
  recorder_ = recorder;
  is_watching = true;
}

Watch::~Watch() {
  if (recorder_ != nullptr) is_watching = false;
}

}  // namespace ptxtune::recorder
