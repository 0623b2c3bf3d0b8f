// The file is the length of a JSON header as a little-endian u64, the header, and then the tensors' bytes.
#include <fstream>

#include "arrays/array_archive.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "input/json.hpp"
#include "input/json_node.hpp"

namespace ptxtune {
namespace {

ElementType read_tensor_type(const JsonNode& node) {
  const std::string name = lower_case(node.as<std::string>());
  if (name == "f8_e4m3") return ElementType::kF8E4M3;
  if (name == "f8_e5m2") return ElementType::kF8E5M2;
  if (name.starts_with("f8_")) return ElementType::kU8;
  if (const auto type = parse_element_type(name)) return *type;
  node.expected("an integer or float type");
}

}  // namespace

Array read_safetensors(const fs::path& path, const ChooseArray& choose) {
  const std::string origin = path.string();
  const std::uint64_t file_size = fs::file_size(path);
  std::ifstream file(path, std::ios::binary);
  const auto bytes_at = [&](std::uint64_t offset, std::uint64_t count) {
    const bool inside = offset <= file_size && count <= file_size - offset;
    std::string bytes(inside ? count : 0, '\0');
    if (inside && file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) return bytes;
    throw InputError("{}: the safetensors file is cut short or damaged", origin);
  };

  std::uint64_t header_bytes = 0;
  bytes_at(0, sizeof header_bytes).copy(reinterpret_cast<char*>(&header_bytes), sizeof header_bytes);
  const std::string header_origin = origin + " (its safetensors header)";
  const Json json = parse_json(bytes_at(sizeof header_bytes, std::min(header_bytes, kMaxJsonBytes)), header_origin);
  const JsonNode header(json, header_origin);
  std::vector<std::string> names;
  for (const auto& member : header.members()) {
    if (member.first != "__metadata__") names.push_back(member.first);
  }
  if (names.empty()) header.fail("there is no tensor");

  const JsonNode tensor = header.at(choose(names));
  Array array{.type = read_tensor_type(tensor.at("dtype"))};
  if (const auto name = tensor.at("dtype").as<std::string>();
      array.type == ElementType::kU8 && lower_case(name) != "u8")
    array.lacking_type = name;
  std::vector<std::uint64_t> span;
  tensor.read("shape", array.shape);
  tensor.read("data_offsets", span);
  std::uint64_t needed = size_of(array.type);
  for (const std::uint64_t extent : array.shape) {
    if (__builtin_mul_overflow(needed, extent, &needed)) tensor.fail("the shape is too large");
  }
  if (span.size() != 2 || span[1] < span[0] || span[1] - span[0] != needed) {
    tensor.fail(fmt::format("data_offsets must span the {} bytes that its shape needs", needed));
  }
  array.bytes = bytes_at(sizeof header_bytes + header_bytes + std::min(span[0], file_size), needed);
  return array;
}

}  // namespace ptxtune
