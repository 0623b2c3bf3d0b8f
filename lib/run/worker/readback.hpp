#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "worker/memory.hpp"

namespace ptxtune::worker {

/// Reads what a run left in the buffers.
class Readback {
 public:
  Readback(driver::Stream& stream, const Memory& memory) : stream_(stream), memory_(memory) {}

  [[nodiscard]] std::string bytes(driver::Span span) const;
  /// The bytes of `count` consecutive values. Throws InputError when they lie outside their buffer.
  [[nodiscard]] std::string values(const DeviceValue& first, std::uint32_t count) const;

  struct Table {
    std::vector<Column> columns;  ///< Each cut to `rows`.
    std::uint64_t rows = 0;
  };
  /// The buffers up to the count, or up to the shortest one's end without a count. Throws a `wrong_result` Rejection
  /// when the count is beyond that.
  [[nodiscard]] Table table(const std::vector<std::string>& buffers, const std::optional<DeviceValue>& count) const;

 private:
  driver::Stream& stream_;
  const Memory& memory_;
};

}  // namespace ptxtune::worker
