#include "compile/request.hpp"

#include "base/arch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ptxtune::compile {
namespace {

/// Such a macro is meant for the toolkit's headers, which see no other dimension.
bool configures_toolkit(std::string_view name) {
  constexpr std::array kPrefixes{"NDEBUG", "CUB_", "CCCL_", "THRUST_", "LIBCUDACXX_", "CUDA_", "_"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

/// Hides the dimensions while a system header is read, so that one called `T` or `size` does not break it.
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

/// The system headers that the source starts with. They see no dimension, so they can go first and be precompiled.
std::string prefix_of(const Source& source, const Variant& variant) {
  const auto is_seen = [](const auto& macro) { return configures_toolkit(macro.first); };
  if (!source.uses_toolkit || !variant.preamble.empty() || std::ranges::any_of(variant.macros, is_seen)) return {};
  std::string includes;
  for (const std::string& name : leading_includes(source.text)) {
    if (!source.system_headers.contains(name)) break;
    includes += fmt::format("#include <{}>\n", name);
  }
  if (includes.empty()) return {};
  return fmt::format("#define PTXTUNE_IN_SYSTEM_HEADER\n{}#undef PTXTUNE_IN_SYSTEM_HEADER\n#pragma nv_hdrstop\n",
                     includes);
}

/// The names of internal symbols take in the time and the process ID unless the file defines something external that is
/// not a template. This function is never called, and is not in the PTX.
constexpr std::string_view kAnchor = "extern \"C\" __device__ void ptxtune_anchor() {}\n";

bool has_option(const Source& source, std::initializer_list<std::string_view> spellings) {
  return std::ranges::any_of(source.options, [&](const std::string& option) {
    return std::ranges::any_of(spellings, [&](std::string_view spelling) { return option.starts_with(spelling); });
  });
}

std::vector<std::string> options_for(const Source& source, const Variant& variant, const Toolkit& toolkit) {
  std::vector<std::string> options = source.options;
  options.push_back("-arch=" + Arch(variant.arch).virtual_name());
  if (!source.keeps_line_info()) options.emplace_back("-lineinfo");
  // NVRTC's own cache starts the driver in every compiler process, which takes longer than compiling.
  if (toolkit.version >= 12090 && !has_option(source, {"-no-cache", "--no-cache"})) options.emplace_back("--no-cache");
  return options;
}

}  // namespace

void drop_unused_macros(Variant& variant, const Source& source) {
  Words used_elsewhere;
  for (const std::string& name : variant.names) add_words(name, used_elsewhere);
  for (const auto& [name, value] : variant.macros) {
    if (const auto* text = std::get_if<std::string>(&value)) add_words(*text, used_elsewhere);
  }
  std::erase_if(variant.macros, [&](const auto& macro) {
    return !source.may_use(macro.first) && !used_elsewhere.contains(macro.first) && !configures_toolkit(macro.first);
  });
}

Request make_request(const Source& source, const Variant& variant, const Toolkit& toolkit) {
  Request request{.folder = source.folder.string(),
                  .name = source.name,
                  .prefix = prefix_of(source, variant),
                  .text = std::string(kAnchor),
                  .headers = source.decoded_headers,
                  .options = options_for(source, variant, toolkit),
                  .names = variant.names};
  std::string& hide = request.headers["ptxtune_hide"];
  std::string& restore = request.headers["ptxtune_restore"];
  // Defined here and not with -D, the macros come after NVRTC's built-in header and cannot break it.
  for (const auto& [name, value] : variant.macros) {
    const std::string definition = fmt::format("#undef {0}\n#define {0} {1}\n", name, to_string(value));
    request.text += definition;
    if (configures_toolkit(name)) continue;
    hide += fmt::format("#undef {}\n", name);
    restore += definition;
  }
  request.text += fmt::format("{}\n#line 1\n{}\n", variant.preamble, source.text);
  for (const auto& [name, text] : source.system_headers) request.system_headers.emplace(name, shielded(text));
  for (const auto& folder : toolkit.include_folders) request.toolkit_folders.push_back(folder.string());
  return request;
}

}  // namespace ptxtune::compile
