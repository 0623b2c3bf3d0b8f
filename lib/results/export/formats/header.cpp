#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "export/chooser.hpp"
#include "export/job.hpp"
#include "export/templates.hpp"
#include "report/escape.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

/// How a sweep chooses for a problem that was not tuned.
struct SweepChoice {
  std::string name;
  Table table;
  std::vector<Winner> kernels;  ///< The table's; never empty.

  [[nodiscard]] const std::string& gpu() const { return kernels.front().gpu; }
};

struct HeaderKernel : KernelWinners {
  std::vector<SweepChoice> sweeps;
};

/// Makes the kernel's `select` follow this sweep's table.
void add_sweep(std::vector<HeaderKernel>& kernels, const Tuning& tuning, const std::optional<std::string>& prefix) {
  const std::vector<ProblemPlan> plans = read_plans(tuning);
  warn_without_formulas(tuning, plans);
  SweepChoice choice{.table = table_of(tuning, plans)};
  std::string own_prefix;
  for (const Kernel& kernel : choice.table.kernels) {
    KernelWinners alone = winners_of({tuning.source(kernel.home, kernel.id)}, prefix).front();
    own_prefix = alone.prefix;
    choice.kernels.push_back(std::move(alone.winners.front()));
  }
  std::vector<SweepChoice>& sweeps = std::ranges::find(kernels, own_prefix, &HeaderKernel::prefix)->sweeps;
  if (std::ranges::count(sweeps, choice.gpu(), &SweepChoice::gpu) > 0) {
    throw InputError("cannot export {} with another sweep of its kernel and GPU; tune all the problems as one sweep",
                     tuning.name);
  }
  choice.name = fmt::format("{}_on_{}", own_prefix, report::identifier(choice.gpu()));
  sweeps.insert(std::ranges::upper_bound(sweeps, choice.name, {}, &SweepChoice::name), std::move(choice));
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
  for (const SweepChoice& sweep : kernel.sweeps) std::ranges::for_each(sweep.kernels, widen);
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
  cells.push_back(fmt::format("{}, {}, {}, {:.6g}, {:d}, {:d}", report::c_string(winner.id),
                              report::c_string(winner.gpu), winner.compute_capability, winner.median_ms, winner.checked,
                              winner.replayed));
  return fill_in("row", {{"cells", report::joined(cells, ", ")}});
}

std::string table_rows(const HeaderKernel& kernel, const std::vector<Winner>& winners) {
  std::string rows;
  for (const Winner& winner : winners) rows += table_row(kernel, winner);
  return rows;
}

std::string parameter_name(const std::string& constant) { return "problem_" + report::identifier(constant); }

/// Adds to the blanks `sweeps` and `between` of the kernel's table.
void add_choice(Blanks& of_kernel, const HeaderKernel& kernel, const SweepChoice& sweep) {
  const Linkage linkage{"PTXTUNE_TUNED_FUNCTION", "PTXTUNE_TUNED_TABLE"};
  const Blanks blanks{{"prefix", kernel.prefix},
                      {"name", sweep.name},
                      {"arithmetic", arithmetic_code(linkage)},
                      {"chooser", chooser_code(sweep.table, sweep.name, linkage)},
                      {"count", sweep.kernels.size()},
                      {"rows", table_rows(kernel, sweep.kernels)},
                      {"gpu", report::c_string(sweep.gpu())},
                      {"arguments", of_kernel["arguments"]},
                      {"free_values", free_values_code(sweep.table, parameter_name)},
                      {"family", family_code(sweep.table, parameter_name)}};
  of_kernel["sweeps"] += fill_in("sweep", blanks);
  of_kernel["between"] += fill_in("between_sizes", blanks);
}

std::string table_and_functions(const HeaderKernel& kernel) {
  Blanks blanks{{"prefix", kernel.prefix},
                {"count", kernel.winners.size()},
                {"rows", table_rows(kernel, kernel.winners)},
                {"select_comment", fill_in(kernel.sweeps.empty() ? "select_nearest" : "select_by_sides")}};
  for (const char* blank : {"members", "parameters", "same_problem", "size_gap", "sweeps", "between"})
    blanks[blank] = "";
  for (const auto& [name, value] : kernel.winners.front().dims) {
    blanks["members"] += fill_in(
        "member", {{"type", c_type_name(c_type_of(kernel, name))}, {"name", "dim_" + report::identifier(name)}});
  }
  for (const auto& [name, value] : kernel.winners.front().problem) {
    const std::string member = parameter_name(name);
    const bool is_text = is_text_constant(kernel, name);
    const char* const type = c_type_name(is_text ? CType::kText : CType::kLongLong);
    const std::string same =
        is_text ? fmt::format("ptxtune_same_text({0}, entry->{0})", member) : fmt::format("entry->{0} == {0}", member);
    blanks["members"] += fill_in("member", {{"type", type}, {"name", member}});
    blanks["parameters"] += fmt::format(", {} {}", type, member);
    blanks["arguments"] += ", " + member;
    blanks["same_problem"] += " && " + same;
    blanks["size_gap"] += is_text ? fmt::format(" * ({} ? 1 : 1e30)", same)
                                  : fmt::format(" * ptxtune_size_gap((double){0}, (double)entry->{0})", member);
  }
  for (const SweepChoice& sweep : kernel.sweeps) add_choice(blanks, kernel, sweep);
  return fill_in("winners", blanks);
}

std::string kernel_section(const HeaderKernel& kernel) {
  std::string text;
  for (const std::string& line : caution_lines(kernel)) text += fill_in("header_comment", {{"text", line}});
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
  for (const Tuning& tuning : job.tunings) {
    // One problem has no sizes to choose between, so the header has no table for it.
    if (tuning.results.runs.size() > 1) add_sweep(kernels, tuning, job.request.prefix);
  }
  std::string text = fill_in("header");
  for (const HeaderKernel& kernel : kernels) text += kernel_section(kernel);
  return text;
}

}  // namespace ptxtune::exporter
