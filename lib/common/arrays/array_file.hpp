#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "arrays/npy.hpp"

/// A buffer's elements from a `.npy`, `.npz`, safetensors or raw little-endian file.
///
/// Any other format that shows what it is, such as text or a PyTorch file, is refused: its bytes would pass for
/// numbers. A u8 or i8 buffer takes any file but `.npy` as its bytes, unless a key asks for an array inside it.
namespace ptxtune {

struct ArrayChoice {
  std::string key;      ///< The array's name in an archive.
  std::string buffer;   ///< Stands in for the key where an archive holds several arrays.
  bool is_raw = false;  ///< Known to be raw or `.npy`, whatever its bytes look like.
};

/// For a file that a plan names. The planner stores elements as `.bin`.
ArrayChoice planned_array(const std::string& path, std::string key, std::string buffer);

/// Throws InputError when the file holds another type than `type`; nothing is converted.
std::string read_elements(const std::filesystem::path& path, ElementType type, const ArrayChoice& choice = {});

/// How many read_elements() would give. Of a `.npy` or raw file, only the start is read.
std::uint64_t count_elements(const std::filesystem::path& path, ElementType type, const ArrayChoice& choice = {});

}  // namespace ptxtune
