#pragma once

#include <list>

#include "driver/handles.hpp"
#include "driver/stream.hpp"
#include "launch/buffer.hpp"

namespace ptxtune::worker {

/// Copies on the device of what buffers have started with. Going back to a set of inputs is then a copy, and so is a
/// buffer that a sweep's problems define alike. Making them again is only slower, so they give way to anything else.
class KeptContents {
 public:
  explicit KeptContents(driver::Stream& stream) : stream_(stream) {}

  /// Does nothing where memory is short.
  void keep(const Buffer& definition, driver::Span contents);
  /// False when it has none for that definition and length.
  bool copy_to(driver::Span target, const Buffer& definition);
  /// False when there was nothing to free.
  bool release();

 private:
  struct Kept {
    Buffer definition;
    std::uint64_t bytes = 0;
    driver::DeviceMemory copy;
  };

  /// Moves it to the front. Null when there is none.
  const Kept* find(const Buffer& definition, std::uint64_t bytes);

  driver::Stream& stream_;
  std::list<Kept> kept_;  ///< The latest first.
};

}  // namespace ptxtune::worker
