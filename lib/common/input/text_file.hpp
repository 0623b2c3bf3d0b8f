#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "input/limits.hpp"

/// The one place where the bytes of a saved file become text. `origin` names the input in errors.
namespace ptxtune {

/// Whether gzip data that ends early is an error, or gives the text that it holds.
enum class CutShort { kRefused, kAllowed };

/// UTF-8 with "\n" line ends, from UTF-8, UTF-16 or Windows-1252, which may be gzipped.
std::string decode_text(std::string bytes, std::string_view origin, std::uint64_t limit,
                        CutShort cut = CutShort::kRefused);
std::string read_text(const std::filesystem::path& path, std::uint64_t limit, CutShort cut = CutShort::kRefused);

/// A kernel's source or PTX: the file's own bytes, unless a compiler could not read them. That is so with gzip, UTF-16,
/// a byte-order mark, or no line feeds.
std::string as_code(std::string bytes, const std::filesystem::path& path, std::uint64_t limit);
std::string read_code(const std::filesystem::path& path, std::uint64_t limit);

}  // namespace ptxtune
