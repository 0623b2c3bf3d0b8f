#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "input/limits.hpp"

/// The one place where the bytes of a saved file become text. `origin` names the input in errors.
namespace ptxtune {

/// Whether gzip data or a character that ends early is an error, or gives the text up to there.
enum class CutShort { kRefused, kAllowed };

/// UTF-8 with "\n" line ends, from UTF-8 that may be gzipped or have a byte-order mark. Any other encoding is an
/// InputError that gives the command to convert it.
std::string decode_text(std::string bytes, std::string_view origin, std::uint64_t limit,
                        CutShort cut = CutShort::kRefused);
std::string read_text(const std::filesystem::path& path, std::uint64_t limit, CutShort cut = CutShort::kRefused);

/// A kernel's source or PTX, as the bytes that it has in whatever 8-bit encoding. Only what a compiler could not read
/// is undone: gzip, a UTF-8 byte-order mark, and lines that all end in a carriage return.
std::string as_code(std::string bytes, const std::filesystem::path& path, std::uint64_t limit);
std::string read_code(const std::filesystem::path& path, std::uint64_t limit);

}  // namespace ptxtune
