#include <fmt/format.h>

#include <algorithm>

#include "report/escape.hpp"
#include "report/export/build_files.hpp"

namespace ptxtune::report {
namespace {

/// CMake splits a definition at semicolons, runs generator expressions in it, and drops it if it has a `#`.
bool survives_as_definition(const std::string& name, const std::string& value) {
  const auto harmless = [](char c) {
    return c >= ' ' && c <= '~' && std::string_view("$;[]\\#`").find(c) == std::string_view::npos;
  };
  return !name.empty() && name == identifier(name) && std::all_of(value.begin(), value.end(), harmless);
}

std::string definitions_of(const KernelWinners& kernel, std::size_t index) {
  std::string list;
  std::string left_out;
  for (const auto& [name, value] : kernel.winners[index].dims) {
    if (survives_as_definition(name, to_string(value))) {
      list += " " + cmake_string(fmt::format("{}={}", name, to_string(value)));
    } else {
      left_out +=
          fmt::format("# WARNING: the next list lacks {}, which CMake cannot pass on intact.\n", identifier(name));
    }
  }
  return fmt::format("{}set({}_TUNED_DEFINITIONS{})\n", left_out, constants_stem(kernel, index), list);
}

}  // namespace

std::string cmake_file(const std::vector<KernelWinners>& kernels) {
  std::string text = "# The winning configurations, written by `ptxtune export`. Do not edit.\n";
  for (const KernelWinners& kernel : kernels) {
    for (const std::string& line : caution_lines(kernel)) text += fmt::format("# {}\n", line);
    for (std::size_t index = 0; index < kernel.winners.size(); ++index) {
      text += '\n';
      for (const auto& [name, value] : constants_of(kernel, index)) {
        const bool is_text = std::holds_alternative<std::string>(value);
        text += fmt::format("set({} {})\n", name, is_text ? cmake_string(to_string(value)) : to_string(value));
      }
      text += definitions_of(kernel, index);
    }
  }
  return text;
}

}  // namespace ptxtune::report
