#include "compile/variant.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace ptxtune::compile {

std::string Variant::family() const {
  std::string text = fmt::format("{} {} {}\n{}\n", arch, only_names, preamble.size(), preamble);
  for (const auto& [name, value] : macros) text += fmt::format("{}={}\n", name, to_string(value));
  return text + knobs;
}

std::string Variant::key() const { return fmt::format("{}\n{}", family(), fmt::join(names, "\n")); }

bool configures_toolkit(std::string_view name) {
  constexpr std::array kPrefixes{"NDEBUG", "CUB_", "CCCL_", "THRUST_", "LIBCUDACXX_", "CUDA_", "_"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void drop_unused_macros(Variant& variant, const Source& source) {
  if (source.is_linked_in && !source.copy) variant.knobs.clear();
  Words used_elsewhere;
  add_words(variant.knobs, used_elsewhere);
  for (const std::string& name : variant.names) add_words(name, used_elsewhere);
  for (const auto& [name, value] : variant.macros) {
    if (const auto* text = std::get_if<std::string>(&value)) add_words(*text, used_elsewhere);
  }
  std::erase_if(variant.macros, [&](const auto& macro) {
    return !source.may_use(macro.first) && !used_elsewhere.contains(macro.first) && !configures_toolkit(macro.first);
  });
}

MacroText::MacroText(const Config& macros) {
  std::string& hide = headers["ptxtune_hide"];
  std::string& restore = headers["ptxtune_restore"];
  // Defined in the text and not with -D, the macros come after the compiler's built-in header and cannot break it.
  for (const auto& [name, value] : macros) {
    const std::string definition = fmt::format("#undef {0}\n#define {0} {1}\n", name, to_string(value));
    definitions += definition;
    if (configures_toolkit(name)) continue;
    hide += fmt::format("#undef {}\n", name);
    restore += definition;
  }
}

/// NVRTC has no `#pragma push_macro`.
std::string shielded(const std::string& text) {
  return fmt::format(R"(#ifdef PTXTUNE_IN_SYSTEM_HEADER
{0}#else
#define PTXTUNE_IN_SYSTEM_HEADER
#include <ptxtune_hide>
{0}#include <ptxtune_restore>
#undef PTXTUNE_IN_SYSTEM_HEADER
#endif
)",
                     text);
}

}  // namespace ptxtune::compile
