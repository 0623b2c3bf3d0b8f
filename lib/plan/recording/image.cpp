#include "recording/image.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace ptxtune::recording {
namespace {

constexpr std::uint32_t kWrapperMagic = 0x466243b1;
constexpr std::uint32_t kFatbinMagic = 0xba55ed50;
constexpr std::string_view kElfMagic = "\177ELF\2";

struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const char* fatbin;
};

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t bytes;
};

struct PartHeader {
  static constexpr std::uint16_t kPtx = 1;
  static constexpr std::uint16_t kCubin = 2;
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t arch;
};

template <typename T>
T read_at(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t count = UINT64_MAX) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()), count);
}

/// Zeros where it would lie outside.
template <typename T>
T read_in(std::string_view bytes, std::uint64_t offset) {
  const std::string_view own = slice(bytes, offset, sizeof(T));
  return own.size() == sizeof(T) ? read_at<T>(own.data()) : T{};
}

std::string_view up_to_null(std::string_view text) { return text.substr(0, text.find('\0')); }

std::uint64_t elf_bytes(const char* elf) {
  const auto header = read_at<Elf64_Ehdr>(elf);
  std::uint64_t end = std::max(header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize,
                               header.e_phoff + std::uint64_t{header.e_phnum} * header.e_phentsize);
  for (std::uint64_t i = 0; i < header.e_shnum; ++i) {
    const auto section = read_at<Elf64_Shdr>(elf + header.e_shoff + i * header.e_shentsize);
    if (section.sh_type == SHT_PROGBITS) end = std::max(end, section.sh_offset + section.sh_size);
  }
  return end;
}

class Elf {
 public:
  explicit Elf(std::string_view bytes)
      : bytes_(bytes), header_(bytes.starts_with(kElfMagic) ? read_in<Elf64_Ehdr>(bytes, 0) : Elf64_Ehdr{}) {}

  [[nodiscard]] std::string_view name_of(std::uint64_t index) const {
    return text_in(header_.e_shstrndx, section(index).sh_name);
  }
  [[nodiscard]] std::string_view contents_of(std::string_view name) const {
    for (std::uint64_t index = 0; index < header_.e_shnum; ++index) {
      if (name_of(index) == name) return slice(bytes_, section(index).sh_offset, section(index).sh_size);
    }
    return {};
  }

 private:
  [[nodiscard]] Elf64_Shdr section(std::uint64_t index) const {
    return read_in<Elf64_Shdr>(bytes_, header_.e_shoff + index * header_.e_shentsize);
  }
  [[nodiscard]] std::string_view text_in(std::uint64_t table, std::uint64_t offset) const {
    return up_to_null(slice(bytes_, section(table).sh_offset + offset));
  }

  std::string_view bytes_;
  Elf64_Ehdr header_;
};

std::vector<std::string> variables_in_cubin(const Elf& elf) {
  std::vector<std::string> names;
  const std::string_view symbols = elf.contents_of(".symtab");
  const std::string_view strings = elf.contents_of(".strtab");
  for (std::uint64_t at = 0; at < symbols.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = read_in<Elf64_Sym>(symbols, at);
    const std::string_view home = elf.name_of(symbol.st_shndx);
    if (symbol.st_size > 0 && (home.starts_with(".nv.global") || home == ".nv.constant3"))
      names.emplace_back(up_to_null(slice(strings, symbol.st_name)));
  }
  return names;
}

/// Compilers start a module's own declarations in the first column.
std::vector<std::string> variables_in_ptx(std::string_view text) {
  std::vector<std::string> names;
  for (; !text.empty(); text = slice(text, std::min(text.find('\n'), text.size()) + 1)) {
    std::string_view line = text.substr(0, text.find_first_of("\n[=;"));
    if (line.starts_with(".visible ") || line.starts_with(".weak ")) line.remove_prefix(line.find(' ') + 1);
    if (!line.starts_with(".global ") && !line.starts_with(".const ")) continue;
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    names.emplace_back(line.substr(line.find_last_of(" \t") + 1));
  }
  return names;
}

}  // namespace

std::string_view image_at(const void* address) {
  const char* start = static_cast<const char*>(address);
  if (read_at<std::uint32_t>(start) == kWrapperMagic) start = read_at<Wrapper>(start).fatbin;
  if (read_at<std::uint32_t>(start) == kFatbinMagic) {
    const auto header = read_at<FatbinHeader>(start);
    return {start, header.header_bytes + header.bytes};
  }
  return std::string_view(start).starts_with(kElfMagic) ? std::string_view(start, elf_bytes(start)) : start;
}

std::vector<ImagePart> parts_of(std::string_view image) {
  using Kind = ImagePart::Kind;
  const auto header = read_in<FatbinHeader>(image, 0);
  if (header.magic != kFatbinMagic) return {{image.starts_with("\177ELF") ? Kind::kCubin : Kind::kPtx, 0, image}};
  std::vector<ImagePart> parts;
  for (std::string_view rest = slice(image, header.header_bytes); !rest.empty();) {
    const auto own = read_in<PartHeader>(rest, 0);
    if (own.header_bytes == 0) break;
    const std::string_view bytes = slice(rest, own.header_bytes, own.bytes);
    const auto arch = static_cast<int>(own.arch);
    if (own.compressed_bytes != 0) {
      parts.push_back({Kind::kCompressed, arch, bytes});
    } else if (own.kind == PartHeader::kPtx) {
      parts.push_back({Kind::kPtx, arch, up_to_null(bytes)});
    } else if (own.kind == PartHeader::kCubin) {
      parts.push_back({Kind::kCubin, arch, bytes});
    }
    rest = slice(rest, own.header_bytes + bytes.size());
  }
  return parts;
}

bool is_users_variable(std::string_view name) {
  return std::ranges::none_of(std::initializer_list<std::string_view>{"$", "__", "_ZTV", "_ZTI", "_ZTS"},
                              [&](std::string_view start) { return name.starts_with(start); });
}

std::vector<std::string> variables_in(const ImagePart& part) {
  if (part.kind == ImagePart::Kind::kCompressed) return {};
  std::vector<std::string> names =
      part.kind == ImagePart::Kind::kPtx ? variables_in_ptx(part.bytes) : variables_in_cubin(Elf(part.bytes));
  std::erase_if(names, [](const std::string& name) { return !is_users_variable(name); });
  return names;
}

std::string_view body_of(const ImagePart& part, const std::string& kernel) {
  if (part.kind == ImagePart::Kind::kCubin) return Elf(part.bytes).contents_of(".text." + kernel);
  if (part.kind == ImagePart::Kind::kCompressed) return {};
  const std::string_view rest = slice(part.bytes, part.bytes.find(".entry " + kernel + "("));
  return rest.substr(0, rest.find("\n}\n"));
}

}  // namespace ptxtune::recording
