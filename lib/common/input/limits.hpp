#pragma once

#include <cstddef>
#include <cstdint>

/// Limits on input; docs/reference/limits.md states them. Sizes apply after decompression.
namespace ptxtune {

inline constexpr std::uint64_t kMaxSpecBytes = std::uint64_t{16} << 20U;
inline constexpr std::uint64_t kMaxJsonBytes = std::uint64_t{512} << 20U;
inline constexpr std::uint64_t kMaxTableBytes = std::uint64_t{1} << 30U;
inline constexpr int kMaxNesting = 64;
inline constexpr std::uint64_t kMaxJsonValues = 25'000'000;
inline constexpr std::uint64_t kMaxJsonKeys = 2'000'000;  ///< In one object.
inline constexpr std::size_t kMaxTextCells = 16'000'000;
inline constexpr std::size_t kMaxUnsignedCells = 128'000'000;

}  // namespace ptxtune
