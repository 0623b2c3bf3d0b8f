#include "planner/module.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/text.hpp"
#include "input/text_file.hpp"

namespace ptxtune::planner {
namespace {

/// "ns::reduce<8>" for the mangled form of `void ns::reduce<8>(float*)`.
std::string source_name(const std::string& entry) {
  std::string name = ptx::demangled(entry);
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(kAnonymous)) != name.npos;) name.erase(at, kAnonymous.size());
  if (name.starts_with("void ")) name.erase(0, name.find(' ') + 1);
  int depth = 0;
  const auto parameters = std::ranges::find_if(name, [&](char c) {
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
    return c == '(' && depth == 0;
  });
  return {name.begin(), parameters};
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; });
}

void Module::load_ptx(const std::filesystem::path& file) {
  constexpr std::uint64_t kMaxPtxBytes = std::uint64_t{256} << 20U;
  ptx = read_code(file, kMaxPtxBytes);
  signatures = ptx::read_signatures(ptx, file.string());
}

const ptx::EntrySignature* Module::find_entry(const std::string& name) const {
  const auto known = lowered.find(name);
  if (const auto* exact = signatures.find(known != lowered.end() ? known->second : name)) return exact;
  const ptx::EntrySignature* match = nullptr;
  for (const ptx::EntrySignature& entry : signatures.entries) {
    if (source_name(entry.name) != name) continue;
    if (match != nullptr) return nullptr;
    match = &entry;
  }
  return match;
}

std::string Module::describe_missing_entry(const std::string& name) const {
  std::vector<std::string> names;
  std::vector<std::string> overloads;
  for (const ptx::EntrySignature& entry : signatures.entries) {
    if (names.emplace_back(source_name(entry.name)) == name) overloads.push_back(entry.name);
  }
  if (!overloads.empty()) return fmt::format("'{}' is overloaded; name one of {}", name, fmt::join(overloads, ", "));
  std::string hint = suggestion(name, names);
  if (hint.empty()) {
    hint = fmt::format("; it has {}. A template needs its arguments, as in \"{}<8>\"",
                       names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")), name);
  }
  return fmt::format("the code has no kernel '{}'{}", name, hint);
}

}  // namespace ptxtune::planner
