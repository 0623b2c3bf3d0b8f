#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <string>

#include "recorder/trace_file.hpp"

namespace ptxtune::recorder {

/// Times the program's kernels. CUPTI knows when each began and ended. Without it, a pair of events stands around each
/// launch, which adds a few microseconds.
class Stopwatch {
 public:
  Stopwatch(TraceFile& trace, const char* cupti_library);

  CUresult time(const std::string& kernel, CUstream stream, const std::function<CUresult()>& start);
  /// Waits for all launches, and puts their times into the trace.
  void settle();

 private:
  struct Pair {
    std::string kernel;
    CUevent begun = nullptr;
    CUevent ended = nullptr;
  };

  void read_pairs(std::size_t left);
  void note(CUresult waited);
  void write_times();

  TraceFile& trace_;
  int (*flush_cupti_)(unsigned) = nullptr;
  CUcontext context_ = nullptr;  ///< Of the last launch since settle().
  std::size_t launches_ = 0;
  std::deque<Pair> pairs_;
};

}  // namespace ptxtune::recorder
