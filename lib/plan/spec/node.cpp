#include "spec/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace ptxtune::spec {

void Node::expected(std::string_view wanted) const {
  constexpr std::array kKinds{"a table", "a list", "an integer", "a float", "a boolean", "a string"};
  place.fail("'{}' takes {}, not {}", key, wanted, kKinds.at(value.index()));
}

std::int64_t Node::integer() const {
  if (!is<std::int64_t>()) expected("an integer");
  return std::get<std::int64_t>(value);
}

double Node::number() const {
  if (is<std::int64_t>()) return static_cast<double>(integer());
  if (!is<double>()) expected("a number");
  return std::get<double>(value);
}

bool Node::boolean() const {
  if (!is<bool>()) expected("true or false");
  return std::get<bool>(value);
}

const std::string& Node::string() const {
  if (!is<std::string>()) expected("a string in quotes");
  const auto& text = std::get<std::string>(value);
  if (text.find('\0') != text.npos) place.fail("'{}' may not contain a NUL character", key);
  return text;
}

const std::string& Node::one_of(const std::vector<std::string>& words) const {
  const std::string& word = string();
  if (std::ranges::find(words, word) == words.end()) place.fail("unknown {} '{}'{}", key, word, advice(word, words));
  return word;
}

const std::vector<Node>& Node::items() const {
  if (!is<Array>()) expected("a list in [brackets]");
  return children;
}

const std::vector<Node>& Node::members() const {
  if (!is<Table>()) expected("a table");
  return children;
}

std::vector<Node> Node::one_or_many() const { return is<Array>() ? children : std::vector{*this}; }

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(members(), name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

const Node& Node::at(std::string_view name) const {
  const Node* member = find(name);
  if (member == nullptr) place.fail("{} lacks '{}'", key.empty() ? "the spec" : fmt::format("'{}'", key), name);
  return *member;
}

void Node::allow_keys(const std::vector<std::string>& known) const {
  for (const Node& member : members()) {
    if (std::ranges::find(known, member.key) != known.end()) continue;
    const std::string within = key.empty() ? "" : fmt::format(" in '{}'", key);
    member.key_place.fail("unknown key '{}'{}{}", member.key, within, advice(member.key, known));
  }
}

}  // namespace ptxtune::spec
