#include <fmt/format.h>

#include <algorithm>

#include "export/job.hpp"
#include "export/templates.hpp"
#include "report/escape.hpp"

namespace ptxtune::exporter {
namespace {

/// CMake splits a definition at semicolons, runs generator expressions in it, and drops it if it has a `#`.
bool survives_as_definition(const std::string& name, const std::string& value) {
  const auto harmless = [](char c) {
    return c >= ' ' && c <= '~' && std::string_view("$;[]\\#`").find(c) == std::string_view::npos;
  };
  return !name.empty() && name == report::identifier(name) && std::all_of(value.begin(), value.end(), harmless);
}

std::string definitions_of(const KernelWinners& kernel, std::size_t index) {
  std::string list;
  std::string left_out;
  for (const auto& [name, value] : kernel.winners[index].dims) {
    if (survives_as_definition(name, to_string(value))) {
      list += " " + report::cmake_string(fmt::format("{}={}", name, to_string(value)));
    } else {
      left_out += fill_in("cmake_left_out", {{"name", report::identifier(name)}});
    }
  }
  return left_out + fill_in("cmake_definitions", {{"stem", constants_stem(kernel, index)}, {"definitions", list}});
}

}  // namespace

std::string write_cmake(Job& job) {
  std::string text = fill_in("cmake");
  for (const KernelWinners& kernel : job.winners()) {
    for (const std::string& line : caution_lines(kernel)) text += fill_in("cmake_comment", {{"text", line}});
    for (std::size_t index = 0; index < kernel.winners.size(); ++index) {
      text += '\n';
      for (const auto& [name, value] : constants_of(kernel, index)) {
        const bool is_text = std::holds_alternative<std::string>(value);
        text +=
            fill_in("cmake_variable",
                    {{"name", name}, {"value", is_text ? report::cmake_string(to_string(value)) : to_string(value)}});
      }
      text += definitions_of(kernel, index);
    }
  }
  return text;
}

}  // namespace ptxtune::exporter
