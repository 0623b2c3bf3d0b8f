#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "export/chooser.hpp"
#include "export/job.hpp"
#include "export/templates.hpp"
#include "formats/alignment.hpp"
#include "report/escape.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

/// How one run or sweep chooses, also for a problem that was not tuned.
struct TableChoice {
  const Tuning* tuning = nullptr;
  Table table;
  std::vector<Winner> kernels;  ///< The table's; never empty.

  [[nodiscard]] auto place() const {
    return std::tie(kernels.front().compute_capability, kernels.front().gpu, table.problems.front().values);
  }
};

struct HeaderKernel : KernelWinners {
  std::vector<TableChoice> tables;
};

/// A single run may stand beside another's plan, and then has none.
std::vector<ProblemPlan> plans_if_any(const Tuning& tuning, const Request& request) {
  const bool is_sweep = tuning.results.runs.size() > 1;
  try {
    std::vector<ProblemPlan> plans = read_plans(tuning);
    if (is_sweep) warn_without_formulas(tuning, plans);
    return plans;
  } catch (const InputError&) {
    if (is_sweep || request.plan) throw;
    return {};
  }
}

/// Makes the kernel's `select` follow the table of these results. Without formulas, they serve only what was tuned.
void add_table(std::vector<HeaderKernel>& kernels, const Tuning& tuning, const Request& request) {
  const std::vector<ProblemPlan> plans = plans_if_any(tuning, request);
  if (why_no_formulas(tuning, plans)) return;
  TableChoice choice{&tuning, table_of(tuning, plans)};
  const std::string own_prefix = winners_of({tuning.sources().front()}, request.prefix).front().prefix;
  for (const Kernel& kernel : choice.table.kernels) {
    const Verdicts& run = tuning.results.runs[kernel.home];
    choice.kernels.push_back(as_winner(run, *find_verdict(run, kernel.id)));
  }
  std::vector<TableChoice>& tables = std::ranges::find(kernels, own_prefix, &HeaderKernel::prefix)->tables;
  tables.insert(std::ranges::upper_bound(tables, choice.place(), {}, &TableChoice::place), std::move(choice));
}

/// The most that any of its buffers needs. Where no table says, that is what they were measured at.
std::uint32_t alignment_needed(const HeaderKernel& kernel, const Winner& winner) {
  for (const TableChoice& choice : kernel.tables) {
    const auto problem = std::ranges::find(choice.table.problems, winner.problem, &TunedProblem::values);
    if (problem == choice.table.problems.end() || choice.kernels.front().gpu != winner.gpu) continue;
    std::uint32_t bytes = 1;
    for (const Kernel& one : choice.table.kernels) {
      if (one.id != winner.id || one.family != problem->family) continue;
      for (const formulas::Buffer& buffer : one.run.buffers) bytes = std::max(bytes, one.alignment_of(buffer));
    }
    return bytes;
  }
  return kMeasuredAlignment;
}

