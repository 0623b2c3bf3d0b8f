#include "compile/options.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ptxtune::compile {
namespace {

std::uint32_t register_count(const std::string& text) {
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count == 0) {
    throw InputError("the option --maxrregcount takes a number of registers, not '{}'", excerpt(text));
  }
  return count;
}

}  // namespace

std::optional<std::string> option_value(const std::vector<std::string>& options, std::size_t& index,
                                        Spellings spellings) {
  for (const std::string_view form : spellings) {
    if (!options[index].starts_with(form)) continue;
    const std::string& option = options[index];
    const std::size_t start = option.find_first_not_of("= ", form.size());
    if (start != option.npos) return option.substr(start);
    if (index + 1 < options.size()) return options[++index];
  }
  return std::nullopt;
}

bool Options::has(Spellings spellings) const {
  return std::ranges::any_of(passed, [&](const std::string& option) {
    return std::ranges::any_of(spellings, [&](std::string_view spelling) { return option.starts_with(spelling); });
  });
}

Options sort_options(const std::vector<std::string>& written, const fs::path& base, const fs::path& source_folder,
                     const Toolkit& toolkit) {
  Options options;
  const auto resolved = [&](const std::string& path) { return fs::weakly_canonical(fs::absolute(base / path)); };
  for (std::size_t index = 0; index < written.size(); ++index) {
    const auto value_of = [&](Spellings spellings) { return option_value(written, index, spellings); };
    if (const auto headers = value_of(kIncludeFolder)) {
      const fs::path folder = resolved(*headers);
      if (std::ranges::find(toolkit.include_folders, folder) != toolkit.include_folders.end()) continue;
      options.passed.push_back("-I" + folder.lexically_proximate(source_folder).string());
      options.include_folders.push_back(folder);
    } else if (const auto header = value_of(kPreInclude)) {
      // One that is not at this path is searched for as any header is.
      const bool is_there = !fs::exists(source_folder / *header) && fs::exists(resolved(*header));
      options.pre_includes.push_back(is_there ? resolved(*header).lexically_proximate(source_folder).string()
                                              : *header);
      options.passed.push_back("--pre-include=" + options.pre_includes.back());
    } else if (const auto registers = value_of({"--maxrregcount", "-maxrregcount"})) {
      options.register_limit = register_count(*registers);
    } else if (const auto arch =
                   value_of({"--gpu-architecture", "-arch", "--generate-code", "-gencode", "--gpu-code", "-code"})) {
      options.architectures.push_back(*arch);
    } else if (const auto flags = value_of({"--ptxas-options", "-Xptxas"})) {
      for (std::string& option : split(*flags, ", \"")) options.ptxas.push_back(std::move(option));
    } else if (!written[index].empty()) {
      options.passed.push_back(written[index]);
    }
  }
  return options;
}

}  // namespace ptxtune::compile
