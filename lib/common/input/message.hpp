#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "base/error.hpp"
#include "input/json_node.hpp"

/// The one encoding of messages between processes: CBOR, since sources and logs need not be UTF-8.
///
/// A struct is the list of its members, which it names with `static auto members(auto& m) { return std::tie(m.a, m.b);
/// }`. A variant is its index, then its value. Both ends are of one release, so there are no versions.
namespace ptxtune::message {

/// For a type that has a form in files, specialise this as the function that reads it. as_json() writes it.
template <typename T>
inline constexpr std::nullptr_t kReader = nullptr;

template <typename T>
concept HasMembers = requires(T value) {
  T::members(value);
};
template <typename T>
concept HasFileForm = !std::is_null_pointer_v<decltype(kReader<T>)>;
template <typename T>
concept Variant = requires {
  std::variant_size<T>::value;
};

template <typename T>
concept ListOfStructs = HasMembers<typename T::value_type> || HasFileForm<typename T::value_type>;

inline constexpr std::string_view kOrigin = "a message between ptxtune's processes";

template <typename... Items>
Json list_of(Items... items) {
  Json list = Json::array();
  (list.push_back(std::move(items)), ...);
  return list;
}

template <typename T>
Json packed(const T& value) {
  if constexpr (HasMembers<T>) {
    return std::apply([](const auto&... member) { return list_of(packed(member)...); }, T::members(value));
  } else if constexpr (Variant<T>) {
    return std::visit([&](const auto& held) { return list_of(Json(value.index()), packed(held)); }, value);
  } else if constexpr (ListOfStructs<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(packed(item));
    return list;
  } else if constexpr (HasFileForm<T>) {
    return as_json(value);
  } else {
    return value;
  }
}

template <std::size_t Index = 0, typename T>
void unpack(const Json& json, T& value) {
  if constexpr (HasMembers<T>) {
    std::size_t next = 0;
    std::apply([&](auto&... member) { (unpack(json.at(next++), member), ...); }, T::members(value));
  } else if constexpr (Variant<T>) {
    if (json.at(0) == Index) return unpack(json.at(1), value.template emplace<Index>());
    if constexpr (Index + 1 < std::variant_size_v<T>) return unpack<Index + 1>(json, value);
    throw InputError("{} is of an unknown kind", kOrigin);
  } else if constexpr (ListOfStructs<T>) {
    for (const Json& item : json) unpack(item, value.emplace_back());
  } else if constexpr (HasFileForm<T>) {
    value = kReader<T>(json, kOrigin);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(JsonNode(json, kOrigin).as<std::underlying_type_t<T>>());
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = JsonNode(json, kOrigin).as<T>();
  } else {
    json.get_to(value);
  }
}

template <typename T>
std::string encode(const T& value) {
  std::string bytes;
  Json::to_cbor(packed(value), bytes);
  return bytes;
}

/// Throws InputError on a garbled message.
template <typename T>
T decode(std::string_view bytes) {
  try {
    T value;
    unpack(Json::from_cbor(bytes), value);
    return value;
  } catch (const Json::exception& error) {
    throw InputError("{} is garbled; are ptxtune and ptxtune-runner of one release? ({})", kOrigin, error.what());
  }
}

}  // namespace ptxtune::message
