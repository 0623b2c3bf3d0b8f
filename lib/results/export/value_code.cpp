#include "export/value_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "export/templates.hpp"
#include "formats/formulas_json.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

using formulas::Term;

std::optional<Bits> constant_bits(const formulas::Scalar& scalar) {
  if (formulas::varies(scalar, {})) return std::nullopt;
  return formulas::bits_of(scalar, nullptr);
}

/// The ends of the names in cuda.h, in the order of ElementType.
constexpr std::array<const char*, kTypeNames.size()> kTensorTypes{"UINT8",   "UINT16",  "UINT32", "UINT64",  "UINT8",
                                                                  "UINT16",  "INT32",   "INT64",  "FLOAT16", "BFLOAT16",
                                                                  "FLOAT32", "FLOAT64", "UINT8",  "UINT8",   "UINT8"};

std::string texel_format_name(ElementType type) {
  if (is_float(type)) return type == ElementType::kF16 ? "HALF" : "FLOAT";
  return fmt::format("{}SIGNED_INT{}", is_signed_integer(type) ? "" : "UN", 8 * size_of(type));
}

const char* address_mode_name(const formulas::Texture& sampling, std::size_t axis) {
  constexpr std::array<const char*, Texture::kAddressingNames.size()> kModes{"WRAP", "CLAMP", "MIRROR", "BORDER"};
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

std::pair<std::int64_t, std::int64_t> integer_range(ElementType type) {
  const std::size_t bytes = size_of(type);
  const bool is_signed = is_signed_integer(type);
  const std::int64_t most = type == ElementType::kBool ? 1 : INT64_MAX >> (bytes == 8 ? 0 : 63 - 8 * bytes + is_signed);
  return {is_signed ? -most - 1 : 0, most};
}

Term in_bytes(const Term& elements, ElementType type) {
  return elements * Term(static_cast<std::int64_t>(size_of(type)));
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
  return fmt::format("buffers[{}] + {}", index_of(address.buffer), amount(address.offset_in_bytes()));
}

std::string ValueCode::put(const formulas::Field& field, const std::string& target) const {
  const std::string place = field.at == 0 ? target : fmt::format("{} + {}", target, field.at);
  return std::visit([&](const auto& content) { return put(content, place); }, field.content);
}

std::string ValueCode::put(const formulas::Scalar& scalar, const std::string& target) const {
  using enum ElementType;
  const std::size_t bytes = size_of(scalar.type);
  const auto put_low = [&](const std::string& number) {
    return fill_in("put_number", {{"target", target}, {"number", number}, {"bytes", bytes}});
  };
  if (const std::optional<Bits> bits = constant_bits(scalar)) return put_low(fmt::format("{:#x}ULL", *bits));
  const Term& term = std::get<Term>(scalar.value);
  if (!is_float(scalar.type)) {
    const auto [least, most] = integer_range(scalar.type);
    return put_low(fmt::format("call.within({}, {}, {})", terms_.integer(term), c_integer(least), c_integer(most)));
  }
  const std::string real = terms_.real(term);
  if (bytes >= 4) return put_low(scalar.type == kF64 ? real : fmt::format("static_cast<float>({})", real));
  const int fraction_bits = scalar.type == kF16 ? 10 : scalar.type == kBF16 ? 7 : scalar.type == kF8E4M3 ? 3 : 2;
  return put_low(fmt::format("short_float({}, {}, {}, {})", real, 8 * bytes, fraction_bits, scalar.type != kF8E4M3));
}

std::string ValueCode::put(const formulas::Address& start, const std::string& target) const {
  return fill_in("put_address", {{"target", target}, {"address", address(start)}});
}

std::string ValueCode::put(const formulas::TensorMap& map, const std::string& target) const {
  std::vector<std::string> shape;
  std::vector<std::string> strides;
  std::vector<std::string> box;
  for (std::size_t axis = 0; axis < map.shape.size(); ++axis) {
    shape.push_back(amount(map.shape[axis]));
    box.push_back(count(map.box[axis]));
    if (axis > 0) strides.push_back(amount(in_bytes(map.stride(axis), map.type)));
  }
  return fill_in("put_tensor_map", {{"target", target},
                                    {"address", address(map.start)},
                                    {"type", kTensorTypes.at(static_cast<std::size_t>(map.type))},
                                    {"rank", shape.size()},
                                    {"shape", report::joined(shape, ", ")},
                                    {"strides", report::joined(strides, ", ")},
                                    {"box", report::joined(box, ", ")},
                                    {"interleave", count(map.interleave, 0)},
                                    {"swizzle", count(map.swizzle, 0)},
                                    {"l2_promotion", count(map.l2_promotion, 0)},
                                    {"fill", map.fill == TensorFill::kNan ? "NAN_REQUEST_ZERO_FMA" : "NONE"},
                                    {"element_bytes", size_of(map.type)}});
}

std::string ValueCode::put(const formulas::Texture& texture, const std::string& target) const {
  if (formulas::as_json(texture.array) != Json(0)) {
    throw InputError(
        "the texture of '{}' reads a CUDA array, which a launcher would have to fill in each call; give it array = "
        "false and tune again, or take the configuration from --format header",
        texture.start.buffer);
  }
  return fill_in("put_texture", {{"target", target},
                                 {"address", address(texture.start)},
                                 {"width", count(texture.shape[0])},
                                 {"height", texture.shape.size() > 1 ? count(texture.shape[1]) : "0"},
                                 {"row_bytes", amount(in_bytes(texture.shape[0] * texture.channels, texture.type))},
                                 {"channels", count(texture.channels)},
                                 {"format", texel_format_name(texture.type)},
                                 {"x_addressing", address_mode_name(texture, 0)},
                                 {"y_addressing", address_mode_name(texture, 1)},
                                 {"filter", texture.filter == TextureFilter::kLinear ? "LINEAR" : "POINT"},
                                 {"normalized", texture.normalized},
                                 {"as_integer", !is_float(texture.type) && !texture.as_float}});
}

}  // namespace ptxtune::exporter
