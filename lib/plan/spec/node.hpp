#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "input/place.hpp"
#include "input/text_file.hpp"

namespace ptxtune::spec {

using ptxtune::Place;

/// A TOML value with its place. Each accessor throws InputError there when the value is of another kind.
struct Node {
  struct Array {};
  struct Table {};

  std::variant<Table, Array, std::int64_t, double, bool, std::string> value;
  std::vector<Node> children;  ///< An array's items, or a table's members in the order they were written.
  std::string key;             ///< An item has its array's.
  Place key_place;
  Place place;

  template <typename Kind>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Kind>(value);
  }

  [[nodiscard]] std::int64_t integer() const;
  /// Also takes an integer.
  [[nodiscard]] double number() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] const std::string& string() const;
  /// A string that is one of `words`.
  [[nodiscard]] const std::string& one_of(const std::vector<std::string>& words) const;
  [[nodiscard]] const std::vector<Node>& items() const;
  [[nodiscard]] const std::vector<Node>& members() const;
  /// An array's items, or else the value itself.
  [[nodiscard]] std::vector<Node> one_or_many() const;

  /// Null when the table has no such key.
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const Node& at(std::string_view name) const;
  /// Refuses any other key of this table, naming the nearest right one.
  void allow_keys(const std::vector<std::string>& known) const;

  /// Fails with "'KEY' takes WANTED, not a string".
  [[noreturn]] void expected(std::string_view wanted) const;
};

/// `text` has been through decode_text(); `name` starts every message.
Node parse_toml(std::string text, std::string name);

}  // namespace ptxtune::spec
