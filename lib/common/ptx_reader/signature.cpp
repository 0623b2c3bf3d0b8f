#include "ptx_reader/signature.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

#include "ptx_reader/declaration.hpp"

namespace ptxtune::ptx {
namespace {

/// A function or a shared variable outside any, which counts towards each entry that comes to mention it.
struct SharedUser {
  std::string_view name;
  std::uint64_t shared_bytes = 0;
  std::string_view body;
};

bool mentions(std::string_view body, std::string_view name) {
  for (std::size_t at = body.find(name, 1); at != std::string_view::npos; at = body.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    const bool is_prefix = end < body.size() && is_name_character(body[end]);
    if (!is_prefix && !is_name_character(body[at - 1]) && body[at - 1] != '.' && body[at - 1] != '%') return true;
  }
  return false;
}

std::uint64_t reachable_shared_bytes(const SharedUser& entry, std::vector<SharedUser> others) {
  const auto has_bytes = [](const SharedUser& user) { return user.shared_bytes > 0; };
  std::uint64_t bytes = entry.shared_bytes;
  std::vector<std::string_view> bodies{entry.body};
  while (!bodies.empty() && std::any_of(others.begin(), others.end(), has_bytes)) {
    const std::string_view body = bodies.back();
    bodies.pop_back();
    std::erase_if(others, [&](const SharedUser& other) {
      if (!mentions(body, other.name)) return false;
      bytes += other.shared_bytes;
      bodies.push_back(other.body);
      return true;
    });
  }
  return bytes;
}

std::vector<SharedUser> read_shared_variables(Lexer& lexer) {
  std::vector<SharedUser> variables;
  const Declaration specifiers = read_specifiers(lexer);
  do {
    const Variable variable = read_declarator(lexer, specifiers).variable;
    variables.push_back({variable.name, variable.bytes, {}});
  } while (lexer.accept(","));
  lexer.skip_statement();
  return variables;
}

SharedUser skim_body(Lexer& lexer, std::string_view name) {
  SharedUser function{name, 0, {}};
  const char* start = lexer.take().text.data();
  for (int depth = 1; (depth = lexer.skip_braces(depth, ".shared")) > 0;) {
    for (const SharedUser& variable : read_shared_variables(lexer)) function.shared_bytes += variable.shared_bytes;
  }
  function.body = std::string_view(start, lexer.peek().text.data());
  return function;
}

/// Returns its name.
std::string_view skim_variable(Lexer& lexer) {
  if (!space_named(lexer.peek().text)) lexer.fail_expected("a declaration");
  std::string_view name;
  while (!lexer.at(Token::Kind::kEnd) && !lexer.at(";")) {
    if (name.empty() && lexer.at(Token::Kind::kWord)) name = lexer.peek().text;
    if (lexer.take().text == "{") lexer.skip_braces(1);
  }
  lexer.expect(";");
  return name;
}

EntrySignature signature_of(const FunctionHeader& header) {
  EntrySignature entry{.name = std::string(header.name), .directives = header.directives};
  for (const Declaration& parameter : header.parameters) {
    entry.parameter_bytes.push_back(parameter.variable.bytes);
    entry.parameter_types.emplace_back(parameter.dimensions.empty() ? parameter.variable.type : "b8");
  }
  return entry;
}

std::uint64_t threads_in(const Extent& extent) { return std::uint64_t{extent[0]} * extent[1] * extent[2]; }

}  // namespace

std::optional<std::string> EntrySignature::block_mismatch(const Extent& block) const {
  if (const auto& required = directives.required_threads; required && *required != block) {
    return fmt::format("{} requires a block of {}x{}x{} (.reqntid), not {}x{}x{}", name, (*required)[0], (*required)[1],
                       (*required)[2], block[0], block[1], block[2]);
  }
  if (const auto& most = directives.max_threads; most && threads_in(block) > threads_in(*most)) {
    return fmt::format("{} takes at most {} threads in a block (.maxntid, from __launch_bounds__), not {}", name,
                       threads_in(*most), threads_in(block));
  }
  return std::nullopt;
}

const EntrySignature* Signatures::find(std::string_view name) const {
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const auto& e) { return e.name == name; });
  return found == entries.end() ? nullptr : &*found;
}

std::string demangled(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> text(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  return text ? text.get() : name;
}

Signatures read_signatures(std::string_view text, std::string_view origin) {
  Lexer lexer(text, origin);
  Module preamble;
  read_preamble(lexer, preamble);
  Signatures signatures{preamble.version_major, preamble.version_minor, std::string(preamble.target), {}};
  std::vector<SharedUser> entries;
  std::vector<SharedUser> others;
  while (!lexer.at(Token::Kind::kEnd)) {
    if (skip_annotation(lexer)) continue;
    read_linkage(lexer);
    if (lexer.at(".entry") || lexer.at(".func")) {
      const FunctionHeader header = read_function_header(lexer);
      if (lexer.at(Token::Kind::kEnd) && header.is_entry) lexer.fail_expected("the kernel's body");
      if (!lexer.at("{")) continue;
      (header.is_entry ? entries : others).push_back(skim_body(lexer, header.name));
      if (header.is_entry) signatures.entries.push_back(signature_of(header));
    } else if (space_named(lexer.peek().text) == Space::kShared) {
      for (const SharedUser& variable : read_shared_variables(lexer)) others.push_back(variable);
    } else if (space_named(lexer.peek().text) == Space::kGlobal) {
      signatures.global_variables.emplace_back(skim_variable(lexer));
    } else {
      skim_variable(lexer);
    }
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    signatures.entries[i].static_shared_bytes = reachable_shared_bytes(entries[i], others);
  }
  return signatures;
}

}  // namespace ptxtune::ptx
