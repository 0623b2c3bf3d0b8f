#include "expr/tree.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace ptxtune::expr {
namespace {

std::string excerpt(std::string_view text, std::uint32_t column) {
  constexpr std::size_t kShown = 160;
  if (text.size() <= kShown) return std::string(text);
  const std::size_t begin = std::min(text.size() - kShown, column > kShown / 2 ? column - kShown / 2 : 0);
  return fmt::format("{}{}{}", begin > 0 ? "..." : "", text.substr(begin, kShown),
                     begin + kShown < text.size() ? "..." : "");
}

std::string_view describe(Fault fault) {
  switch (fault) {
    case Fault::kOverflow:
      return "overflow";
    case Fault::kDivisionByZero:
      return "division by zero";
    case Fault::kNotANumber:
      return "a string where a number is needed";
    case Fault::kOutOfDomain:
      break;
  }
  return "an operand out of range";
}

}  // namespace

void fail_at(std::string_view text, std::uint32_t column, std::string_view problem) {
  // A hint follows the place, so that the message reads as one sentence.
  const std::size_t hint = std::min(problem.find("; "), problem.size());
  throw InputError("{} at column {} of \"{}\"{}", problem.substr(0, hint), column, excerpt(text, column),
                   problem.substr(hint));
}

void fail_with(std::string_view text, const Value& fault) { fail_at(text, fault.column, describe(fault.fault)); }

}  // namespace ptxtune::expr
