#include "launch/term.hpp"

#include <fmt/format.h>

#include <iomanip>
#include <map>
#include <sstream>

#include "expr/plain_text.hpp"
#include "expr/tree.hpp"

namespace ptxtune::formulas {

Term operator*(const Term& a, const Term& b) {
  const std::string text = fmt::format("({}) * ({})", expr::plain_text(a), expr::plain_text(b));
  return Term(expr::simplified(expr::Expression(text, expr::Dialect::kPython)), a.place);
}

std::string text_with(const expr::Expression& expression, const expr::Values& values) {
  std::map<std::size_t, const std::string*, std::greater<>> names_from_the_end;
  for (const expr::Node& node : expression.tree().nodes) {
    if (node.op == expr::Op::kName) names_from_the_end[node.column - 1] = &expression.names()[node.index];
  }
  std::string text = expression.text();
  for (const auto& [at, name] : names_from_the_end) {
    const std::optional<DimValue> value = values(*name);
    if (!value) continue;
    const std::string spelt = to_string(*value);
    const bool is_text = std::holds_alternative<std::string>(*value);
    text.replace(at, name->size(),
                 is_text                  ? (std::ostringstream() << std::quoted(spelt)).str()
                 : spelt.starts_with('-') ? "(" + spelt + ")"
                                          : spelt);
  }
  return text;
}

}  // namespace ptxtune::formulas
