#include "arrays/npy.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ptxtune {
namespace {

constexpr std::size_t kMaxNpyAxes = 64;
/// NumPy has one blank here. The second means nothing to any reader, and marks the file as ours.
constexpr std::string_view kOwnEnding = ",  }";

/// NumPy's code without the byte order: "f4".
std::string npy_code(ElementType type) {
  const char kind = is_signed_integer(type) ? 'i' : is_float(type) && !is_foreign_to_numpy(type) ? 'f' : 'u';
  return fmt::format("{}{}", kind, size_of(type));
}

/// What follows `'key':` in the header, a Python dict.
std::string_view npy_field(std::string_view header, std::string_view key, std::string_view origin) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError("{}: the .npy header has no '{}'", origin, key);
  return trimmed(header.substr(colon + 1));
}

void read_npy_type(std::string_view field, std::string_view origin, NpyLayout& layout) {
  if (!field.starts_with('\'') && !field.starts_with('"')) {
    throw InputError("{}: structured arrays are not supported; save one plain array a file", origin);
  }
  const std::string_view descr = field.substr(1, field.find(field[0], 1) - 1);
  layout.big_endian = descr.starts_with('>');
  std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  // Of the types of ml_dtypes, NumPy saves float8_e5m2 as f1, the other 8-bit ones as V1, and bfloat16 as V2.
  if (code == "b1" || code == "f1") {
    layout.type = code == "b1" ? ElementType::kBool : ElementType::kF8E5M2;
    return;
  }
  if (code == "V1") code = "u1";
  if (code == "V2") code = "u2";
  for (const std::string& name : element_type_names()) {
    layout.type = parse_element_type(name).value_or(ElementType::kU8);
    if (npy_code(layout.type) == code) return;
  }
  throw InputError("{}: the dtype '{}' is not supported; convert it to an integer or float type with astype()", origin,
                   excerpt(descr));
}

std::vector<std::uint64_t> read_npy_shape(std::string_view field, std::string_view origin) {
  const auto damaged = [&] { return InputError("{}: the shape in the .npy header is damaged", origin); };
  if (!field.starts_with('(')) throw damaged();
  std::vector<std::uint64_t> shape;
  for (field = trimmed(field.substr(1)); !field.starts_with(')');) {
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), shape.emplace_back());
    if (error != std::errc() || shape.size() > kMaxNpyAxes) throw damaged();
    field.remove_prefix(static_cast<std::size_t>(end - field.data()));
    field.remove_prefix(std::min(field.find_first_not_of("L, "), field.size()));  // Python 2 wrote "3L".
  }
  return shape;
}

void check_npy_length(const NpyLayout& layout, std::uint64_t file_size, std::string_view origin) {
  const bool empty = std::count(layout.shape.begin(), layout.shape.end(), 0) > 0;
  std::uint64_t needed = empty ? 0 : size_of(layout.type);
  for (const std::uint64_t extent : layout.shape) {
    if (__builtin_mul_overflow(needed, extent, &needed)) throw InputError("{}: the .npy shape is too large", origin);
  }
  const std::uint64_t held = file_size - layout.data_offset;
  if (held == needed) return;
  throw InputError("{}: the shape ({}) needs {} bytes of data, but the file has {}{}", origin,
                   fmt::join(layout.shape, ", "), needed, held, held < needed ? "; is it cut short?" : "");
}

std::string to_c_order(const std::string& bytes, const std::vector<std::uint64_t>& shape, std::size_t width) {
  std::vector<std::uint64_t> strides(shape.size(), width);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) strides[axis] = strides[axis - 1] * shape[axis - 1];
  std::vector<std::uint64_t> index(shape.size());
  std::string ordered(bytes.size(), '\0');
  for (std::size_t to = 0, from = 0; to < ordered.size(); to += width) {
    std::memcpy(&ordered[to], &bytes[from], width);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return ordered;
}

}  // namespace

NpyLayout read_npy_layout(std::string_view start, std::uint64_t file_size, std::string_view origin) {
  if (start.starts_with("PK")) throw InputError("{}: this is a .npz archive; save the array with numpy.save", origin);
  if (!start.starts_with(kNpyMagic)) throw InputError("{}: not a .npy file; write it with numpy.save", origin);
  const auto cut = [&] { return InputError("{}: the .npy header is cut short or damaged", origin); };
  if (start.size() < 12) throw cut();
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) throw InputError("{}: .npy version {} is not supported", origin, version);
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, start.data() + 8, length_bytes);

  NpyLayout layout;
  layout.data_offset = 8 + length_bytes + length;
  if (layout.data_offset > std::min({start.size(), file_size, kMaxNpyHeaderBytes})) throw cut();
  const std::string_view header = start.substr(8 + length_bytes, length);
  read_npy_type(npy_field(header, "descr", origin), origin, layout);
  const std::string_view order = npy_field(header, "fortran_order", origin);
  layout.fortran_order = order.starts_with("True");
  if (!layout.fortran_order && !order.starts_with("False")) throw cut();
  layout.shape = read_npy_shape(npy_field(header, "shape", origin), origin);
  check_npy_length(layout, file_size, origin);
  return layout;
}

Array parse_npy(std::string bytes, std::string_view origin) {
  const NpyLayout layout = read_npy_layout(bytes, bytes.size(), origin);
  const std::size_t width = size_of(layout.type);
  bytes.erase(0, layout.data_offset);
  if (layout.big_endian) {
    for (std::size_t at = 0; at < bytes.size(); at += width) std::reverse(&bytes[at], &bytes[at] + width);
  }
  if (layout.fortran_order) bytes = to_c_order(bytes, layout.shape, width);
  return {layout.type, layout.shape, std::move(bytes)};
}

Array read_npy(const fs::path& path) { return parse_npy(read_file(path), path.string()); }

std::string npy_header(ElementType type, const std::vector<std::uint64_t>& shape) {
  std::string dict = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}){}",
                                 size_of(type) == 1 ? '|' : '<', type == ElementType::kBool ? "b1" : npy_code(type),
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "", kOwnEnding);
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPreamble = 10;
  dict.append(kAlignment - 1 - (kPreamble + dict.size()) % kAlignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dict.size() & 0xFFU),
                                       static_cast<char>(dict.size() >> 8U)};
  return std::string(kNpyMagic) + version_and_length + dict;
}

bool has_own_npy_header(std::string_view start) {
  const std::size_t end = start.find(")" + std::string(kOwnEnding));
  return start.starts_with(kNpyMagic) && end < start.find('}', start.find('{'));
}

bool stored_alike(ElementType one, ElementType other) {
  const auto is_bits = [](ElementType type) { return !is_float(type) && type != ElementType::kBool; };
  return one == other || (npy_code(one) == npy_code(other) && (is_bits(one) || is_bits(other)));
}

}  // namespace ptxtune
