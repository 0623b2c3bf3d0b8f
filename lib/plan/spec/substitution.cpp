#include "spec/substitution.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "compile/tokens.hpp"

namespace ptxtune::spec {
namespace {

/// Empty when the text is no expression over known names, and so is meant as it stands.
std::optional<std::string> value_in_braces(std::string_view text, const Values& values) {
  std::optional<expr::Expression> expression;
  try {
    expression.emplace(text);
  } catch (const InputError&) {
    return std::nullopt;
  }
  const auto is_known = [&](const std::string& name) { return values(name).has_value(); };
  if (expression->names().empty() || !std::ranges::all_of(expression->names(), is_known)) return std::nullopt;
  return to_string(expression->value(values));
}

/// The part of `text` from its start that is a pair of braces, or else runs up to one of `ends`.
std::string_view piece_of(std::string_view text, std::string_view ends) {
  const bool in_braces = text.starts_with('{') && text.find('}') != text.npos;
  return text.substr(0, in_braces ? text.find('}') + 1 : std::max<std::size_t>(text.find_first_of(ends), 1));
}

std::optional<std::string> value_if_braced(std::string_view piece, const Values& values) {
  if (!piece.starts_with('{') || !piece.ends_with('}')) return std::nullopt;
  return value_in_braces(piece.substr(1, piece.size() - 2), values);
}

std::string substitute_definition(std::string_view definition, const Values& values) {
  const std::size_t equals = definition.find('=');
  std::string value;
  for (std::string_view rest = definition.substr(equals + 1); !rest.empty();) {
    const std::string_view piece = piece_of(rest, "{");
    rest.remove_prefix(piece.size());
    value += value_if_braced(piece, values).value_or(std::string(piece));
  }
  return std::string(definition.substr(0, equals + 1)) + substitute_cpp(value, values);
}

std::string substitute_option(std::string_view option, const Values& values) {
  std::string result;
  while (!option.empty()) {
    const std::string_view piece = piece_of(option, "=, {");
    option.remove_prefix(piece.size());
    // A whole word that is a constant's name is likelier a folder, as in "-I", "src".
    const bool may_be_name = !option.starts_with('=') && (!result.empty() || values.config.contains(piece));
    const std::optional<DimValue> named = may_be_name ? values(piece) : std::nullopt;
    result += named ? to_string(*named) : value_if_braced(piece, values).value_or(std::string(piece));
  }
  return result;
}

}  // namespace

std::string substitute_cpp(std::string_view text, const Values& values) {
  std::string result;
  const char* copied = text.data();
  std::string_view before;
  for (const compile::Token& token : compile::tokens_of(text)) {
    const bool is_qualified = before == "::" || before == ".";
    before = token.text;
    const std::optional<DimValue> value = is_qualified ? std::nullopt : values(token.text);
    if (!value) continue;
    // A value may name other dimensions, but not itself.
    Config others = values.config;
    others.erase(std::string(token.text));
    const Constants no_constants;
    const std::string spelt = substitute_cpp(to_string(*value), {no_constants, others});
    result.append(copied, token.text.data());
    result += spelt.starts_with('-') ? " " + spelt : spelt;
    copied = token.text.data() + token.text.size();
  }
  return result.append(copied, text.data() + text.size());
}

std::vector<std::string> substitute_options(const std::vector<std::string>& options, const Values& values) {
  std::vector<std::string> result;
  result.reserve(options.size());
  for (const std::string& option : options) {
    const bool defines = option.starts_with("-D") || (!result.empty() && result.back() == "-D");
    result.push_back(defines && option.find('=') != option.npos ? substitute_definition(option, values)
                                                                : substitute_option(option, values));
  }
  return result;
}

std::string substitute_entry(const std::string& name, const Values& values) {
  const Constants no_constants;
  const std::size_t arguments = std::min(name.find('<'), name.size());
  return substitute_cpp(name.substr(0, arguments), {no_constants, values.config}) +
         substitute_cpp(name.substr(arguments), values);
}

}  // namespace ptxtune::spec