std::string c_literal(const DimValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return report::c_string(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  if (value == DimValue(std::numeric_limits<std::int64_t>::min())) return "(-9223372036854775807LL - 1)";
  const std::string number = to_string(value);
  return number.starts_with('-') ? "(" + number + ")" : number;
}

/// The narrowest C type that holds each winner's value.
enum class CType { kInt, kLongLong, kDouble, kText };

CType c_type_of(const HeaderKernel& kernel, const std::string& dimension) {
  CType type = CType::kInt;
  const auto widen = [&](const Winner& winner) {
    const DimValue& value = winner.dims.at(dimension);
    const auto* integer = std::get_if<std::int64_t>(&value);
    if (integer != nullptr && *integer != static_cast<int>(*integer)) type = std::max(type, CType::kLongLong);
    if (std::holds_alternative<double>(value)) type = std::max(type, CType::kDouble);
    if (std::holds_alternative<std::string>(value)) type = CType::kText;
  };
  std::ranges::for_each(kernel.winners, widen);
  for (const TableChoice& choice : kernel.tables) std::ranges::for_each(choice.kernels, widen);
  return type;
}

bool is_text_constant(const HeaderKernel& kernel, const std::string& name) {
  return std::ranges::any_of(kernel.winners, [&](const Winner& winner) {
    return std::holds_alternative<std::string>(winner.problem.at(name));
  });
}

const char* c_type_name(CType type) {
  return type == CType::kInt        ? "int"
         : type == CType::kLongLong ? "long long"
         : type == CType::kDouble   ? "double"
                                    : "const char*";
}

std::string table_row(const HeaderKernel& kernel, const Winner& winner) {
  std::vector<std::string> cells;
  for (const auto& [name, value] : winner.dims) {
    cells.push_back(c_type_of(kernel, name) == CType::kText ? report::c_string(to_string(value)) : c_literal(value));
  }
  for (const auto& [name, value] : winner.problem) {
    cells.push_back(is_text_constant(kernel, name) ? report::c_string(to_string(value)) : c_literal(value));
  }
  cells.push_back(fmt::format("{}, {}, {}, {:.6g}, {:d}, {:d}, {}", report::c_string(winner.id),
                              report::c_string(winner.gpu), winner.compute_capability, winner.median_ms, winner.checked,
                              winner.replayed, alignment_needed(kernel, winner)));
  return fill_in("row", {{"cells", report::joined(cells, ", ")}});
}

std::string table_rows(const HeaderKernel& kernel, const std::vector<Winner>& winners) {
  std::string rows;
  for (const Winner& winner : winners) rows += table_row(kernel, winner);
  return rows;
}

std::string parameter_name(const std::string& constant) { return "problem_" + report::identifier(constant); }

/// Adds to the blanks `tables` and `choices` of the kernel's.
void add_choice(Blanks& of_kernel, const HeaderKernel& kernel, std::size_t index) {
  constexpr Linkage kLinkage{"PTXTUNE_TUNED_FUNCTION", "PTXTUNE_TUNED_TABLE", "PTXTUNE_TUNED_NONE"};
  const TableChoice& choice = kernel.tables[index];
  const std::string name = fmt::format("{}_table_{}", kernel.prefix, index);
  const auto alignment = [](std::size_t /*buffer*/, std::uint32_t /*enough*/) { return "alignment"; };
  const Blanks blanks{
      {"prefix", kernel.prefix},
      {"name", name},
      {"arithmetic", arithmetic_code(kLinkage)},
      {"chooser", chooser_code(choice.table, name, kLinkage)},
      {"count", choice.kernels.size()},
      {"rows", table_rows(kernel, choice.kernels)},
      {"description", report::joined(description_code(choice.table, parameter_name, alignment, "1"), ", ")},
      {"family", family_code(choice.table, parameter_name)}};
  of_kernel["tables"] += fill_in("table", blanks);
  of_kernel["choices"] += fill_in("choice_by_table", blanks);
}

std::string table_and_functions(const HeaderKernel& kernel) {
  Blanks blanks{{"prefix", kernel.prefix},
                {"count", kernel.winners.size()},
                {"rows", table_rows(kernel, kernel.winners)},
                {"any_alignment", kTextureAlignment}};
  for (const char* blank : {"members", "parameters", "arguments", "same_problem", "tables", "choices"})
    blanks[blank] = "";
  for (const auto& [name, value] : kernel.winners.front().dims) {
    blanks["members"] += fill_in(
        "member", {{"type", c_type_name(c_type_of(kernel, name))}, {"name", "dim_" + report::identifier(name)}});
  }
  for (const auto& [name, value] : kernel.winners.front().problem) {
    const std::string member = parameter_name(name);
    const bool is_text = is_text_constant(kernel, name);
    const CType type = is_text                                 ? CType::kText
                       : std::holds_alternative<double>(value) ? CType::kDouble
                                                               : CType::kLongLong;
    blanks["members"] += fill_in("member", {{"type", c_type_name(type)}, {"name", member}});
    if (type == CType::kDouble) continue;
    blanks["parameters"] += fmt::format(", {} {}", c_type_name(type), member);
    blanks["arguments"] += ", " + member;
    blanks["same_problem"] += is_text ? fmt::format(" && ptxtune_equal_text({0}, entry->{0})", member)
                                      : fmt::format(" && entry->{0} == {0}", member);
  }
  for (std::size_t index = 0; index < kernel.tables.size(); ++index) add_choice(blanks, kernel, index);
  return fill_in("winners", blanks);
}

std::string kernel_section(const HeaderKernel& kernel) {
  std::string text;
  for (const std::string& line : caution_lines(kernel)) text += fill_in("header_comment", {{"text", line}});
  for (const TableChoice& choice : kernel.tables) say_what_is_served(*choice.tuning, choice.table);
  for (std::size_t index = 0; index < kernel.winners.size(); ++index) {
    text += '\n';
    for (const auto& [name, value] : constants_of(kernel, index))
      text += fill_in("macro", {{"name", name}, {"value", c_literal(value)}});
  }
  text += table_and_functions(kernel);
  return fill_in("header_kernel", {{"digest", hex64(hash64(text))}, {"text", text}});
}

}  // namespace

std::string write_header(Job& job) {
  std::vector<HeaderKernel> kernels;
  for (KernelWinners& winners : job.winners()) kernels.push_back({std::move(winners)});
  for (const Tuning& tuning : job.tunings) add_table(kernels, tuning, job.request);
  std::string text = fill_in("header");
  for (const HeaderKernel& kernel : kernels) text += kernel_section(kernel);
  return text;
}

}  // namespace ptxtune::exporter
