#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "driver/device.hpp"

namespace ptxtune::driver {

/// The figures of one range, by the metric's name in Nsight Compute.
using CounterValues = std::map<std::string, double, std::less<>>;

/// Reads hardware counters through CUPTI's range profiler. Each failure is a MachineError that names the fix. After
/// one, the context may be left in the profiler's hands.
class Profiler {
 public:
  /// What is counted apart. Each range runs alone on the GPU.
  enum class Ranges {
    kKernels,
    kMarked,  ///< What mark() is given, and some tens of microseconds around that.
  };
  /// Work that is done again for each pass, since the GPU counts only a few things at once.
  struct Replay {
    Ranges kind = Ranges::kKernels;
    std::size_t ranges = 1;
    std::function<void()> prepare;  ///< It is not counted. Both must wait for what they queue.
    std::function<void()> run;
  };

  /// Opens the first CUPTI that the driver is new enough for. Metrics that this GPU lacks are left out.
  Profiler(const Device& device, const std::vector<const char*>& metrics);

  /// One entry for each range, in their order.
  std::vector<CounterValues> count(const Replay& replay);
  /// For the `run` of a replay with marked ranges.
  void mark(const std::function<void()>& queue);

 private:
  /// Returns the fields as CUPTI left them. `bytes` is where the last of them ends.
  template <typename Fields>
  Fields call(const char* name, Fields fields, std::size_t bytes = sizeof(Fields)) const;
  [[noreturn]] void fail(const char* name, int result) const;
  void open();
  void schedule(const std::vector<const char*>& metrics);
  std::vector<std::uint8_t> collect(const Replay& replay);

  const Device& device_;
  std::filesystem::path file_;
  void* library_ = nullptr;
  void* evaluator_ = nullptr;
  void* session_ = nullptr;
  std::size_t marked_ = 0;  ///< In this pass.
  std::vector<const char*> metrics_;
  std::vector<std::uint8_t> passes_;  ///< Which counters each pass reads.
};

}  // namespace ptxtune::driver
