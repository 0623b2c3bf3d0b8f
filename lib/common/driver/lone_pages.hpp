#pragma once

#include <cstddef>

#include "driver/device.hpp"
#include "driver/function.hpp"

namespace ptxtune::driver {

/// Whole pages of device memory with none mapped for a long way on either side, so that leaving them faults.
class LonePages {
 public:
  /// Throws CudaError where there is no room, or the driver cannot map pages.
  LonePages(const Device& device, std::size_t least_bytes);
  LonePages(const LonePages&) = delete;
  LonePages& operator=(const LonePages&) = delete;
  ~LonePages() { release(); }

  [[nodiscard]] Span span() const { return mapped_; }

 private:
  void map(const Device& device, std::size_t least_bytes);
  void release() const;

  Span reserved_;
  Span mapped_;
};

}  // namespace ptxtune::driver
