#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "input/json.hpp"

namespace ptxtune {

/// Builds an object in linear time. Json itself searches its keys on every insertion, and copies all its members,
/// deeply, whenever it grows. Keys must be distinct.
class JsonObject {
 public:
  using Member = std::pair<std::string, Json>;

  JsonObject& add(std::string key, Json value);
  JsonObject& add_if(bool wanted, std::string key, Json value);
  /// Leaves out an empty string, list or map.
  template <typename Container>
  JsonObject& add_unless_empty(const char* key, const Container& value) {
    return value.empty() ? *this : add(key, value);
  }
  template <typename Value>
  JsonObject& add_if_set(const char* key, const std::optional<Value>& value) {
    return value ? add(key, *value) : *this;
  }
  /// Adds the list of `convert(item)`, unless there are no items.
  template <typename Items, typename Convert>
  JsonObject& add_list(const char* key, const Items& items, const Convert& convert);

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  /// The object; this builder is empty afterwards.
  Json take();

 private:
  std::vector<Member> members_;
};

template <typename Items, typename Convert>
Json json_list(const Items& items, const Convert& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

template <typename Items, typename Convert>
JsonObject& JsonObject::add_list(const char* key, const Items& items, const Convert& convert) {
  return items.empty() ? *this : add(key, json_list(items, convert));
}

}  // namespace ptxtune
