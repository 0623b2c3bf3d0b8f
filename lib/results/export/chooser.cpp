#include "export/chooser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/c_terms.hpp"
#include "export/templates.hpp"
#include "report/escape.hpp"
#include "report/serving.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

/// These stand for a loss in templates/choose.inc.
constexpr double kUntriedMark = -1;
constexpr double kRuledOutMark = -2;

std::string lacks_code(const Table& table, std::size_t index) {
  const Kernel& kernel = table.kernels[index];
  std::vector<std::string> names = table.free_constants();
  for (const formulas::NamedTerm& derived : kernel.derived) names.push_back(derived.name);
  const CTerms terms(names);
  std::string code;
  const auto require = [&](const std::string& holds, const std::string& words) {
    code += fill_in("need", {{"holds", holds}, {"words", report::c_string(words)}});
  };
  for (const Need& need : kernel.needs) require("was_timed || " + terms.truth(need.holds), need.words);
  std::size_t at = table.free_constants().size();
  for (const formulas::NamedTerm& derived : kernel.derived) {
    require(fmt::format("at[{0}] == 0 || at[{0}] == {1}", at++, terms.integer(derived.value)),
            fmt::format("{} = {}, or 0 to have that worked out", derived.name, derived.value.text()));
  }
  for (const formulas::Buffer& buffer : kernel.run.buffers) {
    const std::uint32_t bytes = kernel.alignment_of(buffer);
    require(fmt::format("at[{}] >= {}", at++, bytes), report::alignment_text(buffer.name, bytes));
  }
  if (kernel.service.keeps_floats) require(fmt::format("at[{}]", at), config_text(table.floats()));
  return fill_in("needs_of_kernel", {{"kernel", index}, {"needs", code}});
}

}  // namespace

std::string arithmetic_code(const Linkage& linkage) { return fill_in("arithmetic", {{"function", linkage.function}}); }

std::string chooser_code(const Table& table, const std::string& name, const Linkage& linkage) {
  const std::vector<std::string>& free = table.free_constants();
  std::vector<std::string> names(free.size());
  std::ranges::transform(free, names.begin(), report::identifier);
  Blanks blanks{{"name", name},
                {"function", linkage.function},
                {"table", linkage.table},
                {"none", linkage.none},
                {"free_names", names.empty() ? "none" : report::joined(names, ", ")},
                {"free_count", names.size()},
                {"problem_count", table.problems.size()},
                {"kernel_count", table.kernels.size()}};
  for (std::size_t k = 0; k < table.kernels.size(); ++k) {
    blanks["needs"] += lacks_code(table, k);
    blanks["kernel_families"] += fmt::format("{},", table.kernels[k].family);
    blanks["starts"] += fmt::format("{:d},", table.kernels[k].is_start);
  }
  for (const TunedProblem& problem : table.problems) {
    std::string sizes;
    for (const std::string& constant : free)
      sizes += c_integer(std::get<std::int64_t>(problem.values.at(constant))) + ", ";
    std::vector<double> losses(problem.showings.size());
    std::ranges::transform(problem.showings, losses.begin(), [](const Showing& one) {
      return one.loss.value_or(one.is_ruled_out ? kRuledOutMark : kUntriedMark);
    });
    blanks["sizes"] += fill_in("row", {{"cells", sizes + "0"}});
    blanks["losses"] += fill_in("row", {{"cells", fmt::format("{}", fmt::join(losses, ", "))}});
    blanks["families"] += fmt::format("{},", problem.family);
    blanks["chosen"] += problem.kernel ? fmt::format("{},", *problem.kernel) : "-1,";
  }
  return fill_in("choose", blanks);
}

std::string family_code(const Table& table, const ConstantCode& constant) {
  const std::vector<ProblemValues>& families = table.families.exact;
  if (families.front().empty()) return "0";
  std::string code;
  for (std::size_t family = 0; family < families.size(); ++family) {
    std::vector<std::string> tests;
    for (const auto& [name, value] : families[family]) {
      const auto* number = std::get_if<std::int64_t>(&value);
      tests.push_back(table.is_text(name)
                          ? fmt::format("ptxtune_is_text({}, {})", constant(name), report::c_string(to_string(value)))
                          : fmt::format("{} == {}", constant(name), number ? c_integer(*number) : to_string(value)));
    }
    code += fmt::format("{} ? {} : ", report::joined(tests, " && "), family);
  }
  return code + "-1";
}

std::vector<std::string> description_code(const Table& table, const ConstantCode& constant,
                                          const AlignmentCode& alignment, const std::string& has_tuned_floats) {
  std::vector<std::string> elements;
  std::ranges::transform(table.free_constants(), std::back_inserter(elements), constant);
  for (const formulas::NamedTerm& derived : table.kernels.front().derived) elements.push_back(constant(derived.name));
  for (std::size_t index = 0; index < table.buffers().size(); ++index) {
    std::uint32_t enough = 1;
    for (const Kernel& kernel : table.kernels)
      enough = std::max(enough, kernel.alignment_of(kernel.run.buffers.at(index)));
    elements.push_back(alignment(index, enough));
  }
  elements.push_back(has_tuned_floats);
  return elements;
}

}  // namespace ptxtune::exporter
