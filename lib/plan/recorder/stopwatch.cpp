#include "recorder/stopwatch.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "recorder/real.hpp"

namespace ptxtune::recorder {
namespace {

/// How every release's CUpti_ActivityKernel begins. The build does not need CUPTI's headers.
struct KernelActivity {
  static constexpr std::uint32_t kKind = 10;  ///< CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
  std::uint32_t kind;
  std::array<std::uint32_t, 3> settings;
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::array<std::uint64_t, 9> shape_and_ids;
  const char* name;
};

/// CUPTI reports from a thread of its own, and gives its callbacks no argument of ours.
struct Totals {
  std::mutex mutex;
  std::map<std::string, recording::Time> by_kernel;
  int (*next_record)(std::uint8_t*, std::size_t, const KernelActivity**) = nullptr;

  void add(const std::string& kernel, double ms) {
    const std::lock_guard lock(mutex);
    recording::Time& time = by_kernel[kernel];
    time = {kernel, time.launches + 1, time.ms + ms};
  }
};

Totals& totals() {
  static auto& all = *new Totals;
  return all;
}

void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = std::size_t{256} << 10U;
  *buffer = static_cast<std::uint8_t*>(std::calloc(*bytes, 1));
  *most_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*bytes*/,
                 std::size_t filled) {
  for (const KernelActivity* record = nullptr; totals().next_record(buffer, filled, &record) == 0;) {
    if (record->kind == KernelActivity::kKind && record->name != nullptr && record->end_ns > record->start_ns)
      totals().add(record->name, static_cast<double>(record->end_ns - record->start_ns) / 1e6);
  }
  std::free(buffer);
}

template <typename Function>
bool look_up(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(::dlsym(library, name));
  return function != nullptr;
}

}  // namespace

Stopwatch::Stopwatch(TraceFile& trace, const char* cupti_library) : trace_(trace) {
  // A process can use only one CUPTI, so one that the program has loaded comes first.
  void* library = nullptr;
  for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
    if (library == nullptr) library = ::dlopen(name, RTLD_NOW | RTLD_NOLOAD);
  }
  if (library == nullptr && *cupti_library != '\0') library = ::dlopen(cupti_library, RTLD_NOW);
  int (*set_callbacks)(decltype(&lend_buffer), decltype(&take_buffer)) = nullptr;
  int (*enable)(std::uint32_t) = nullptr;
  if (library != nullptr && look_up(library, "cuptiActivityGetNextRecord", totals().next_record) &&
      look_up(library, "cuptiActivityRegisterCallbacks", set_callbacks) &&
      look_up(library, "cuptiActivityEnable", enable) && set_callbacks(lend_buffer, take_buffer) == 0 &&
      enable(KernelActivity::kKind) == 0) {
    look_up(library, "cuptiActivityFlushAll", flush_cupti_);
  }
}

CUresult Stopwatch::time(const std::string& kernel, CUstream stream, const std::function<CUresult()>& start) {
  constexpr std::size_t kLaunchesAtOnce = 256;
  if (++launches_ % kLaunchesAtOnce == 0) {
    read_pairs(kLaunchesAtOnce);
    write_times();
  }
  PTXTUNE_REAL(cuCtxGetCurrent)(&context_);
  if (flush_cupti_ != nullptr) return start();
  Pair& pair = pairs_.emplace_back(Pair{kernel});
  PTXTUNE_REAL(cuEventCreate)(&pair.begun, CU_EVENT_DEFAULT);
  PTXTUNE_REAL(cuEventCreate)(&pair.ended, CU_EVENT_DEFAULT);
  PTXTUNE_REAL(cuEventRecord)(pair.begun, stream);
  const CUresult result = start();
  PTXTUNE_REAL(cuEventRecord)(pair.ended, stream);
  return result;
}

void Stopwatch::settle() {
  if (context_ == nullptr) return;
  CUcontext callers = nullptr;
  PTXTUNE_REAL(cuCtxGetCurrent)(&callers);
  PTXTUNE_REAL(cuCtxSetCurrent)(std::exchange(context_, nullptr));
  note(PTXTUNE_REAL(cuCtxSynchronize)());
  if (flush_cupti_ != nullptr) flush_cupti_(1);
  read_pairs(0);
  PTXTUNE_REAL(cuCtxSetCurrent)(callers);
  write_times();
}

void Stopwatch::note(CUresult waited) {
  if (waited != CUDA_SUCCESS && waited != CUDA_ERROR_DEINITIALIZED) trace_.add_obstacle("has a kernel that faults");
}

void Stopwatch::read_pairs(std::size_t left) {
  for (; pairs_.size() > left; pairs_.pop_front()) {
    const Pair& pair = pairs_.front();
    float ms = 0;
    note(PTXTUNE_REAL(cuEventSynchronize)(pair.ended));
    PTXTUNE_REAL_AS(cuEventElapsedTime, CUresult(float*, CUevent, CUevent))(&ms, pair.begun, pair.ended);
    totals().add(pair.kernel, ms);
    PTXTUNE_REAL(cuEventDestroy_v2)(pair.begun);
    PTXTUNE_REAL(cuEventDestroy_v2)(pair.ended);
  }
}

void Stopwatch::write_times() {
  const std::lock_guard lock(totals().mutex);
  for (const auto& [kernel, time] : std::exchange(totals().by_kernel, {})) trace_.add(time);
}

}  // namespace ptxtune::recorder
