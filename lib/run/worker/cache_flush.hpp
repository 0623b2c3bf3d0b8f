#pragma once

#include <cstdint>
#include <vector>

#include "driver/device.hpp"
#include "formats/verdicts.hpp"
#include "worker/inspector.hpp"

namespace ptxtune::worker {

/// Empties L2 before a sample, by going over twice as many bytes as it holds.
///
/// Writing them is usual, and what nvbench and Triton do. But lines that a kernel asked to have evicted last survive
/// that, and must be released first. Even then such a kernel pushes fewer of the written lines back to memory than
/// others do, which is worth a few percent. Reading leaves nothing to push back, so it is fair to both kinds.
class CacheFlush {
 public:
  /// Does nothing where the cache is to stay warm.
  CacheFlush(driver::Stream& stream, Inspector& inspector, const driver::Device& device, CacheMode mode);

  void queue(Flush how);
  /// Where the cache is to be warm, brings these into it, if they fit.
  void queue_warming(const std::vector<driver::Span>& spans);

 private:
  driver::Stream& stream_;
  Inspector& inspector_;
  std::uint64_t cache_bytes_;
  driver::DeviceMemory memory_;
};

}  // namespace ptxtune::worker
