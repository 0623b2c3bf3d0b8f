#include "planner/module.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/machine_code.hpp"
#include "input/text_file.hpp"

namespace ptxtune::planner {
namespace {

/// "ns::reduce<8>" for the mangled form of `void ns::reduce<8>(float*)`.
std::string source_name(const std::string& entry) {
  std::string name = ptx::demangled(entry);
  erase_all(name, "(anonymous namespace)::");
  if (name.starts_with("void ")) name.erase(0, name.find(' ') + 1);
  int depth = 0;
  const auto parameters = std::ranges::find_if(name, [&](char c) {
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
    return c == '(' && depth == 0;
  });
  return {name.begin(), parameters};
}

/// The same for "k<8, true>" and the demangler's "k<(short)8, true>" or "k<8u, (bool)1>".
std::string comparable(const std::string& name) {
  std::string text;
  int casts = 0;
  for (const compile::Token& token : compile::tokens_of(name)) {
    casts += token == "(" ? 1 : 0;
    if (casts == 0)
      text += token == "true"    ? "1"
              : token == "false" ? "0"
              : token.is_word()  ? token.text
                                 : token.text.substr(0, token.text.find_first_of("uUlL"));
    casts -= token == ")" ? 1 : 0;
  }
  return text;
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':'; });
}

void Module::load(const Unit& unit) {
  if (!unit.file.empty()) {
    ptx = read_code(unit.file, kMaxCodeBytes);
    signatures = ptx::read_signatures(ptx, unit.file.string());
  }
  if (unit.cubin.empty()) return;
  const std::string& cubin = assembly.emplace(compile::Assembly{read_file(unit.cubin, kMaxCodeBytes)}).cubin;
  // One that is cut short beside PTX may be one configuration's, and the runner then refuses only that one.
  const bool is_left_to_runner = !unit.file.empty() && cubin.starts_with("\177ELF");
  if (!is_left_to_runner && !is_machine_code(cubin)) {
    throw InputError("{}: this is not a cubin or a fatbin, or is cut short; make one with `ptxas` or `nvcc -cubin`",
                     unit.cubin.string());
  }
}

void Module::take(std::shared_ptr<const compile::Source> from, const compile::Variant& variant,
                  compile::Output output) {
  source = std::move(from);
  log::debug("{} {} {} {}", output.from_cache ? "cached" : "compiled", source->name, config_text(variant.macros),
             fmt::join(variant.names, " "));
  error = std::move(output.error);
  if (error) return;
  ptx = std::move(output.ptx);
  assembly = std::move(output.assembly);
  try {
    signatures = ptx::read_signatures(ptx, "the PTX of " + source->name);
  } catch (const InputError& unread) {
    error = unread.what();  // The compiler passes inline assembly through unread.
    return;
  }
  judge.emplace(std::move(output.ptx_with_lines));
  for (std::size_t i = 0; i < variant.names.size(); ++i) lowered[variant.names[i]] = output.lowered.at(i);
}

const ptx::EntrySignature* Module::find_entry(const std::string& name) const {
  const auto known = lowered.find(name);
  if (const auto* exact = signatures.find(known != lowered.end() ? known->second : name)) return exact;
  const std::string wanted = comparable(name);
  const ptx::EntrySignature* match = nullptr;
  for (const ptx::EntrySignature& entry : signatures.entries) {
    if (comparable(source_name(entry.name)) != wanted) continue;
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
  std::string hint = is_plain_name(name) ? suggestion(name, names) : "";
  if (hint.empty()) {
    hint =
        fmt::format("; it has {}", names.empty() ? "none" : excerpt(fmt::format("{}", fmt::join(names, ", ")), 1000));
    if (is_plain_name(name)) hint += fmt::format(". A template needs its arguments, as in \"{}<8>\"", name);
    if (!is_plain_name(name) && !source)
      hint += ". PTX holds only the templates that were instantiated when it was made";
  }
  return fmt::format("the code has no kernel '{}'{}", name, hint);
}

}  // namespace ptxtune::planner
