#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <string>

#include "recorder/address_book.hpp"

namespace ptxtune::recorder {

/// Keeps what the host last copied from each place on the GPU.
class Results {
 public:
  void before_copy(const Region& source, const recording::Read& read, CUstream stream);
  /// Forgets them, too.
  void write_to(TraceFile& trace);

 private:
  struct Kept {
    recording::Result result;
    std::uint64_t turn = 0;
    std::string bytes;
  };

  std::map<std::pair<recording::MemoryId, std::uint64_t>, Kept> kept_;
  std::uint64_t turns_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace ptxtune::recorder
