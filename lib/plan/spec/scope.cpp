#include "spec/scope.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "compile/tokens.hpp"

namespace ptxtune::spec {
namespace {

expr::Expression without_strings(const expr::Expression& expression, const Scope& scope) {
  const auto is_string = [&](const std::string& name) { return scope.strings.contains(name); };
  const auto name = std::ranges::find_if(expression.names(), is_string);
  if (name == expression.names().end()) return expression;
  if (expression.text().find('=') == std::string::npos) {
    const std::string word = to_string(scope.strings.at(*name));
    throw InputError("the constant '{}' is the string \"{}\", which only == and != can use{}", *name, word,
                     suggestion(word, scope.names()));
  }
  const Constants no_constants;
  return expr::Expression(formulas::text_with(expression, {no_constants, scope.strings}));
}

}  // namespace

bool Scope::is_dimension(std::string_view name) const {
  return std::ranges::find(dimensions, name) != dimensions.end();
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> all = dimensions;
  for (const auto& [name, value] : constants) all.push_back(name);
  return all;
}

Term Scope::formula(const Node& node) const {
  if (node.is<std::int64_t>()) return Term(node.integer(), node.place);
  if (node.is<bool>()) return Term(node.boolean() ? 1 : 0, node.place);
  if (!node.is<std::string>()) node.expected("an integer, or an expression in quotes");
  const std::string& text = node.string();
  return node.place.blame([&] {
    const expr::Expression expression = without_strings(expr::Expression(text), *this);
    const auto is_known = [&](const std::string& name) { return constants.contains(name) || is_dimension(name); };
    if (!is_known(std::string(formulas::kSmCount)) && std::ranges::count(expression.names(), formulas::kSmCount) > 0) {
      throw InputError(
          "only the runner knows {}, so it may stand only in a grid, an integer argument or a scratch buffer's len",
          formulas::kSmCount);
    }
    for (const std::string& name : expression.names()) {
      if (floats.contains(name))
        throw InputError(
            "the constant '{0}' is a float, so it may stand only in a float value, such as {{ f32 = \"{0}\" }}; for an "
            "integer, write it without a point",
            name);
    }
    if (!std::ranges::all_of(expression.names(), is_known)) expression.require_names(names());
    return Term{expression, node.place};
  });
}

Term Scope::device_formula(const Node& node) const {
  Scope wider{.constants = constants, .strings = strings, .floats = floats, .dimensions = dimensions};
  wider.dimensions.emplace_back(formulas::kSmCount);
  return wider.formula(node);
}

Term Scope::real_formula(const Node& node) const {
  const std::vector<compile::Token> tokens = compile::tokens_of(node.string());
  const auto is_real = [&](const compile::Token& token) {
    const bool is_number =
        !token.is_word() && !token.text.starts_with("0x") && token.text[0] != '"' && token.text[0] != '\'';
    const bool is_call = &token != &tokens.back() && (&token)[1] == "(";
    return is_number ? token.text.find_first_of(".eE") != token.text.npos
                     : floats.contains(token.text) || (is_call && (token == "sqrt" || token == "float"));
  };
  if (std::ranges::none_of(tokens, is_real)) return formula(node);
  return node.place.blame([&] {
    const expr::Expression expression(node.string(), expr::Dialect::kPython);
    std::vector<std::string> known = names();
    for (const auto& constant : floats) known.push_back(constant.first);
    expression.require_names(known);
    return Term{expression, node.place};
  });
}

std::int64_t Scope::constant(const Node& node, std::int64_t least, std::int64_t most) const {
  const Term expression = formula(node);
  for (const std::string& name : expression.names()) {
    if (is_dimension(name)) {
      node.place.fail("'{}' is the same for every configuration, so it cannot use the dimension {}", node.key, name);
    }
    baked.insert(name);
  }
  const std::int64_t value = node.place.blame([&] { return expression.integer(constants); });
  if (value < least) node.place.fail("'{}' must be at least {}, not {}", node.key, least, value);
  if (value > most) node.place.fail("'{}' must be at most {}, not {}", node.key, most, value);
  return value;
}

double Scope::real(const Node& node) const {
  return node.is<double>() ? node.number() : static_cast<double>(constant(node));
}

std::filesystem::path Scope::path(const Node& node) const {
  if (node.string().empty()) node.place.fail("'{}' takes a path, not an empty string", node.key);
  return folder / node.string();
}

const formulas::Buffer& Scope::buffer(const std::string& name, const Place& place) const {
  const auto found = std::ranges::find(buffers, name, &formulas::Buffer::name);
  if (found != buffers.end()) return *found;
  if (floats.contains(name)) place.fail("'{0}' is not a buffer; to pass its value, write {{ f32 = \"{0}\" }}", name);
  if (constants.contains(name) || is_dimension(name)) {
    place.fail("'{0}' is not a buffer; to pass its value, give it a type, as in {{ i32 = \"{0}\" }}", name);
  }
  std::vector<std::string> known(buffers.size());
  std::ranges::transform(buffers, known.begin(), &formulas::Buffer::name);
  place.fail("[buffers] has no '{}'{}", name, advice(name, known));
}

}  // namespace ptxtune::spec
