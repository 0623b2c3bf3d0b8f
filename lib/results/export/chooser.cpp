#include "export/chooser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/c_terms.hpp"
#include "export/templates.hpp"
#include "report/escape.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

std::string constraints_code(const Table& table) {
  const CTerms terms(table.free_constants);
  std::string code;
  for (std::size_t k = 0; k < table.kernels.size(); ++k) {
    for (const formulas::Term& constraint : table.kernels[k].constraints)
      code += fill_in("constraint", {{"kernel", k}, {"holds", terms.truth(constraint)}});
  }
  return code;
}

}  // namespace

std::string arithmetic_code(const Linkage& linkage) { return fill_in("arithmetic", {{"function", linkage.function}}); }

std::string chooser_code(const Table& table, const std::string& name, const Linkage& linkage) {
  std::vector<std::string> names(table.free_constants.size());
  std::ranges::transform(table.free_constants, names.begin(), report::identifier);
  Blanks blanks{{"name", name},
                {"function", linkage.function},
                {"table", linkage.table},
                {"free_names", names.empty() ? "none" : report::joined(names, ", ")},
                {"free_count", names.size()},
                {"problem_count", table.problems.size()},
                {"kernel_count", table.kernels.size()},
                {"constraints", constraints_code(table)}};
  for (const TunedProblem& problem : table.problems) {
    const auto size = [&](const std::string& constant) {
      return c_integer(std::get<std::int64_t>(problem.values.at(constant)));
    };
    std::vector<double> losses(problem.losses.size());
    std::ranges::transform(problem.losses, losses.begin(), [](const auto& loss) { return loss.value_or(-1); });
    blanks["sizes"] += fill_in("row", {{"cells", free_values_code(table, size)}});
    blanks["losses"] += fill_in("row", {{"cells", fmt::format("{}", fmt::join(losses, ", "))}});
    blanks["families"] += fmt::format("{},", problem.family);
    blanks["chosen"] += fmt::format("{},", problem.kernel);
  }
  return fill_in("choose", blanks);
}

std::string family_code(const Table& table, const ConstantCode& constant) {
  if (table.families.front().empty()) return "0";
  std::string code;
  for (std::size_t family = 0; family < table.families.size(); ++family) {
    std::vector<std::string> tests;
    for (const auto& [name, value] : table.families[family]) {
      const auto* number = std::get_if<std::int64_t>(&value);
      tests.push_back(table.is_text(name)
                          ? fmt::format("ptxtune_is_text({}, {})", constant(name), report::c_string(to_string(value)))
                          : fmt::format("{} == {}", constant(name), number ? c_integer(*number) : to_string(value)));
    }
    code += fmt::format("{} ? {} : ", report::joined(tests, " && "), family);
  }
  return code + "-1";
}

std::string free_values_code(const Table& table, const ConstantCode& constant) {
  std::string code;
  for (const std::string& name : table.free_constants) code += constant(name) + ", ";
  return code + "0";
}

}  // namespace ptxtune::exporter
