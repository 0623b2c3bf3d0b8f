#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "arrays/element_type.hpp"

/// NumPy's file for one array. NumPy has no bf16: such arrays are stored as u16.
namespace ptxtune {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::size_t kMaxNpyHeaderBytes = std::size_t{1} << 16U;

/// Little-endian, in C order.
struct Array {
  ElementType type = ElementType::kU8;
  std::vector<std::uint64_t> shape;
  std::string bytes;
  std::string lacking_type;  ///< The name of a float type that ptxtune lacks, whose elements come as u8.
};

struct NpyLayout {
  ElementType type = ElementType::kU8;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
  std::size_t data_offset = 0;
};

/// `start` is the beginning of a file of `file_size` bytes.
NpyLayout read_npy_layout(std::string_view start, std::uint64_t file_size, std::string_view origin);

/// Takes either byte order and either axis order.
Array parse_npy(std::string bytes, std::string_view origin);
Array read_npy(const std::filesystem::path& path);

/// What precedes the elements in a `.npy` file.
std::string npy_header(ElementType type, const std::vector<std::uint64_t>& shape);

/// True for the start of a file that npy_header() began.
bool has_own_npy_header(std::string_view start);

/// True when NumPy has one dtype for both.
bool stored_alike(ElementType one, ElementType other);

}  // namespace ptxtune
