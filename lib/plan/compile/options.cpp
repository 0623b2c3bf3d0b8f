#include "compile/options.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ptxtune::compile {
namespace {

/// Host compilers also take GNU's dialects and the drafts' names.
std::string standard_named(std::string name) {
  if (name.starts_with("gnu++")) name.replace(0, 3, "c");
  return name == "c++1z" ? "c++17" : name == "c++2a" ? "c++20" : name;
}

}  // namespace

std::optional<std::uint32_t> register_limit_of(const std::string& text) {
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size())
    throw InputError("the option --maxrregcount takes a number of registers, not '{}'", excerpt(text));
  return count == 0 ? std::nullopt : std::optional(count);
}

bool Options::has(Spellings spellings) const {
  return std::ranges::any_of(passed, [&](const std::string& option) {
    return std::ranges::any_of(spellings, [&](std::string_view spelling) { return option.starts_with(spelling); });
  });
}

Options sort_options(const Arguments& written, const fs::path& base, const fs::path& source_folder,
                     const Toolkit& toolkit) {
  Options options;
  const auto resolved = [&](const std::string& path) { return fs::weakly_canonical(fs::absolute(base / path)); };
  const auto add_folders = [&](const std::string& list, std::vector<fs::path>& folders) {
    for (const std::string& path : paths_in(list, base)) {
      if (std::ranges::count(toolkit.include_folders, resolved(path)) == 0) folders.push_back(resolved(path));
    }
  };
  Arguments words = deciding_options(written, base);
  for (std::size_t index = 0; index < words.size(); ++index) {
    const auto value_of = [&](Spellings spellings) { return option_value(words, index, spellings); };
    if (const auto own = value_of(kIncludeFolder)) {
      add_folders(*own, options.include_folders);
    } else if (const auto system = value_of(kSystemFolder)) {
      add_folders(*system, options.system_folders);
    } else if (const auto headers = value_of(kPreInclude)) {
      for (const std::string& header : paths_in(*headers, base)) {
        // One that is not at this path is searched for as any header is.
        const bool is_there = !fs::exists(source_folder / header) && fs::exists(resolved(header));
        options.pre_includes.push_back(is_there ? resolved(header).lexically_proximate(source_folder).string()
                                                : header);
        options.passed.push_back("--pre-include=" + options.pre_includes.back());
      }
    } else if (const auto registers = value_of({"--maxrregcount", "-maxrregcount"})) {
      options.register_limit = register_limit_of(*registers);
    } else if (const auto arch =
                   value_of({"--gpu-architecture", "-arch", "--generate-code", "-gencode", "--gpu-code", "-code"})) {
      options.architectures.push_back(*arch);
    } else if (const auto flags = value_of({"--ptxas-options", "-Xptxas"})) {
      for (std::string& option : split(*flags, ", \"")) options.ptxas.push_back(std::move(option));
    } else if (const auto standard = words[index].starts_with("-stdlib") ? std::nullopt : value_of({"--std", "-std"})) {
      options.passed.push_back("-std=" + standard_named(*standard));
    } else if (!words[index].starts_with('-') && words[index].ends_with(".cu") && fs::exists(resolved(words[index]))) {
      options.linked.push_back({resolved(std::exchange(words[index], "")), {}, base});
    } else {
      options.passed.push_back(words[index]);
    }
  }
  for (LinkedFile& other : options.linked) other.options = words;
  // As in the host compilers, a folder that is both kinds is a system one.
  std::erase_if(options.include_folders,
                [&](const fs::path& folder) { return std::ranges::count(options.system_folders, folder) > 0; });
  for (const fs::path& folder : options.include_folders)
    options.passed.push_back("-I" + folder.lexically_proximate(source_folder).string());
  return options;
}

}  // namespace ptxtune::compile
