#include "export/value_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "expr/plain_text.hpp"

namespace ptxtune::ship {
namespace {

using formulas::Term;

std::optional<Bits> constant_bits(const formulas::Scalar& scalar) {
  if (!scalar.value.names().empty()) return std::nullopt;
  return formulas::bits_of(scalar, nullptr);
}

/// The ends of the names in cuda.h, in the order of ElementType.
constexpr std::array<std::string_view, kTypeNames.size()> kTensorTypes{
    "UINT8",   "UINT16",   "UINT32",  "UINT64",  "UINT8", "UINT16", "INT32", "INT64",
    "FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64", "UINT8", "UINT8",  "UINT8"};

std::string texel_format_name(ElementType type) {
  if (is_float(type)) return type == ElementType::kF16 ? "CU_AD_FORMAT_HALF" : "CU_AD_FORMAT_FLOAT";
  return fmt::format("CU_AD_FORMAT_{}SIGNED_INT{}", is_signed_integer(type) ? "" : "UN", 8 * size_of(type));
}

std::string_view address_mode_name(const Texture& sampling, std::size_t axis) {
  constexpr std::array<std::string_view, Texture::kAddressingNames.size()> kModes{"WRAP", "CLAMP", "MIRROR", "BORDER"};
  if (sampling.addressing.empty()) return "CLAMP";
  return kModes.at(static_cast<std::size_t>(sampling.addressing[std::min(axis, sampling.addressing.size() - 1)]));
}

}  // namespace

std::optional<std::string> constant_bytes(const formulas::Value& value) {
  std::string bytes(value.bytes, '\0');
  for (const formulas::Field& field : value.fields) {
    const auto* scalar = std::get_if<formulas::Scalar>(&field.content);
    const std::optional<Bits> bits = scalar != nullptr ? constant_bits(*scalar) : std::nullopt;
    if (!bits) return std::nullopt;
    std::memcpy(&bytes[field.at], &*bits, field.bytes());
  }
  return bytes;
}

Term product(const Term& a, const Term& b) {
  return expr::simplified(Term(fmt::format("({}) * ({})", a.text(), b.text()), expr::Dialect::kPython));
}

Term in_bytes(const Term& elements, ElementType type) {
  return product(elements, Term(static_cast<std::int64_t>(size_of(type))));
}

std::size_t ValueCode::index_of(const std::string& buffer) const {
  const auto found = std::ranges::find(buffers_, buffer, &formulas::Buffer::name);
  if (found == buffers_.end()) throw InputError("the plan's formulas lack the buffer '{}'; plan again", buffer);
  return found - buffers_.begin();
}

std::string ValueCode::amount(const Term& term) const { return fmt::format("call.amount({})", terms_.integer(term)); }

std::string ValueCode::count(const Term& term, int least) const {
  return fmt::format("call.count({}, {})", terms_.integer(term), least);
}

std::string ValueCode::address(const formulas::Address& address) const {
  return fmt::format("buffers[{}] + {}", index_of(address.buffer), amount(address.offset));
}

std::string ValueCode::put(const formulas::Field& field, const std::string& target) const {
  const std::string place = field.at == 0 ? target : fmt::format("{} + {}", target, field.at);
  return std::visit([&](const auto& content) { return put(content, place); }, field.content);
}

std::string ValueCode::put(const formulas::Scalar& scalar, const std::string& target) const {
  using enum ElementType;
  const std::size_t bytes = size_of(scalar.type);
  const auto put_low = [&](const std::string& number) {
    return fmt::format("put({}, {}, {});", target, number, bytes);
  };
  if (const std::optional<Bits> bits = constant_bits(scalar)) return put_low(fmt::format("{:#x}ULL", *bits));
  if (!is_float(scalar.type)) {
    const bool is_signed = is_signed_integer(scalar.type);
    const std::int64_t most = scalar.type == kBool ? 1 : INT64_MAX >> (bytes == 8 ? 0 : 63 - 8 * bytes + is_signed);
    return put_low(fmt::format("call.within({}, {}, {})", terms_.integer(scalar.value),
                               c_integer(is_signed ? -most - 1 : 0), c_integer(most)));
  }
  const std::string real = terms_.real(scalar.value);
  if (bytes >= 4) return put_low(scalar.type == kF64 ? real : fmt::format("static_cast<float>({})", real));
  const int fraction_bits = scalar.type == kF16 ? 10 : scalar.type == kBF16 ? 7 : scalar.type == kF8E4M3 ? 3 : 2;
  return put_low(fmt::format("short_float({}, {}, {}, {})", real, 8 * bytes, fraction_bits, scalar.type != kF8E4M3));
}

std::string ValueCode::put(const formulas::Address& start, const std::string& target) const {
  return fmt::format("put({}, {});", target, address(start));
}

std::string ValueCode::put(const formulas::TensorMap& map, const std::string& target) const {
  std::vector<std::string> shape;
  std::vector<std::string> strides;
  std::vector<std::string> box;
  Term dense(1);
  for (std::size_t axis = 0; axis < map.shape.size(); ++axis) {
    shape.push_back(amount(map.shape[axis]));
    box.push_back(count(map.box[axis]));
    if (axis > 0) strides.push_back(amount(in_bytes(map.strides.empty() ? dense : map.strides[axis - 1], map.type)));
    dense = product(dense, map.shape[axis]);
  }
  return fmt::format(
      "put_tensor_map(call, {}, {{{}, CU_TENSOR_MAP_DATA_TYPE_{}, {}, {{{}}}, {{{}}}, {{{}}}, {}, {}, {}, "
      "CU_TENSOR_MAP_FLOAT_OOB_FILL_{}, {}}});",
      target, address(map.start), kTensorTypes.at(static_cast<std::size_t>(map.type)), shape.size(),
      fmt::join(shape, ", "), fmt::join(strides, ", "), fmt::join(box, ", "), count(map.interleave, 0),
      count(map.swizzle, 0), count(map.l2_promotion, 0),
      map.fill == TensorMap::Fill::kNan ? "NAN_REQUEST_ZERO_FMA" : "NONE", size_of(map.type));
}

std::string ValueCode::put(const formulas::Texture& texture, const std::string& target) const {
  if (formulas::as_json(texture.array) != Json(0)) {
    throw InputError(
        "the texture of '{}' reads a CUDA array, which a launcher would have to fill in each call; give it array = "
        "false and tune again, or take the configuration from --format header",
        texture.start.buffer);
  }
  const Texture& sampling = texture.sampling;
  const bool as_integer = !is_float(texture.type) && !sampling.as_float;
  return fmt::format(
      "put_texture(call, {}, {{{}, {}, {}, {}, {}, {}, {{CU_TR_ADDRESS_MODE_{}, CU_TR_ADDRESS_MODE_{}}}, "
      "CU_TR_FILTER_MODE_{}, 0{}{}}});",
      target, address(texture.start), count(texture.shape[0]), texture.shape.size() > 1 ? count(texture.shape[1]) : "0",
      amount(in_bytes(product(texture.shape[0], texture.channels), texture.type)), count(texture.channels),
      texel_format_name(texture.type), address_mode_name(sampling, 0), address_mode_name(sampling, 1),
      sampling.filter == Texture::Filter::kLinear ? "LINEAR" : "POINT",
      sampling.normalized ? " | CU_TRSF_NORMALIZED_COORDINATES" : "", as_integer ? " | CU_TRSF_READ_AS_INTEGER" : "");
}

}  // namespace ptxtune::ship
