#include "compile/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/arch.hpp"
#include "compile/directives.hpp"

namespace ptxtune::compile {
namespace {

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

std::vector<std::string> options_for(const Source& source, const Variant& variant, const Toolkit& toolkit) {
  std::vector<std::string> options = source.options.passed;
  options.push_back("-arch=" + Arch(variant.arch).virtual_name());
  if (!source.options.asks_for_lines()) options.emplace_back("-lineinfo");
  // NVRTC's own cache starts the driver in every compiler process, which takes longer than compiling.
  if (toolkit.version >= 12090 && !source.options.has({"-no-cache", "--no-cache"})) options.emplace_back("--no-cache");
  return options;
}

}  // namespace

Request make_request(const Source& source, const Variant& variant, const Toolkit& toolkit) {
  MacroText macros(variant.macros);
  Request request{.folder = source.working_folder().string(),
                  .name = source.name,
                  .prefix = prefix_of(source, variant),
                  .text = fmt::format("{}{}{}{}\n#line 1\n{}\n", kAnchor, variant.knobs, macros.definitions,
                                      variant.preamble, source.text),
                  .headers = std::move(macros.headers),
                  .system_folders = source.system_folders(),
                  .options = options_for(source, variant, toolkit),
                  .names = variant.names};
  if (!variant.knobs.empty() && !source.options.pre_includes.empty()) {
    request.headers["ptxtune_knobs"] = variant.knobs;
    request.options.insert(request.options.begin(), "--pre-include=ptxtune_knobs");
  }
  for (const auto& [name, text] : source.system_headers) request.system_headers.emplace(name, shielded(text));
  for (const auto& folder : toolkit.include_folders) request.toolkit_folders.push_back(folder.string());
  return request;
}

void ask_for_cubin(Request& request, const Source& source, const Variant& variant) {
  request.wants_cubin = true;
  const Arch arch(variant.arch);
  std::ranges::replace(request.options, "-arch=" + arch.virtual_name(), "-arch=" + arch.name());
  if (!source.options.asks_for_lines()) std::erase(request.options, "-lineinfo");
  for (const std::string& option : source.options.ptxas) request.options.push_back("--ptxas-options=" + option);
  if (const auto limit = source.options.register_limit)
    request.options.push_back(fmt::format("--maxrregcount={}", *limit));
}

}  // namespace ptxtune::compile
