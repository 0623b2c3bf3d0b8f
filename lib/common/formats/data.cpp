#include "formats/data.hpp"

#include "base/error.hpp"

namespace ptxtune {
namespace {

struct InitialBytes {
  const Buffer& buffer;
  std::uint64_t len;
  const PlanFolder& folder;

  std::string operator()(std::monostate /*none*/) const { return generated(FillInit{}, buffer.type, len); }
  std::string operator()(const auto& generator) const { return generated(generator, buffer.type, len); }

  std::string operator()(const XorshiftInit& xorshift) const {
    if (buffer.type == ElementType::kF32 || buffer.type == ElementType::kU32)
      return generated(xorshift, buffer.type, len);
    throw InputError("buffer '{}': the xorshift generator fills only f32 and u32", buffer.name);
  }

  std::string operator()(const FileInit& file) const {
    const std::filesystem::path path = folder.resolve(file.path);
    std::string bytes = read_elements(path, buffer.type, planned_array(file.path, file.key, buffer.name));
    if (const std::uint64_t held = bytes.size() / size_of(buffer.type); held != len) {
      throw InputError("{}: holds {} elements, but buffer '{}' has {}", path.string(), held, buffer.name, len);
    }
    return bytes;
  }

  std::string operator()(const Record& record) const {
    const std::uint64_t size = len * size_of(buffer.type);
    if (record.bytes.size() > size) {
      throw InputError("buffer '{}' has {} bytes, too few for its {} inline bytes", buffer.name, size,
                       record.bytes.size());
    }
    std::string bytes = record.bytes;
    bytes.resize(size);
    return bytes;
  }
};

}  // namespace

std::string initial_bytes(const Buffer& buffer, std::uint64_t len, const PlanFolder& folder) {
  if (len > kMaxBufferBytes / size_of(buffer.type)) {
    throw InputError("buffer '{}' is larger than the limit of {} bytes", buffer.name, kMaxBufferBytes);
  }
  return varied(std::visit(InitialBytes{buffer, len, folder}, buffer.init), buffer.type, buffer.variation);
}

}  // namespace ptxtune
