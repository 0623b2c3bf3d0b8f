#include <algorithm>
#include <utility>

#include "input/json.hpp"

namespace ptxtune {
namespace {

/// An object or a list of words that is no longer than this stays on one line. Lists of numbers always do.
constexpr std::size_t kInlineWidth = 100;

std::string dumped(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Json::dump() gives each number a line of its own. This joins the lines of the short lists and objects that hold no
/// others, and starts every other line with `margin`. Without a margin, `value` is the document, which is never joined.
void append_laid_out(std::string& out, const Json& value, std::string_view margin) {
  const std::string text = dumped(value, 2);
  std::size_t opened = std::string::npos;  // Where in `out` the items start that may yet be joined.
  std::string joined;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line(&text[start], end - start);
    const std::string_view item = line.substr(line.find_first_not_of(' '));
    if (opened != std::string::npos && (item.front() == '}' || item.front() == ']')) {
      out.resize(std::exchange(opened, std::string::npos));
      (out += joined) += item;
      continue;
    }
    if (start > 0) (out += '\n') += margin;
    out += line;
    if (item.back() == '{' || item.back() == '[') {
      if (start > 0 || !margin.empty()) opened = out.size();
      joined.clear();
    } else if (opened != std::string::npos) {
      if (!joined.empty()) joined += ' ';
      joined += item;
      const std::string_view bare = item.substr(0, item.size() - (item.back() == ',' ? 1 : 0));
      const bool too_wide = item.front() == '"' && joined.size() >= kInlineWidth;
      if (too_wide || bare.back() == '}' || bare.back() == ']') opened = std::string::npos;
    }
  }
}

}  // namespace

std::string format_json(const Json& value) {
  std::string out;
  append_laid_out(out, value, "");
  return out += '\n';
}

std::string format_json(const Json& head, std::string_view list, std::size_t count,
                        const std::function<Json(std::size_t)>& element) {
  Json document = head;
  document[std::string(list)] = Json::array();
  std::string out = format_json(document);
  if (count == 0) return out;
  out.resize(out.rfind(']'));
  for (std::size_t i = 0; i < count; ++i) {
    out += i == 0 ? "\n    " : ",\n    ";
    append_laid_out(out, element(i), "    ");
  }
  out += "\n  ]\n}\n";
  return out;
}

std::string compact_json(const Json& value) { return dumped(value, -1); }

}  // namespace ptxtune
