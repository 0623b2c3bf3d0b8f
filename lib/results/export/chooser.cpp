#include "export/chooser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "export/c_terms.hpp"
#include "export/fill_in.hpp"
#include "report/escape.hpp"
#include "report/words.hpp"

namespace ptxtune::ship {
namespace {

#include "kArithmeticText.inc"
#include "kChooseText.inc"

std::string constraints_code(const Table& table) {
  const CTerms terms(table.free_constants);
  std::string code;
  for (std::size_t k = 0; k < table.kernels.size(); ++k) {
    for (const formulas::Term& constraint : table.kernels[k].constraints)
      code += fmt::format("  if (kernel == {}) holds = holds && {};\n", k, terms.truth(constraint));
  }
  return code;
}

}  // namespace

std::string arithmetic_code(const Linkage& linkage) {
  return fill_in(kArithmeticText, {{"function", linkage.function}});
}

std::string chooser_code(const Table& table, const std::string& name, const Linkage& linkage) {
  std::vector<std::string> names(table.free_constants.size());
  std::ranges::transform(table.free_constants, names.begin(), report::identifier);
  Blanks blanks{{"name", name},
                {"function", linkage.function},
                {"table", linkage.table},
                {"free_names", names.empty() ? "none" : report::joined(names, ", ")},
                {"free_count", std::to_string(names.size())},
                {"problem_count", std::to_string(table.problems.size())},
                {"kernel_count", std::to_string(table.kernels.size())},
                {"constraints", constraints_code(table)}};
  for (const TunedProblem& problem : table.problems) {
    const auto size = [&](const std::string& constant) {
      return c_integer(std::get<std::int64_t>(problem.values.at(constant)));
    };
    std::vector<double> losses(problem.losses.size());
    std::ranges::transform(problem.losses, losses.begin(), [](const auto& loss) { return loss.value_or(-1); });
    blanks["sizes"] += fmt::format("  {{{}}},\n", free_values_code(table, size));
    blanks["losses"] += fmt::format("  {{{}}},\n", fmt::join(losses, ", "));
    blanks["families"] += fmt::format("{},", problem.family);
    blanks["chosen"] += fmt::format("{},", problem.kernel);
  }
  return fill_in(kChooseText, blanks);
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

void add_sweep(std::vector<report::KernelWinners>& kernels, const Tuning& tuning, const Table& table,
               const std::optional<std::string>& prefix) {
  report::SweepChoice choice;
  std::string own_prefix;
  for (const Kernel& kernel : table.kernels) {
    report::KernelWinners alone = report::winners_of({tuning.source(kernel.home, kernel.id)}, prefix).front();
    own_prefix = alone.prefix;
    choice.kernels.push_back(std::move(alone.winners.front()));
  }
  std::vector<report::SweepChoice>& sweeps =
      std::ranges::find(kernels, own_prefix, &report::KernelWinners::prefix)->sweeps;
  if (std::ranges::count(sweeps, choice.gpu(), &report::SweepChoice::gpu) > 0) {
    throw InputError("cannot export {} with another sweep of its kernel and GPU; tune all the problems as one sweep",
                     tuning.name);
  }
  const Linkage linkage{"PTXTUNE_TUNED_FUNCTION", "PTXTUNE_TUNED_TABLE"};
  const auto parameter = [](const std::string& name) { return "problem_" + report::identifier(name); };
  choice.name = fmt::format("{}_on_{}", own_prefix, report::identifier(choice.gpu()));
  choice.definitions = fmt::format(
      "#ifndef PTXTUNE_TUNED_ARITHMETIC\n#define PTXTUNE_TUNED_ARITHMETIC\n"
      "#include <float.h>\n#include <limits.h>\n#include <math.h>\n{}#endif\n\n{}",
      arithmetic_code(linkage), chooser_code(table, choice.name, linkage));
  choice.statements =
      fmt::format("    const long long sizes[] = {{{}}};\n    const int kernel = {}_choose({}, sizes);\n",
                  free_values_code(table, parameter), choice.name, family_code(table, parameter));
  sweeps.insert(std::ranges::upper_bound(sweeps, choice.name, {}, &report::SweepChoice::name), std::move(choice));
}

}  // namespace ptxtune::ship
