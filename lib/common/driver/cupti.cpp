#include "driver/cupti.hpp"

#include <dlfcn.h>

#include <array>
#include <cmath>

#include "base/cuda_folders.hpp"
#include "base/error.hpp"
#include "base/log.hpp"

namespace ptxtune::driver {
namespace {

// CUPTI's headers are not in the packages that hold cuda.h. Each of its functions takes one struct, which starts with
// its size and a null pointer. These are the fields after those two.
struct NoFields {};
struct Handle {
  void* object;
};
struct ChipName {
  std::size_t device;
  const char* name = nullptr;
};
struct Availability {
  CUcontext context = nullptr;
  std::size_t bytes = 0;
  std::uint8_t* image = nullptr;
};
struct NewEvaluator {
  int kind = 0;  ///< The range profiler.
  const char* chip = nullptr;
  const std::uint8_t* availability = nullptr;
  void* evaluator = nullptr;
};
struct MetricProperties {
  void* evaluator;
  const char* name;
  std::array<const char*, 3> texts{};
  int type = 0;
};
struct MetricList {
  void* evaluator;
  const char* const* names;
  std::size_t count;
};
struct ImageSize {
  void* evaluator;
  std::size_t bytes = 0;
};
struct ImageOf {
  void* object;
  std::size_t bytes;
  std::uint8_t* image;
};
struct NewSession {
  CUcontext context = nullptr;
  void* session = nullptr;
};
struct DataSize {
  void* session;
  const char* const* names;
  std::size_t count;
  std::size_t ranges;
  std::uint32_t tree_nodes;
  std::size_t bytes = 0;
};
struct Configuration {
  void* session;
  std::size_t passes_bytes;
  const std::uint8_t* passes;
  std::size_t data_bytes;
  std::uint8_t* data;
  int range = 0;
  int replay = 3;  ///< We repeat the work. CUPTI would save and restore all memory, and so spoil the caches.
  std::size_t ranges = 1;
  std::uint16_t levels = 1;
  std::uint16_t first_level = 1;
  std::size_t pass = 0;
  std::uint16_t level = 1;
};
struct NamedRange {
  void* session;
  const char* name;
};
struct EndOfPass {
  void* session;
  std::size_t next_pass = 0;
  std::size_t next_level = 0;
  std::uint8_t was_last = 0;
};
struct Decoding {
  void* session;
  std::size_t dropped = 0;
};
struct RangeCount {
  const std::uint8_t* data;
  std::size_t bytes;
  std::size_t ranges = 0;
};
struct Evaluation {
  void* evaluator;
  const std::uint8_t* data;
  std::size_t bytes;
  std::size_t range;
  const char* const* names;
  std::size_t count;
  double* values;
};

constexpr int kCuptiAutoRange = 1;
constexpr int kCuptiUserRange = 2;
constexpr int kCuptiHardwareBusy = 26;
constexpr int kCuptiNoPrivileges = 35;
constexpr int kCuptiOtherSubscriber = 39;
constexpr int kCuptiGuestHasNoPrivileges = 40;
constexpr std::size_t kMostPasses = 200;

std::string how_to_get_cupti() {
  const std::uint32_t major = Device::cuda_version() / 1000;
  return fmt::format(
      "Install a CUDA {} toolkit{}, or `pip install nvidia-cuda-cupti{}`. If it is elsewhere, name it in PTXTUNE_CUPTI",
      major, major == 12 ? " from 12.6 on" : "", major == 12 ? "-cu12" : "");
}

std::string cure_for(int result) {
  if (result == kCuptiNoPrivileges) {
    return "this user may not read them. Run as root, or in a container with CAP_SYS_ADMIN, or have the administrator "
           "set the nvidia module's option NVreg_RestrictProfilingToAdminUsers=0";
  }
  if (result == kCuptiGuestHasNoPrivileges) return "this virtual GPU may not read them. Have its host enable profiling";
  if (result == kCuptiHardwareBusy || result == kCuptiOtherSubscriber)
    return "another profiler holds them. End it, or pause DCGM with `dcgmi profile --pause`";
  return "";
}

}  // namespace

template <typename Fields>
Fields Profiler::call(const char* name, Fields fields, std::size_t bytes) const {
  struct Parameters {
    std::size_t bytes;
    void* reserved;
    Fields fields;
  } parameters{2 * sizeof(void*) + bytes, nullptr, fields};
  const auto function = reinterpret_cast<int (*)(Parameters*)>(::dlsym(library_, name));
  if (function == nullptr) throw MachineError("{} has no range profiler. {}", file_.string(), how_to_get_cupti());
  if (const int result = function(&parameters); result != 0) fail(name, result);
  return parameters.fields;
}

void Profiler::fail(const char* name, int result) const {
  if (const std::string cure = cure_for(result); !cure.empty()) throw MachineError("{}", cure);
  const char* meaning = "an unknown error";
  if (void* describe = ::dlsym(library_, "cuptiGetResultString"))
    reinterpret_cast<int (*)(int, const char**)>(describe)(result, &meaning);
  throw MachineError(
      "{} of {} failed with {}. Use a CUPTI that is no newer than the driver, on a GPU that Nsight Compute can profile",
      name, file_.string(), meaning);
}

Profiler::Profiler(const Device& device, const std::vector<const char*>& metrics) : device_(device) {
  open();
  call("cuptiProfilerInitialize", NoFields{}, 0);
  schedule(metrics);
}

void Profiler::open() {
  const std::string newest = fmt::format("libcupti.so.{}", Device::cuda_version() / 1000);
  const cuda_folders::Paths found = cuda_folders::cupti_libraries();
  for (const std::filesystem::path& file : found) {
    if (file.filename() > newest && found.size() > 1) continue;
    if (library_ != nullptr) ::dlclose(library_);
    library_ = ::dlopen((file_ = file).c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library_ != nullptr && ::dlsym(library_, "cuptiRangeProfilerEnable") != nullptr) break;
  }
  if (library_ == nullptr) throw MachineError("there is no CUPTI that fits the driver. {}", how_to_get_cupti());
  log::debug("CUPTI is {}", file_.string());
  // CUPTI opens this by its name alone, which finds it once it is loaded.
  ::dlopen((file_.parent_path() / "libnvperf_host.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
}

void Profiler::schedule(const std::vector<const char*>& metrics) {
  const char* chip = call("cuptiDeviceGetChipName", ChipName{static_cast<std::size_t>(device_.handle())}).name;
  Availability asked = call("cuptiProfilerGetCounterAvailability", Availability{device_.context()});
  std::vector<std::uint8_t> available(asked.bytes);
  asked.image = available.data();
  call("cuptiProfilerGetCounterAvailability", asked);
  evaluator_ = call("cuptiProfilerHostInitialize", NewEvaluator{.chip = chip, .availability = asked.image}).evaluator;
  for (const char* metric : metrics) {
    try {
      call("cuptiProfilerHostGetMetricProperties", MetricProperties{evaluator_, metric},
           offsetof(MetricProperties, type) + sizeof(int));
      metrics_.push_back(metric);
    } catch (const MachineError&) {
      log::debug("{} lacks {}", chip, metric);
    }
  }
  // All at once, or each would get passes of its own.
  call("cuptiProfilerHostConfigAddMetrics", MetricList{evaluator_, metrics_.data(), metrics_.size()});
  passes_.resize(call("cuptiProfilerHostGetConfigImageSize", ImageSize{evaluator_}).bytes);
  call("cuptiProfilerHostGetConfigImage", ImageOf{evaluator_, passes_.size(), passes_.data()});
}

void Profiler::mark(const std::function<void()>& queue) {
  call("cuptiRangeProfilerPushRange", NamedRange{session_, std::to_string(marked_++).c_str()});
  queue();
  call("cuptiRangeProfilerPopRange", Handle{session_});
}

std::vector<std::uint8_t> Profiler::collect(const Replay& replay) {
  const DataSize wanted{session_, metrics_.data(), metrics_.size(), replay.ranges,
                        static_cast<std::uint32_t>(replay.ranges)};
  std::vector<std::uint8_t> data(call("cuptiRangeProfilerGetCounterDataSize", wanted).bytes);
  call("cuptiRangeProfilerCounterDataImageInitialize", ImageOf{session_, data.size(), data.data()});
  Configuration configuration{session_, passes_.size(), passes_.data(), data.size(), data.data()};
  configuration.range = replay.kind == Ranges::kKernels ? kCuptiAutoRange : kCuptiUserRange;
  configuration.ranges = replay.ranges;
  call("cuptiRangeProfilerSetConfig", configuration, offsetof(Configuration, level) + sizeof configuration.level);
  for (std::size_t pass = 0; pass < kMostPasses; ++pass) {
    replay.prepare();
    marked_ = 0;
    call("cuptiRangeProfilerStart", Handle{session_});
    replay.run();
    if (call("cuptiRangeProfilerStop", EndOfPass{session_}, offsetof(EndOfPass, was_last) + 1).was_last != 0) break;
  }
  call("cuptiRangeProfilerDecodeData", Decoding{session_});
  return data;
}

std::vector<CounterValues> Profiler::count(const Replay& replay) {
  session_ = call("cuptiRangeProfilerEnable", NewSession{device_.context()}).session;
  const std::vector<std::uint8_t> data = collect(replay);
  call("cuptiRangeProfilerDisable", Handle{session_});
  const std::size_t found = call("cuptiRangeProfilerGetCounterDataInfo", RangeCount{data.data(), data.size()}).ranges;
  if (found != replay.ranges)
    throw MachineError("CUPTI counted {} ranges where {} ran. Profile it with Nsight Compute", found, replay.ranges);
  std::vector<CounterValues> ranges(found);
  std::vector<double> values(metrics_.size());
  for (std::size_t range = 0; range < found; ++range) {
    call("cuptiProfilerHostEvaluateToGpuValues",
         Evaluation{evaluator_, data.data(), data.size(), range, metrics_.data(), metrics_.size(), values.data()});
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) ranges[range][metrics_[i]] = values[i];
    }
  }
  return ranges;
}

}  // namespace ptxtune::driver
