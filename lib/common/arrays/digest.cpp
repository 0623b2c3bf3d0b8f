#include "arrays/digest.hpp"

#include <cstring>

#include "base/hash.hpp"

namespace ptxtune {

void ByteDigest::add(std::string_view bytes) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  while (at != end) {
    if (length_ % 8 == 0 && end - at >= 8) {
      std::memcpy(&partial_, at, 8);
      at += 8;
      length_ += 8;
    } else {
      partial_ |= std::uint64_t{static_cast<unsigned char>(*at++)} << (8 * (length_++ % 8));
    }
    if (length_ % 8 == 0) {
      sum_ += mix64(partial_ + length_ / 8 * kGolden64);
      partial_ = 0;
    }
  }
}

std::uint64_t ByteDigest::value() const {
  const std::uint64_t last_word = length_ % 8 == 0 ? 0 : mix64(partial_ + (length_ / 8 + 1) * kGolden64);
  return sum_ + last_word + mix64(length_);
}

std::uint64_t byte_digest(std::string_view bytes) {
  ByteDigest digest;
  digest.add(bytes);
  return digest.value();
}

std::uint64_t row_hash(std::span<const std::uint64_t> cells, std::span<const std::size_t> widths) {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const bool first = i == 0;
    std::uint64_t word = cells[i];
    if (i + 1 < cells.size() && widths[i] <= 4 && widths[i + 1] <= 4) word = word << 32U | cells[++i];
    hash = mix64(first ? word : (hash + kGolden64) ^ word);
  }
  return hash;
}

}  // namespace ptxtune
