#include "spec/type_spelling.hpp"

#include <array>

#include "compile/tokens.hpp"
#include "input/text_file.hpp"

namespace ptxtune::spec {

Config spelt_for(const SourceSpec& source, Config strings) {
  // In the order of ElementType.
  constexpr std::array<const char*, kTypeNames.size()> kCppTypes{
      "unsigned char", "unsigned short", "unsigned int", "unsigned long long", "signed char", "short",
      "int",           "long long",      "__half",       "__nv_bfloat16",      "float",       "double",
      "__nv_fp8_e4m3", "__nv_fp8_e5m2",  "bool"};
  for (auto& [name, value] : strings) {
    const std::optional<ElementType> type = parse_element_type(to_string(value));
    if (!type || source.is_ptx) continue;
    compile::NameUses uses;
    uses.add(read_code(source.file, kMaxJsonBytes));
    if (!uses.in_code.contains(to_string(value))) value = std::string(kCppTypes.at(static_cast<std::size_t>(*type)));
  }
  return strings;
}

}  // namespace ptxtune::spec
