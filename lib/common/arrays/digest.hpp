#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

/// The digests of a plan's checks, on the host. ptx/runner/kernels.cu computes the same on the device.
namespace ptxtune {

/// The sum modulo 2^64 of mix64(word[i] + (i + 1) * kGolden64) over the little-endian 64-bit words of a byte string,
/// the last one padded with zeros, plus mix64(its length). Bytes may be added in pieces of any size.
class ByteDigest {
 public:
  void add(std::string_view bytes);
  [[nodiscard]] std::uint64_t value() const;

 private:
  std::uint64_t sum_ = 0;
  std::uint64_t length_ = 0;
  std::uint64_t partial_ = 0;
};

std::uint64_t byte_digest(std::string_view bytes);

/// Cells are packed into words from the left: two neighbours of at most 4 bytes each make one word, the first in the
/// high half; any other cell is a word alone. Then h = mix64(word[0]), and h = mix64((h + kGolden64) ^ word) for each
/// further word. No cells give 0. A pair of u32 thus hashes to mix64(x * 2^32 + y).
std::uint64_t row_hash(std::span<const std::uint64_t> cells, std::span<const std::size_t> widths);

}  // namespace ptxtune
