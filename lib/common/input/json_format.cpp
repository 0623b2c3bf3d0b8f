#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "input/json.hpp"

namespace ptxtune {
namespace {

/// An object or a list of words that is no longer than this stays on one line. Lists of numbers always do.
constexpr std::size_t kInlineWidth = 100;

class JsonPrinter {
 public:
  std::string take() { return std::move(out_); }

  void value(const Json& json, std::size_t depth) {
    if (!json.is_structured()) return scalar(json);
    if (depth > 0 || json.empty()) {
      const std::size_t start = out_.size();
      if (one_line(json, start + kInlineWidth)) return;
      out_.resize(start);
    }
    if (json.is_array()) return list(json.size(), depth, [&](std::size_t i) { value(json[i], depth + 1); });
    members(json, depth);
    line(depth, '}');
  }

  /// Opens an object and leaves it open.
  void members(const Json& json, std::size_t depth) {
    out_ += '{';
    for (const auto& [name, member] : json.get_ref<const Json::object_t&>()) {
      next_key(name, depth + 1);
      value(member, depth + 1);
    }
  }

  void next_key(std::string_view name, std::size_t depth) {
    if (out_.back() != '{') out_ += ',';
    line(depth);
    key(name);
  }

  void list(std::size_t count, std::size_t depth, const std::function<void(std::size_t)>& element) {
    out_ += '[';
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) out_ += ',';
      line(depth + 1);
      element(i);
    }
    if (count > 0) line(depth);
    out_ += ']';
  }

  void line(std::size_t depth, char closer = '\0') {
    out_ += '\n';
    out_.append(2 * depth, ' ');
    if (closer != '\0') out_ += closer;
  }

 private:
  /// False when the value holds others, or would run past `limit`.
  bool one_line(const Json& json, std::size_t limit) {
    const char* gap = "";
    const auto item = [&](const std::string* name, const Json& member) {
      if (member.is_structured()) return false;
      out_ += std::exchange(gap, ", ");
      if (name != nullptr) key(*name);
      scalar(member);
      return out_.size() <= limit || (name == nullptr && !member.is_string());
    };
    out_ += json.is_array() ? '[' : '{';
    if (json.is_array()) {
      for (const Json& element : json.get_ref<const Json::array_t&>()) {
        if (!item(nullptr, element)) return false;
      }
    } else {
      for (const auto& [name, member] : json.get_ref<const Json::object_t&>()) {
        if (!item(&name, member)) return false;
      }
    }
    out_ += json.is_array() ? ']' : '}';
    return true;
  }

  void key(std::string_view name) {
    string(name);
    out_ += ": ";
  }

  void string(std::string_view text) {
    if (std::any_of(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; })) {
      out_ += compact_json(text);
    } else {
      ((out_ += '"') += text) += '"';
    }
  }

  template <typename Number>
  std::string_view number(Number value) {
    const std::size_t start = out_.size();
    std::array<char, 32> digits{};
    out_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
    return std::string_view(out_).substr(start);
  }

  // Json::dump() would do, but sets up a serializer for each call.
  void scalar(const Json& json) {
    if (json.is_string()) {
      string(json.get_ref<const std::string&>());
    } else if (json.is_number_unsigned()) {
      number(json.get<std::uint64_t>());
    } else if (json.is_number_integer()) {
      number(json.get<std::int64_t>());
    } else if (json.is_number_float() && std::isfinite(json.get<double>())) {
      if (number(json.get<double>()).find_first_of(".e") == std::string_view::npos) out_ += ".0";
    } else {
      out_ += !json.is_boolean() ? "null" : json.get<bool>() ? "true" : "false";
    }
  }

  std::string out_;
};

}  // namespace

std::string format_json(const Json& value) {
  JsonPrinter printer;
  printer.value(value, 0);
  return printer.take() + '\n';
}

std::string format_json(const Json& head, std::string_view list, std::size_t count,
                        const std::function<Json(std::size_t)>& element) {
  JsonPrinter printer;
  printer.members(head, 0);
  printer.next_key(list, 1);
  printer.list(count, 1, [&](std::size_t i) { printer.value(element(i), 2); });
  printer.line(0, '}');
  return printer.take() + '\n';
}

std::string scalar_json(const Json& value) {
  JsonPrinter printer;
  printer.value(value, 0);
  return printer.take();
}

std::string compact_json(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace ptxtune
