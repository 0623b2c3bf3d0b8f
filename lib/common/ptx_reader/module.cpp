#include "ptx_reader/module.hpp"

#include <algorithm>
#include <utility>

namespace ptxtune::ptx {

std::uint32_t type_bytes(std::string_view type) {
  static constexpr std::pair<std::string_view, std::uint32_t> kTypes[] = {
      {"b32", 4},    {"u32", 4},    {"s32", 4},    {"f32", 4},     {"b64", 8},       {"u64", 8},
      {"s64", 8},    {"f64", 8},    {"pred", 1},   {"b16", 2},     {"u16", 2},       {"s16", 2},
      {"f16", 2},    {"b8", 1},     {"u8", 1},     {"s8", 1},      {"b128", 16},     {"bf16", 2},
      {"f16x2", 4},  {"bf16x2", 4}, {"tf32", 4},   {"u16x2", 4},   {"s16x2", 4},     {"f32x2", 8},
      {"e4m3x2", 2}, {"e5m2x2", 2}, {"texref", 8}, {"surfref", 8}, {"samplerref", 8}};
  for (const auto& [name, bytes] : kTypes) {
    if (name == type) return bytes;
  }
  return 0;
}

bool Instruction::has(std::string_view modifier) const {
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

const Function* Module::find_function(std::string_view name) const {
  const auto found = std::find_if(functions.begin(), functions.end(), [&](const auto& f) { return f.name == name; });
  return found == functions.end() ? nullptr : &*found;
}

}  // namespace ptxtune::ptx
