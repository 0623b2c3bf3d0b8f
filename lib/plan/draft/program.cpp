#include "draft/program.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace ptxtune::draft {
namespace {

bool is_word(std::string_view token) { return compile::Token{token}.is_word(); }
bool is_one_of(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, token) > 0;
}

Declaration read_declaration(Tokens tokens) {
  Declaration declaration;
  if (const std::vector<Tokens> sides = split_at(tokens, "="); sides.size() == 2) {
    tokens = sides[0];
    declaration.initial = sides[1];
  }
  // As in "float (*rows)[32]" and "float (*f)(float)".
  if (const auto open = std::ranges::find(tokens, "(");
      open != tokens.end() && open + 1 != tokens.end() && open[1] == "*") {
    const auto at = static_cast<std::size_t>(open - tokens.begin());
    const std::size_t end = closing(tokens, at);
    if (end + 1 < tokens.size()) {
      Declaration pointer = read_declaration(tokens.first(at));
      ++pointer.stars;
      const std::string_view name = tokens[end - 1];
      pointer.name = is_word(name) && !name.starts_with("__restrict") ? name : "";
      pointer.is_function = tokens[end + 1] == "(";
      pointer.initial = declaration.initial;
      return pointer;
    }
  }
  std::vector<std::string_view> type;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    const std::size_t end = is_one_of(token, {"<", "["}) ? std::min(closing(tokens, at), tokens.size() - 1) : at;
    if (token == "[") {
      declaration.extent = tokens.subspan(at + 1, end - at - std::min<std::size_t>(end - at, 1));
      declaration.stars += declaration.extent.empty() ? 1 : 0;
    } else if (token == "*") {
      ++declaration.stars;
    } else if (token == "const") {
      declaration.is_const |= declaration.stars == 0;
    } else if (token == "::" && !type.empty() && is_one_of(type.back(), {"std", "cuda"})) {
      type.pop_back();
    } else if (!token.starts_with("__restrict") &&
               !is_one_of(token, {"volatile", "struct", "enum", "__grid_constant__"})) {
      type.insert(type.end(), &tokens[at], &tokens[end] + 1);
    }
    at = end;
  }
  const bool has_name = type.size() > 1 && is_word(type.back()) && type[type.size() - 2] != "::" &&
                        !is_one_of(type.back(), {"int", "long", "short", "char", "unsigned", "double"});
  if (has_name) declaration.name = type.back();
  declaration.type = spelt(Tokens(type).first(type.size() - (has_name ? 1 : 0)));
  return declaration;
}

std::vector<Declaration> read_declarations_in(Tokens list) {
  std::vector<Declaration> declarations;
  if (spelt(list) == "void") return declarations;
  for (const Tokens one : split_at(list, ",")) declarations.push_back(read_declaration(one));
  return declarations;
}

}  // namespace

std::size_t closing(Tokens tokens, std::size_t open) {
  const bool is_angle = tokens[open] == "<";
  for (std::size_t at = open + 1; at < tokens.size(); ++at) {
    if (is_angle ? tokens[at] == ">" : is_one_of(tokens[at], {")", "]", "}"})) return at;
    if (is_angle && is_one_of(tokens[at], {";", ")"})) break;
    if (is_one_of(tokens[at], {"(", "[", "{"}) || (is_angle && tokens[at] == "<")) at = closing(tokens, at);
  }
  return tokens.size();
}

Tokens inside(Tokens tokens, std::size_t open) { return tokens.subspan(open + 1, closing(tokens, open) - open - 1); }

std::vector<Tokens> split_at(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> parts;
  for (std::size_t start = 0, at = 0; start < tokens.size(); ++at) {
    if (at < tokens.size() && is_one_of(tokens[at], {"(", "[", "{", "<"})) {
      if (const std::size_t end = closing(tokens, at); end < tokens.size()) at = end;
    }
    if (at < tokens.size() && tokens[at] != separator) continue;
    parts.push_back(tokens.subspan(start, at - start));
    start = at + 1;
  }
  return parts;
}

std::string spelt(Tokens tokens) {
  const auto is_alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::string text;
  for (const std::string_view token : tokens) {
    if (!text.empty() && (text.back() == ',' || (is_alphanumeric(text.back()) && is_alphanumeric(token[0]))))
      text += ' ';
    text += token;
  }
  return text;
}

Program::Program(std::string_view text, const std::vector<std::string>& system_folders) {
  read_tokens(text, system_folders);
  read_declarations();
}

