#include "formats/machine_code.hpp"

#include <elf.h>

#include <cstdint>
#include <cstring>

namespace ptxtune {
namespace {

bool is_whole_elf(std::string_view bytes) {
  Elf64_Ehdr header{};
  if (bytes.size() < sizeof header || !bytes.starts_with(ELFMAG)) return false;
  std::memcpy(&header, bytes.data(), sizeof header);
  const auto holds = [&](std::uint64_t start, std::uint64_t count, std::uint64_t each) {
    return start <= bytes.size() && count * each <= bytes.size() - start;
  };
  return header.e_ident[EI_CLASS] != ELFCLASS64 || (holds(header.e_shoff, header.e_shnum, header.e_shentsize) &&
                                                    holds(header.e_phoff, header.e_phnum, header.e_phentsize));
}

bool is_whole_fatbin(std::string_view bytes) {
  constexpr std::uint32_t kMagic = 0xba55ed50;
  struct Header {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t own_bytes;
    std::uint64_t bytes_after;
  } header{};
  if (bytes.size() < sizeof header) return false;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header.magic == kMagic && header.own_bytes <= bytes.size() &&
         header.bytes_after <= bytes.size() - header.own_bytes;
}

}  // namespace

bool is_machine_code(std::string_view bytes) { return is_whole_elf(bytes) || is_whole_fatbin(bytes); }

}  // namespace ptxtune
