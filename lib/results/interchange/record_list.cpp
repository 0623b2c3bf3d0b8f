#include "interchange/record_list.hpp"

#include <utility>

#include "base/error.hpp"
#include "input/json.hpp"

namespace ptxtune::interchange {
namespace {

std::string without_python_numbers(std::string_view text) {
  std::string json;
  json.reserve(text.size());
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!in_string && (c == 'N' || c == 'I')) {
      const std::string_view word = c == 'N' ? "NaN" : "Infinity";
      const std::string_view here = text.substr(at, word.size());
      if (word.starts_with(here)) {  // Or as much of it as a cut left.
        if (json.ends_with('-')) json.pop_back();
        json += "null";
        at += here.size() - 1;
        continue;
      }
    }
    json += c;
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\' && at + 1 < text.size()) json += text[++at];
  }
  return json;
}

}  // namespace

RecordList read_record_list(std::string_view text, std::string_view list, std::string_view origin) {
  // An editor may have ended the line after a cut in the middle of a token.
  const std::string json = without_python_numbers(text.substr(0, text.find_last_not_of(" \t\n") + 1));
  JsonLog log = parse_json_log(json, origin, list);
  RecordList file{.header = log.document.is_object() ? std::move(log.document) : Json::object(),
                  .cut_short = log.cut_short};
  const auto found = file.header.find(std::string(list));
  if (found == file.header.end() || !found->is_structured()) return file;
  for (const auto& item : found->items()) {
    constexpr std::size_t kMostFields = 10'000;  // Looking a field up takes time in proportion.
    std::string place = fmt::format("{}[{}]", list, found->is_array() ? item.key() : compact_json(item.key()));
    Json& fields = item.value();
    if (!fields.is_object()) throw InputError("{}: {}: expected an object, not {}", origin, place, fields.type_name());
    if (fields.size() > kMostFields) throw InputError("{}: {} has more than {} fields", origin, place, kMostFields);
    file.records.push_back({std::move(place), std::move(fields)});
  }
  file.header.erase(found);
  return file;
}

}  // namespace ptxtune::interchange