/// The preprocessor turns CUDA's keywords into attributes. Those that count are turned back, and the others dropped.
void Program::read_tokens(std::string_view text, const std::vector<std::string>& system_folders) {
  std::vector<std::string_view> own;
  std::vector<std::string_view> files;
  std::string_view file;
  bool in_system = false;
  for (const compile::Token& token : compile::tokens_of(text)) {
    const bool in_marker = !token.directive.empty() && !is_word(token.directive);
    if (in_marker && token.text.starts_with('"')) {
      file = token.text.substr(1, token.text.size() - 2);
      in_system =
          std::ranges::any_of(system_folders, [&](const std::string& folder) { return file.starts_with(folder); });
    }
    if (!token.directive.empty()) continue;
    if (in_system && token.is_word() && !system_words_.contains(token.text)) system_words_.emplace(token.text);
    if (!in_system) own.push_back(token.text);
    if (!in_system) files.push_back(file);
  }
  for (std::size_t at = 0; at < own.size(); ++at) {
    std::vector<std::string_view> kept{own[at]};
    if (own[at] == "__attribute__" && at + 3 < own.size()) {
      const std::string_view attribute = own[at + 3];
      kept.clear();
      if (attribute == "global") kept = {"__global__"};
      if (attribute == "shared") kept = {"__shared__"};
      if (attribute == "constant") kept = {"__constant__"};
      if (attribute == "aligned") kept = {"alignas"};
      if (attribute == "launch_bounds") kept = {"__launch_bounds__"};
      const std::size_t end = std::min(closing(own, at + 1), own.size() - 1);
      if (!kept.empty() && at + 5 < end) kept.insert(kept.end(), &own[at + 4], &own[end - 1]);
      at = end;
    }
    tokens_.insert(tokens_.end(), kept.begin(), kept.end());
    files_.resize(tokens_.size(), files[at]);
  }
}

void Program::read_declarations() {
  std::vector<std::pair<std::string, std::size_t>> scopes{{"", tokens_.size()}};  // Each prefix, and where it ends.
  const Tokens all = tokens_;
  for (std::size_t at = 0, start = 0; at < all.size(); ++at) {
    while (at > scopes.back().second) scopes.pop_back();
    const std::size_t end =
        std::ranges::find_first_of(all.subspan(at), std::initializer_list<std::string_view>{";", "{"}) - all.begin();
    if (end == all.size()) break;
    const Tokens rest = all.subspan(at + 1, end - std::min(end, at + 1));
    if (all[at] == "__global__") read_kernel(start, at, scopes.back().first);
    if (all[at] == "struct" && all[end] == "{" && all[start] != "template") read_struct(at);
    if (all[at] == "namespace" && all[end] == "{")
      scopes.emplace_back(scopes.back().first + spelt(rest) + (rest.empty() ? "" : "::"), closing(all, end));
    if (is_one_of(all[at], {"typedef", "using"}) && all[end] == ";") read_alias(all.subspan(at, end - at));
    // Only a namespace's or an `extern "C"` block's braces are entered.
    if (all[at] == "{" && std::ranges::count(all.subspan(start, at - start), "namespace") == 0 &&
        (at == 0 || all[at - 1] != "\"C\""))
      at = closing(all, at);
    if (at < all.size() && is_one_of(all[at], {";", "{", "}"})) start = at + 1;
  }
}

void Program::read_kernel(std::size_t start, std::size_t marker, const std::string& scope) {
  const Tokens all = tokens_;
  Kernel kernel{.file = files_[marker]};
  for (std::size_t at = start; at + 1 < all.size() && all[at] != ";"; ++at) {
    const bool has_list = is_word(all[at]) && all[at + 1] == (all[at] == "template" ? "<" : "(");
    if (all[at] == "{" && !kernel.name.empty()) {
      kernel.body = inside(all, at);
      kernels_.push_back(std::move(kernel));
      return;
    }
    if (!has_list || closing(all, at + 1) == all.size()) continue;
    const Tokens list = inside(all, at + 1);
    if (all[at] == "template") {
      kernel.is_template = true;
      kernel.template_parameters = read_declarations_in(list);
    } else if (all[at] == "__launch_bounds__") {
      if (!list.empty()) kernel.launch_bounds = split_at(list, ",").front();
    } else if (at > marker && !all[at].ends_with("__")) {
      kernel.name = scope + std::string(all[at]);
      kernel.parameters = read_declarations_in(list);
    }
    at = closing(all, at + 1);
  }
}

void Program::read_alias(Tokens statement) {
  Declaration alias = read_declaration(statement.subspan(1));
  const std::string name = statement[0] == "using" ? alias.type : alias.name;
  if (statement[0] == "using") alias = read_declaration(alias.initial);
  if (!alias.type.empty()) aliases_.emplace(name, alias);
}

