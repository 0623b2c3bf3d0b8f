#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "input/limits.hpp"

namespace ptxtune {

/// Objects keep their keys in the order they were added, so that written files read well and diff well.
using Json = nlohmann::ordered_json;

/// Throws InputError with line and column. Refuses repeated keys and nesting beyond kMaxNesting.
Json parse_json(std::string_view text, std::string_view origin);
Json read_json(const std::filesystem::path& path);

/// Is offered each element of a long list, with the document's members that came before the list. An element for which
/// it returns true is left out of the parsed document, which therefore stays small. Once it returns false it is offered
/// no more.
using JsonElementSink = std::function<bool(const Json& head, const Json& element)>;
/// `list` is a key of the top-level object.
Json parse_json(std::string_view text, std::string_view origin, std::string_view list, const JsonElementSink& sink);

struct JsonLog {
  Json document;
  bool cut_short = false;
};
/// For a file that another tool appends to. Keys may repeat, and text that ends early gives the whole members of the
/// top-level object, and of its member `list`.
JsonLog parse_json_log(std::string_view text, std::string_view origin, std::string_view list);

/// The form in which files are written: indented, short arrays on one line, valid UTF-8, a final newline.
std::string format_json(const Json& value);
/// The same for the object `head` with one more member, a list whose elements are made one at a time.
std::string format_json(const Json& head, std::string_view list, std::size_t count,
                        const std::function<Json(std::size_t)>& element);
/// On one line, for journals and errors. Unlike Json::dump(), never throws on invalid UTF-8.
std::string compact_json(const Json& value);

}  // namespace ptxtune
