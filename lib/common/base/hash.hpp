#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ptxtune {

/// SHA-256 as 64 lower-case hex digits.
std::string sha256_hex(std::string_view bytes);

/// XXH3-128 as 32 hex digits: the fast identity of file contents and cache keys.
std::string fingerprint(std::string_view bytes);
/// The same as fingerprint() of the file's bytes, without holding them in memory.
std::string fingerprint_file(const std::filesystem::path& path);

/// XXH3-64, for seeds and record checksums.
std::uint64_t hash64(std::string_view bytes);

/// 16 lower-case hex digits.
std::string hex64(std::uint64_t value);
/// True for just so many digits as these functions write.
bool is_hex(std::string_view text, std::size_t digits);

/// The splitmix64 finaliser.
constexpr std::uint64_t mix64(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

/// The splitmix64 increment.
inline constexpr std::uint64_t kGolden64 = 0x9e3779b97f4a7c15ULL;

}  // namespace ptxtune
