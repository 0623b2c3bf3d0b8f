#pragma once

#include <concepts>
#include <type_traits>

#include "formats/launch.hpp"
#include "formats/words.hpp"
#include "input/json_node.hpp"
#include "input/json_object.hpp"
#include "launch/fields.hpp"

/// JSON for what has a table of fields. Numbers, words, optionals and lists are known here. For any other type,
/// `leaves` has `json(value)` and `read(node, value)`.
namespace ptxtune::wire {

struct NoLeaves {};

struct FillLeaves {
  static Json json(const Fill& fill) { return as_json(fill); }
  static void read(const JsonNode& node, Fill& fill) {
    node.allow_only({"buffer", "byte"});
    fill.buffer = node.at("buffer").as<std::string>();
    node.read("byte", fill.byte);
  }
};

template <typename Member, typename Leaves>
Json member_json(const Member& member, const Leaves& leaves) {
  if constexpr (std::is_arithmetic_v<Member>) {
    return member;
  } else if constexpr (std::is_enum_v<Member>) {
    return word_for(member);
  } else if constexpr (requires { leaves.json(member); }) {
    return leaves.json(member);
  } else if constexpr (requires { member.has_value(); }) {
    return member ? member_json(*member, leaves) : Json();
  } else {
    return json_list(member, [&](const auto& item) { return member_json(item, leaves); });
  }
}

template <typename Member, typename Leaves>
void read_member(const JsonNode& node, Member& member, const Leaves& leaves) {
  if constexpr (std::is_arithmetic_v<Member>) {
    member = node.as<Member>();
  } else if constexpr (std::is_enum_v<Member>) {
    member = read_word<Member>(node);
  } else if constexpr (requires { leaves.read(node, member); }) {
    leaves.read(node, member);
  } else if constexpr (requires { member.has_value(); }) {
    read_member(node, member.emplace(), leaves);
  } else {
    member.clear();
    for (const Json& element : node.elements()) {
      const JsonNode item(node, element, member.size());
      read_member(item, member.emplace_back(), leaves);
    }
  }
}

/// Adds the fields that `is_wanted`. Most are left out where they have their default value.
template <typename Owner, typename Leaves, typename IsWanted>
void add_fields(JsonObject& object, const Owner& owner, const Leaves& leaves, const IsWanted& is_wanted) {
  constexpr bool kIsConcrete = std::equality_comparable<Owner>;
  static const Owner kDefaults;
  const auto add = [&](const FieldKey& key, const auto& member, const auto& usual) {
    if (!is_wanted(member)) return;
    const bool always =
        key.always == Always::kEverywhere || key.always == (kIsConcrete ? Always::kInCandidates : Always::kInFormulas);
    if constexpr (kIsConcrete) {
      if (always || member != usual) object.add(key.name, member_json(member, leaves));
    } else if (Json json = member_json(member, leaves); always || json != member_json(usual, leaves)) {
      object.add(key.name, std::move(json));
    }
  };
  for_each_field(add, owner, kDefaults);
}

template <typename Owner, typename Leaves>
void add_fields(JsonObject& object, const Owner& owner, const Leaves& leaves) {
  add_fields(object, owner, leaves, [](const auto& /*member*/) { return true; });
}

/// Refuses a key that is none of these, and no field's.
template <typename Owner, typename... Keys>
void allow_fields(const JsonNode& node, const Owner& /*owner*/, JsonNode::Words more_keys, Keys... keys) {
  with_field_names<Owner>([&](auto... names) { node.allow_only({keys..., names...}, more_keys); });
}

inline void require_member(const JsonNode& node, std::string_view key) { static_cast<void>(node.at(key)); }

/// A field that is absent stays as it is.
template <typename Owner, typename Leaves>
void read_fields(const JsonNode& node, Owner& owner, const Leaves& leaves) {
  const auto read = [&](const FieldKey& key, auto& member) {
    if (const auto given = node.find(key.name)) read_member(*given, member, leaves);
  };
  for_each_field(read, owner);
}

}  // namespace ptxtune::wire
