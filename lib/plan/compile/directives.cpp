#include "compile/directives.hpp"

#include <algorithm>

namespace ptxtune::compile {
namespace {

/// Without leading blanks, block comments and line continuations.
std::string_view skip_blanks(std::string_view text) {
  while (true) {
    if (text.starts_with("/*")) {
      const std::size_t end = text.find("*/", 2);
      text.remove_prefix(end == text.npos ? text.size() : end + 2);
    } else if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) {
      text.remove_prefix(text.find('\n') + 1);
    } else if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else {
      return text;
    }
  }
}

Include read_include(std::string_view operand) {
  const bool quoted = operand.starts_with('"');
  if (!quoted && !operand.starts_with('<')) return {};
  const std::size_t end = operand.find_first_of(quoted ? "\"\n" : ">\n", 1);
  return {std::string(operand.substr(1, end - 1)), quoted};
}

}  // namespace

std::vector<Include> find_includes(std::string_view text) {
  constexpr std::string_view kDirective = "include";
  constexpr std::string_view kQuery = "__has_include";
  std::vector<Include> includes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (std::size_t start = 0; start < text.size(); start = std::min(text.find('\n', start), text.size()) + 1) {
    std::string_view rest = skip_blanks(text.substr(start));
    if (!rest.starts_with('#')) {
      // A directive may follow the end of a comment that began on an earlier line.
      const std::size_t end = rest.substr(0, rest.find('\n')).find("*/");
      if (end == rest.npos) continue;
      rest = skip_blanks(rest.substr(end + 2));
      if (!rest.starts_with('#')) continue;
    }
    rest = skip_blanks(rest.substr(1));
    if (rest.starts_with(kDirective)) includes.push_back(read_include(skip_blanks(rest.substr(kDirective.size()))));
  }
  for (std::size_t at = text.find(kQuery); at != text.npos; at = text.find(kQuery, at + 1)) {
    const std::string_view rest = skip_blanks(text.substr(at + kQuery.size()));
    if (rest.starts_with('(')) includes.push_back(read_include(skip_blanks(rest.substr(1))));
  }
  includes.erase(std::unique(includes.begin(), includes.end()), includes.end());
  return includes;
}

std::vector<std::string> leading_includes(std::string_view text) {
  constexpr std::string_view kDirective = "#include";
  std::vector<std::string> names;
  while (!(text = skip_blanks(text)).empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (line.ends_with('\\')) break;
    if (line.empty() || line.starts_with("//")) {
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      continue;
    }
    if (!line.starts_with(kDirective)) break;
    const std::string_view operand = skip_blanks(line.substr(kDirective.size()));
    if (!operand.starts_with('<') || operand.find('>') == operand.npos) break;
    names.push_back(read_include(operand).name);
    text.remove_prefix(line.size() - operand.size() + operand.find('>') + 1);
  }
  return names;
}

}  // namespace ptxtune::compile
