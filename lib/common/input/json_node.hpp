#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "input/json.hpp"

namespace ptxtune {

/// A JSON value that knows its place, so that every error can name it: "plan.json: candidates[3].grid: ...".
/// A node must not outlive the node that it came from. A member that is null counts as absent.
class JsonNode {
 public:
  using Words = std::initializer_list<std::string_view>;

  JsonNode(const Json& json, std::string_view origin) : json_(&json), name_(origin) {}
  /// An element or member of `parent` that is held elsewhere.
  JsonNode(const JsonNode& parent, const Json& json, std::size_t index)
      : json_(&json), parent_(&parent), index_(index) {}
  JsonNode(const JsonNode& parent, const Json& json, std::string_view key)
      : json_(&json), parent_(&parent), name_(key) {}

  [[nodiscard]] const Json& json() const { return *json_; }
  /// "plan.json: candidates[3].grid".
  [[nodiscard]] std::string where() const;
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void expected(std::string_view what) const;

  [[nodiscard]] std::optional<JsonNode> find(std::string_view key) const;
  [[nodiscard]] JsonNode at(std::string_view key) const;
  /// Refuses any other key, naming the nearest. Keys that start with `_` or `$` are the writer's own notes.
  void allow_only(Words keys, Words more_keys = {}) const;

  /// For std::string, bool, double and the integer types. A 64-bit integer may be a decimal or "0x" string.
  template <typename T>
  [[nodiscard]] T as() const;
  /// The position of this string among `words`.
  [[nodiscard]] std::size_t one_of(std::span<const std::string_view> words) const;

  /// These leave `target` as it is when the member is absent.
  template <typename T>
  void read(std::string_view key, T& target) const {
    if (const auto member = find(key)) target = member->as<T>();
  }
  template <typename T>
  void read(std::string_view key, std::optional<T>& target) const {
    if (const auto member = find(key)) target = member->as<T>();
  }
  template <typename T>
  void read(std::string_view key, std::vector<T>& target) const {
    read_list(key, target, [](const JsonNode& element) { return element.as<T>(); });
  }
  template <typename T, typename Convert>
  void read(std::string_view key, T& target, const Convert& convert) const {
    if (const auto member = find(key)) target = convert(*member);
  }
  template <typename T, typename Convert>
  void read_list(std::string_view key, std::vector<T>& target, const Convert& convert) const {
    const auto member = find(key);
    if (!member) return;
    const Json::array_t& elements = member->elements();
    target.clear();
    // A length is not trusted with much memory before its elements have been looked at.
    if (elements.size() <= kReservedElements) target.reserve(elements.size());
    for (std::size_t i = 0; i < elements.size(); ++i) target.push_back(convert(JsonNode(*member, elements[i], i)));
  }

  [[nodiscard]] const Json::array_t& elements() const;
  [[nodiscard]] const Json::object_t& members() const;

 private:
  static constexpr std::size_t kReservedElements = 10'000;
  static constexpr std::size_t kNoIndex = SIZE_MAX;

  [[nodiscard]] std::string place() const;
  [[nodiscard]] __int128_t integer(__int128_t least, __int128_t most) const;

  const Json* json_;
  const JsonNode* parent_ = nullptr;
  std::string_view name_;
  std::size_t index_ = kNoIndex;
};

template <>
std::string JsonNode::as() const;
template <>
bool JsonNode::as() const;
template <>
double JsonNode::as() const;

template <typename T>
T JsonNode::as() const {
  static_assert(std::is_integral_v<T>);
  return static_cast<T>(integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

}  // namespace ptxtune
