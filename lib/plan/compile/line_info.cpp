#include "compile/line_info.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ptxtune::compile {
namespace {

/// Calls `visit` with each line, its end included, and the same without leading blanks.
template <typename Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    visit(line, line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
    text.remove_prefix(line.size());
  }
}

bool is_directive(std::string_view statement, std::string_view name) {
  return statement.starts_with(name) && statement.size() > name.size() &&
         (statement[name.size()] == ' ' || statement[name.size()] == '\t');
}

std::string relative_name(const std::filesystem::path& written, const std::vector<std::filesystem::path>& roots) {
  const std::filesystem::path file = (roots.front() / written).lexically_normal();
  for (const auto& root : roots) {
    const std::filesystem::path below = file.lexically_relative(root);
    if (!below.empty() && *below.begin() != "..") return below.string();
  }
  return file.lexically_proximate(roots.front()).string();
}

}  // namespace

std::string with_relative_files(std::string_view ptx, const std::vector<std::filesystem::path>& roots) {
  std::string result;
  result.reserve(ptx.size());
  for_each_line(ptx, [&](std::string_view line, std::string_view statement) {
    if (!is_directive(statement, ".file") || line.find('"') == line.rfind('"')) {
      result += line;
      return;
    }
    const std::size_t start = line.find('"') + 1;
    const std::string_view path = line.substr(start, line.rfind('"') - start);
    result += fmt::format("{}{}\"\n", line.substr(0, start), relative_name(path, roots));
  });
  return result;
}

std::string without_line_info(std::string_view ptx) {
  std::string result;
  result.reserve(ptx.size());
  bool in_strings = false;
  for_each_line(ptx, [&](std::string_view line, std::string_view statement) {
    if (is_directive(statement, ".section") && statement.find(".debug_str") != statement.npos) in_strings = true;
    if (in_strings) {
      in_strings = statement.find('}') == statement.npos;
    } else if (!is_directive(statement, ".loc") && !is_directive(statement, ".file")) {
      result += line;
    }
  });
  return result;
}

}  // namespace ptxtune::compile
