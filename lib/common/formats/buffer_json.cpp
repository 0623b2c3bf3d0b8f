#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "formats/data.hpp"
#include "formats/wire.hpp"

namespace ptxtune::wire {
namespace {

/// Tools that hold numbers as doubles, such as jq, would round a larger integer.
constexpr std::int64_t kLargestExactInteger = std::int64_t{1} << 53U;

Json float_element_json(ElementType type, Bits bits) {
  const double value = to_double(type, bits);
  std::string text = element_text(type, bits);
  if (std::isinf(value) || bits == to_bits(type, std::nan(""))) return text;
  if (std::isnan(value)) return fmt::format("0x{:x}", bits);
  double shortest = 0;  // 0.1 rather than 0.10000000149011612.
  std::from_chars(text.data(), text.data() + text.size(), shortest);
  return to_bits(type, shortest) == bits ? shortest : value;
}

Bits read_float_element(const JsonNode& node, ElementType type) {
  const Json& json = node.json();
  if (json.is_number()) {
    const Bits bits = to_bits(type, json.get<double>());
    if (!std::isfinite(to_double(type, bits))) node.expected(fmt::format("a number that fits {}", name_of(type)));
    return bits;
  }
  if (json == "nan") return to_bits(type, std::nan(""));
  if (json == "inf" || json == "-inf") return to_bits(type, json == "inf" ? HUGE_VAL : -HUGE_VAL);
  if (json.is_string() && node.as<std::string>().starts_with("0x")) {
    const auto bits = node.as<Bits>();
    if (size_of(type) == sizeof bits || bits >> (8 * size_of(type)) == 0) return bits;
  }
  node.expected(fmt::format(R"(a number, "nan", "inf", "-inf" or the bits of an {} as "0x...")", name_of(type)));
}

Json patch_json(const Patch& patch) {
  if (patch.has_descriptor())
    return JsonObject().add("offset", patch.offset).add("descriptor", descriptor_json(patch)).take();
  const bool address = !patch.buffer.empty();
  return JsonObject()
      .add("offset", patch.offset)
      .add_unless_empty("buffer", patch.buffer)
      .add_if(!address || patch.type != ElementType::kU64, "type", name_of(patch.type))
      .add_if(!address || patch.value != Patch().value, "value", quantity_json(patch.value))
      .take();
}

Patch read_patch(const JsonNode& node) {
  if (const auto descriptor = node.find("descriptor")) {
    node.allow_only({"offset", "descriptor"});
    Patch patch = read_descriptor(*descriptor);
    patch.offset = node.at("offset").as<std::uint64_t>();
    return patch;
  }
  node.allow_only({"offset", "buffer", "type", "value", "descriptor"});
  Patch patch{.offset = node.at("offset").as<std::uint64_t>()};
  node.read("buffer", patch.buffer);
  node.read("type", patch.type, read_word<ElementType>);
  node.read("value", patch.value, read_quantity);
  return patch;
}

std::string read_hex(const JsonNode& node) {
  std::string digits = node.as<std::string>();
  std::erase(digits, ' ');
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    std::uint8_t byte = 0;
    const char* const pair = &digits[at];
    if (at + 1 == digits.size() || std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) {
      node.expected("two hex digits for each byte");
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

Json init_json(const Init& init, ElementType type) {
  JsonObject object;
  return std::visit(
      Overloaded{
          [](std::monostate) { return Json(); },
          [&](const FillInit& fill) {
            return object.add("kind", "fill").add("value", element_json(type, fill.value)).take();
          },
          [&](const IotaInit&) { return object.add("kind", "iota").take(); },
          [&](const RandomInit& random) {
            object.add("kind", "random").add("seed", std::to_string(random.seed));
            return object.add("min", random.min).add("max", random.max).add_if(random.stated, "stated", true).take();
          },
          [&](const NormalInit& normal) {
            object.add("kind", "normal").add("seed", std::to_string(normal.seed));
            return object.add("mean", normal.mean).add("deviation", normal.deviation).take();
          },
          [&](const XorshiftInit& xorshift) {
            object.add("kind", "xorshift").add("seed", std::to_string(xorshift.seed));
            return object.add("modulo", element_json(ElementType::kU64, xorshift.modulo)).take();
          },
          [&](const FileInit& file) {
            object.add("kind", "file").add("path", file.path).add_unless_empty("key", file.key);
            if (file.loan) object.add("lent", file.loan->handle).add("offset", file.loan->offset);
            return object.take();
          },
          [](const Record& record) { return record_json("bytes", record); },
      },
      init);
}

/// The forms that a spec has: "zeros", "iota", "random", "normal", {"value": 1} and {"file": "x.npy"}.
Init read_short_init(const JsonNode& node, const Buffer& buffer) {
  if (node.json().is_string()) {
    static constexpr auto kWords = word_list("zeros", "iota", "random", "normal");
    const std::string_view word = kWords[node.one_of(kWords)];
    if (word == "random") return default_random(buffer.name, buffer.type);
    if (word == "normal") return default_normal(buffer.name);
    return word == "iota" ? Init(IotaInit{}) : Init(FillInit{});
  }
  node.allow_only({"kind", "value", "file"});
  if (node.members().size() != 1) node.expected("`kind`, or one of `value` and `file`");
  if (const auto file = node.find("file")) return FileInit{file->as<std::string>()};
  return FillInit{read_element(node.at("value"), buffer.type)};
}

RandomInit read_random_init(const JsonNode& node, const Buffer& buffer) {
  node.allow_only({"kind", "seed", "min", "max", "stated"});
  RandomInit random = default_random(buffer.name, buffer.type);
  node.read("seed", random.seed);
  node.read("min", random.min);
  node.read("max", random.max);
  node.read("stated", random.stated);
  return random;
}

NormalInit read_normal_init(const JsonNode& node, const Buffer& buffer) {
  node.allow_only({"kind", "seed", "mean", "deviation"});
  NormalInit normal = default_normal(buffer.name);
  node.read("seed", normal.seed);
  node.read("mean", normal.mean);
  node.read("deviation", normal.deviation);
  return normal;
}

Init read_init(const JsonNode& node, const Buffer& buffer) {
  if (node.json().is_string() || !node.find("kind")) return read_short_init(node, buffer);
  static constexpr auto kKinds = word_list("fill", "iota", "random", "normal", "xorshift", "file", "bytes");
  const std::string_view kind = kKinds[node.at("kind").one_of(kKinds)];
  if (kind == "bytes") return read_record(node);
  if (kind == "random") return read_random_init(node, buffer);
  if (kind == "normal") return read_normal_init(node, buffer);
  if (kind == "fill") {
    node.allow_only({"kind", "value"});
    return FillInit{read_element(node.at("value"), buffer.type)};
  }
  if (kind == "file") {
    node.allow_only({"kind", "path", "key", "lent", "offset"});
    FileInit file{node.at("path").as<std::string>()};
    node.read("key", file.key);
    if (const auto handle = node.find("lent")) {
      Loan& loan = file.loan.emplace(Loan{handle->as<std::string>()});
      if (!is_hex(loan.handle, 2 * Loan::kHandleBytes)) handle->expected("a CUDA IPC handle, in 128 hex digits");
      node.read("offset", loan.offset);
    }
    return file;
  }
  if (kind == "xorshift") {
    node.allow_only({"kind", "seed", "modulo"});
    XorshiftInit xorshift{.seed = node.at("seed").as<std::uint64_t>()};
    node.read("modulo", xorshift.modulo);
    return xorshift;
  }
  node.allow_only({"kind"});
  return IotaInit{};
}

}  // namespace

Json element_json(ElementType type, Bits bits) {
  if (is_float(type)) return float_element_json(type, bits);
  const std::int64_t value = to_int64(type, bits);
  const std::int64_t least = is_signed_integer(type) ? -kLargestExactInteger : 0;
  return value >= least && value <= kLargestExactInteger ? Json(value) : Json(element_text(type, bits));
}

Bits read_element(const JsonNode& node, ElementType type) {
  if (is_float(type)) return read_float_element(node, type);
  if (type == ElementType::kBool && node.json().is_boolean()) return node.as<bool>() ? 1 : 0;
  if (type == ElementType::kU64) return node.as<std::uint64_t>();
  const auto value = node.as<std::int64_t>();
  try {
    return to_bits(type, value);
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

Json quantity_json(const Quantity& quantity) {
  return std::visit([](const auto& held) { return Json(held); }, quantity);
}

Quantity read_quantity(const JsonNode& node) {
  if (node.json().is_string()) return node.as<std::string>();
  return node.as<std::int64_t>();
}

Json record_json(std::string_view kind, const Record& record) {
  const auto* const bytes = reinterpret_cast<const unsigned char*>(record.bytes.data());
  return JsonObject()
      .add("kind", kind)
      .add("hex", fmt::format("{:02x}", fmt::join(bytes, bytes + record.bytes.size(), "")))
      .add_list("patches", record.patches, patch_json)
      .take();
}

Record read_record(const JsonNode& node) {
  node.allow_only({"kind", "hex", "patches"});
  Record record{.bytes = read_hex(node.at("hex"))};
  node.read_list("patches", record.patches, read_patch);
  return record;
}

Buffer read_buffer(const JsonNode& node) {
  node.allow_only({"name", "type", "len", "role", "init"});
  Buffer buffer{.name = node.at("name").as<std::string>(),
                .type = read_word<ElementType>(node.at("type")),
                .len = read_quantity(node.at("len")),
                .role = read_word<Role>(node.at("role"))};
  if (const auto init = node.find("init")) buffer.init = read_init(*init, buffer);
  return buffer;
}

}  // namespace ptxtune::wire

namespace ptxtune {

Json as_json(const Buffer& buffer) {
  return JsonObject()
      .add("name", buffer.name)
      .add("type", name_of(buffer.type))
      .add("len", wire::quantity_json(buffer.len))
      .add("role", name_of(buffer.role))
      .add_if(!std::holds_alternative<std::monostate>(buffer.init), "init", wire::init_json(buffer.init, buffer.type))
      .take();
}

}  // namespace ptxtune
