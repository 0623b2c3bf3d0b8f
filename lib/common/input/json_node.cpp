#include "input/json_node.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "input/json.hpp"

namespace ptxtune {
namespace {

std::optional<__int128_t> integer_in_text(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), magnitude, hex ? 16 : 10);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return negative ? -__int128_t{magnitude} : __int128_t{magnitude};
}

std::optional<__int128_t> integer_in(const Json& json) {
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_string()) return integer_in_text(json.get_ref<const std::string&>());
  if (!json.is_number_float()) return std::nullopt;
  // Scripts write `n / 256` as 4.0. Above 2^53 such a number has already lost digits.
  const double value = json.get<double>();
  if (value != std::floor(value) || std::fabs(value) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

}  // namespace

std::string JsonNode::place() const {
  if (parent_ == nullptr) return {};
  const std::string outer = parent_->place();
  if (index_ != kNoIndex) return fmt::format("{}[{}]", outer, index_);
  return fmt::format("{}{}{}", outer, outer.empty() ? "" : ".", excerpt(name_));
}

std::string JsonNode::where() const {
  const JsonNode* root = this;
  while (root->parent_ != nullptr) root = root->parent_;
  return root == this ? std::string(name_) : fmt::format("{}: {}", root->name_, place());
}

void JsonNode::fail(std::string_view cause) const { throw InputError("{}: {}", where(), cause); }

void JsonNode::expected(std::string_view what) const {
  const std::string found = json_->is_object()  ? "an object"
                            : json_->is_array() ? fmt::format("a list of {}", json_->size())
                                                : excerpt(compact_json(*json_));
  fail(fmt::format("expected {}, found {}", what, found));
}

const Json::array_t& JsonNode::elements() const {
  if (!json_->is_array()) expected("a list");
  return json_->get_ref<const Json::array_t&>();
}

const Json::object_t& JsonNode::members() const {
  if (!json_->is_object()) expected("an object");
  return json_->get_ref<const Json::object_t&>();
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  for (const auto& [name, value] : members()) {
    if (name.size() == key.size() && name == key && !value.is_null()) return JsonNode(*this, value, name);
  }
  return std::nullopt;
}

JsonNode JsonNode::at(std::string_view key) const {
  if (const auto member = find(key)) return *member;
  for (const auto& [name, value] : members()) {
    const std::string hint = suggestion(name, {std::string(key)});
    if (name != key && !hint.empty())
      fail(fmt::format("'{}' is missing, and there is '{}'{}", key, excerpt(name), hint));
  }
  fail(fmt::format("'{}' is missing", key));
}

void JsonNode::allow_only(Words keys, Words more_keys) const {
  for (const auto& member : members()) {
    const std::string_view name = member.first;
    if (std::find(keys.begin(), keys.end(), name) != keys.end()) continue;
    if (std::find(more_keys.begin(), more_keys.end(), name) != more_keys.end()) continue;
    if (name.starts_with('_') || name.starts_with('$')) continue;
    std::vector<std::string> known(keys.begin(), keys.end());
    known.insert(known.end(), more_keys.begin(), more_keys.end());
    const std::string hint = suggestion(name, known);
    fail(fmt::format("unknown key '{}'{}", excerpt(name),
                     hint.empty() ? fmt::format("; the keys here are {}", fmt::join(known, ", ")) : hint));
  }
}

std::size_t JsonNode::one_of(std::span<const std::string_view> words) const {
  if (!json_->is_string()) expected(fmt::format("one of {}", fmt::join(words, ", ")));
  const std::string_view word = json_->get_ref<const std::string&>();
  const auto found = std::find(words.begin(), words.end(), word);
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  fail(fmt::format("'{}' is not one of {}{}", excerpt(word), fmt::join(words, ", "),
                   suggestion(word, {words.begin(), words.end()})));
}

__int128_t JsonNode::integer(__int128_t least, __int128_t most) const {
  const auto value = integer_in(*json_);
  if (!value || *value < least || *value > most) expected(fmt::format("an integer from {} to {}", least, most));
  return *value;
}

template <>
std::string JsonNode::as() const {
  if (!json_->is_string()) expected("a string");
  return json_->get_ref<const std::string&>();
}

template <>
bool JsonNode::as() const {
  if (!json_->is_boolean()) expected("true or false");
  return json_->get<bool>();
}

template <>
double JsonNode::as() const {
  if (json_->is_null()) return std::nan("");  // How a sample that is not finite was written.
  if (!json_->is_number()) expected("a number");
  return json_->get<double>();
}

}  // namespace ptxtune
