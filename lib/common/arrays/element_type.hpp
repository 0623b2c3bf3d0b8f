#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxtune {

enum class ElementType {
  kU8,
  kU16,
  kU32,
  kU64,
  kI8,
  kI16,
  kI32,
  kI64,
  kF16,
  kBF16,
  kF32,
  kF64,
  kF8E4M3,
  kF8E5M2,
  kBool
};
inline constexpr std::array<std::string_view, 15> kTypeNames{
    "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "f8e4m3", "f8e5m2", "bool"};

std::size_t size_of(ElementType type);
bool is_float(ElementType type);
/// True for bf16 and the 8-bit floats. NumPy has no type for them, and f32 holds each value exactly.
bool is_foreign_to_numpy(ElementType type);
bool is_signed_integer(ElementType type);
/// "u8", "bf16" and so on.
std::string_view name_of(ElementType type);
std::optional<ElementType> parse_element_type(std::string_view name);
std::vector<std::string> element_type_names();

/// An element's bytes as a little-endian number, zero-extended.
using Bits = std::uint64_t;

/// Rounds to nearest even for a float type; f8e4m3 has no infinity, and gives NaN for it. Throws InputError when the
/// value does not fit an integer type.
Bits to_bits(ElementType type, double value);
Bits to_bits(ElementType type, std::int64_t value);
double to_double(ElementType type, Bits bits);
/// The largest finite value of a float type.
double largest_float(ElementType type);
/// The bits of a float type's significand that are stored.
int fraction_bits(ElementType type);
/// An integer element, sign-extended if its type is signed.
std::int64_t to_int64(ElementType type, Bits bits);
/// The element as a person reads it: "-3", "0.25", "nan".
std::string element_text(ElementType type, Bits bits);

}  // namespace ptxtune