void Program::read_struct(std::size_t at) {
  const Tokens all = tokens_;
  const std::size_t open = at + 1 + (all[at + 1] == "{" ? 0 : 1);
  if (all[open] != "{" || closing(all, open) + 1 >= all.size()) return;  // It has a base, or an alignment of its own.
  std::vector<Declaration> fields;
  for (const Tokens statement : split_at(inside(all, open), ";")) {
    if (!statement.empty() && is_one_of(statement[0], {"using", "typedef"})) {
      read_alias(statement);
      continue;
    }
    if (std::ranges::any_of(statement, [](std::string_view token) { return is_one_of(token, {"(", "{", ":"}); }))
      return;
    if (std::ranges::count(statement, "static") > 0) continue;
    const std::size_t first = fields.size();
    for (Declaration& field : read_declarations_in(statement)) {
      // In "int rows, cols", the second has only its name.
      if (fields.size() > first) field.name = std::exchange(field.type, fields[first].type);
      if (fields.size() > first) field.is_const = fields[first].is_const;
      fields.push_back(std::move(field));
    }
  }
  structs_.emplace(all[at + 1], fields);
  if (at > 0 && all[at - 1] == "typedef") structs_.emplace(all[closing(all, open) + 1], fields);
}

bool Program::expand_alias(Declaration& declaration) const {
  const auto alias = aliases_.find(declaration.type);
  if (alias == aliases_.end() || alias->second.type == declaration.type) return false;
  declaration.type = alias->second.type;
  declaration.is_const = alias->second.is_const || (declaration.is_const && alias->second.stars == 0);
  declaration.stars += alias->second.stars;
  declaration.is_function |= alias->second.is_function;
  if (declaration.extent.empty() && declaration.stars == 0) declaration.extent = alias->second.extent;
  return true;
}

const std::vector<Declaration>* Program::fields_of(const std::string& type) const {
  const auto found = structs_.find(type.substr(type.rfind(':') + 1));
  return found != structs_.end() ? &found->second : nullptr;
}

/// A constant is the nearest `const... NAME = value;` before the expression.
std::string Program::with_constants(Tokens expression, int depth) const {
  const Tokens all = tokens_;
  std::vector<std::string> parts(expression.begin(), expression.end());
  for (std::string& part : parts) {
    for (auto at = static_cast<std::size_t>(expression.data() - all.data()); depth > 0 && is_word(part) && at-- > 2;) {
      if (all[at] != part || all[at + 1] != "=" || !all[at - 2].starts_with("const")) continue;
      const Tokens value =
          split_at(all.subspan(at + 2, std::ranges::find(all.subspan(at), ";") - all.begin() - at - 2), ",").front();
      part = value.size() == 1 ? with_constants(value, depth - 1) : "(" + with_constants(value, depth - 1) + ")";
      break;
    }
  }
  return spelt(std::vector<std::string_view>(parts.begin(), parts.end()));
}

std::vector<std::string> Program::first_instantiation(const Kernel& kernel) const {
  constexpr int kMostSteps = 4;
  const Tokens all = tokens_;
  const std::string name = kernel.name.substr(kernel.name.rfind(':') + 1);
  std::vector<std::string> arguments;
  for (auto at = static_cast<std::size_t>(kernel.body.data() - all.data()); at + 2 < all.size() && arguments.empty();
       ++at) {
    if (all[at] != name || all[at + 1] != "<" || all[at + 2] == "<" || closing(all, at + 1) == all.size()) continue;
    for (const Tokens argument : split_at(inside(all, at + 1), ","))
      arguments.push_back(with_constants(argument, kMostSteps));
  }
  return arguments;
}

std::string Program::function_returning(const std::string& type) const {
  for (std::size_t at = 1; at + 1 < tokens_.size(); ++at) {
    const auto is_this = [&](const Kernel& kernel) { return kernel.name.ends_with(tokens_[at]); };
    if (tokens_[at + 1] == "(" && is_word(tokens_[at]) && type.ends_with(tokens_[at - 1]) &&
        std::ranges::none_of(kernels_, is_this))
      return std::string(tokens_[at]);
  }
  return {};
}

std::vector<std::string> Program::constant_variables() const {
  std::vector<std::string> names;
  for (auto at = tokens_.begin(); (at = std::find(at, tokens_.end(), "__constant__")) != tokens_.end(); ++at) {
    const Declaration variable = read_declaration(Tokens(at + 1, std::find(at, tokens_.end(), ";")));
    if (variable.initial.empty()) names.push_back(variable.name);
  }
  return names;
}

bool Program::own_code_has(std::string_view part) const {
  return std::ranges::any_of(tokens_, [&](std::string_view token) { return token.find(part) != token.npos; });
}

}  // namespace ptxtune::draft
