#pragma once

#include <cuda.h>

#include <functional>
#include <mutex>
#include <optional>

#include "recorder/code_book.hpp"
#include "recorder/results.hpp"
#include "recorder/stage.hpp"
#include "recorder/stopwatch.hpp"

/// The library that is preloaded into a user's program. It follows the program's calls of the driver.
namespace ptxtune::recorder {

struct Recorder {
  explicit Recorder(const char* folder);

  /// `start` makes the launch.
  CUresult launch(const CUlaunchConfig& config, CUfunction function, void** parameters, void** extra,
                  const std::function<CUresult()>& start);
  /// Either address may be the host's. Without `bytes`, the copy may read any part of its source.
  void copy(CUdeviceptr source, CUdeviceptr target, std::optional<std::uint64_t> bytes, CUstream stream);
  /// Before the context or the process ends.
  void settle();

  TraceFile trace;
  AddressBook addresses{trace};
  CodeBook code;
  Stage stage{trace, addresses};
  std::optional<std::uint8_t> fresh_byte;  ///< What new memory is filled with.

 private:
  bool has_launched_ = false;
  std::optional<Stopwatch> stopwatch_;
  std::optional<Results> results_;
};

/// Holds the process's recorder for one call. It is false where nothing is recorded: when no recording was asked for,
/// inside another such call, and for work that goes into a graph and not to the GPU.
class Watch {
 public:
  explicit Watch(CUstream stream = nullptr);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  explicit operator bool() const { return recorder_ != nullptr; }
  Recorder* operator->() const { return recorder_; }

 private:
  Recorder* recorder_ = nullptr;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace ptxtune::recorder
