#pragma once

#include <memory>
#include <string>
#include <vector>

#include "driver/texture_object.hpp"
#include "launch/buffer.hpp"

namespace ptxtune::worker {

/// Makes tensor maps and textures. A texture lives until its buffer moves, so that candidates share it.
class Descriptors {
 public:
  explicit Descriptors(driver::Stream& stream) : stream_(stream) {}

  /// The bytes of the patch's descriptor, which starts `offset` bytes into `buffer`. Throws an `over_limit` Rejection
  /// for one that cannot be made.
  std::string bytes(const Patch& patch, driver::Span buffer, std::uint64_t offset);
  /// Ends the textures of a buffer that has moved.
  void forget(const std::string& buffer);
  /// Queues new copies for the textures that read one, after the buffer's contents were set.
  void refresh(const std::string& buffer) const;

 private:
  struct Made {
    Patch patch;  ///< Without its place in a record.
    std::unique_ptr<driver::TextureObject> texture;
  };

  std::string make(const Patch& patch, CUdeviceptr address);

  driver::Stream& stream_;
  std::vector<Made> textures_;
};

}  // namespace ptxtune::worker
