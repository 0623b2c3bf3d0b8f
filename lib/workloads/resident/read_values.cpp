#include "workloads/resident/read_values.hpp"

#include <charconv>

#include "expr/evaluate.hpp"

namespace ptxtune::resident {

u64 read_number(const Node& node, const Constants& problem, u64 most) {
  const bool quoted = node.is<std::string>();
  std::optional<u64> value = quoted ? parse_unsigned(node.string()) : std::nullopt;
  if (!value) {
    const std::int64_t number =
        quoted ? node.place.blame([&] { return expr::evaluate(node.string(), problem); }) : node.integer();
    if (number < 0) node.place.fail("{} is negative; expected 0 to {}", number, most);
    value = number;
  }
  if (*value > most) node.place.fail("{} is too large; expected 0 to {}", *value, most);
  return *value;
}

u32 u32_or_zero(const Node& table, std::string_view key, const Constants& problem) {
  const Node* found = table.find(key);
  return found != nullptr ? static_cast<u32>(read_number(*found, problem, ~0U)) : 0;
}

bool flag_or(const Node& table, std::string_view key, bool fallback) {
  const Node* found = table.find(key);
  return found != nullptr ? found->boolean() : fallback;
}

const std::vector<Node>& read_items(const Node& list, std::size_t count) {
  if (list.items().size() != count) list.place.fail("expected a list of {}, not of {}", count, list.items().size());
  return list.items();
}

std::optional<u64> parse_unsigned(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x");
  if (hexadecimal) text.remove_prefix(2);
  u64 value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, hexadecimal ? 16 : 10);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace ptxtune::resident
