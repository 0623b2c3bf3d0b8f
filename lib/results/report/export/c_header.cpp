#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/hash.hpp"
#include "report/escape.hpp"
#include "report/export/build_files.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

constexpr std::string_view kHeaderOpening =
    R"(/* The winning configurations, written by `ptxtune export`. Do not edit. */
#if !defined(PTXTUNE_TUNED_HELPERS) && !defined(__CUDACC_RTC__)
#define PTXTUNE_TUNED_HELPERS
#if defined(__cplusplus) && __cplusplus >= 201402L
#define PTXTUNE_TUNED_TABLE static constexpr
#define PTXTUNE_TUNED_FUNCTION static inline constexpr
#define PTXTUNE_TUNED_NONE nullptr
#else
#define PTXTUNE_TUNED_TABLE static const
#define PTXTUNE_TUNED_FUNCTION static inline
#define PTXTUNE_TUNED_NONE 0
#endif

PTXTUNE_TUNED_FUNCTION int ptxtune_same_text(const char* a, const char* b) {
  if (!a) return 0;
  while (*a && *a == *b) ++a, ++b;
  return *a == *b;
}

/* The larger of two sizes over the smaller. */
PTXTUNE_TUNED_FUNCTION double ptxtune_size_gap(double a, double b) {
  return a > 0 && b > 0 ? (a > b ? a / b : b / a) : 1 + (a > b ? a - b : b - a);
}

/* 0 for the same model; then the same compute capability, older ones and newer ones, the nearest first. */
PTXTUNE_TUNED_FUNCTION int ptxtune_gpu_gap(int same_name, int wanted, int tuned) {
  return same_name ? 0 : tuned <= wanted ? 1 + wanted - tuned : 10000 + tuned - wanted;
}
#endif
)";

// Members and parameters have prefixes because the dimensions' own names are macros where the kernel is compiled.
constexpr std::string_view kKernelTable = R"(
#ifndef __CUDACC_RTC__ /* NVRTC takes no host functions. */
typedef struct {p}_config {{
{members}  const char* tuned_id;
  const char* tuned_gpu;
  int tuned_compute_capability; /* 90 for 9.0 */
  double tuned_median_ms;
  int tuned_checked;  /* 0: nothing shows that its outputs are right */
  int tuned_replayed; /* 1: chosen from a recording, not measured */
}} {p}_config;

enum {{ {p}_config_count = {count} }};
PTXTUNE_TUNED_TABLE {p}_config {p}_configs[{count}] = {{
{rows}}};

/* The winner for exactly this GPU model and problem, or a null pointer. */
PTXTUNE_TUNED_FUNCTION const {p}_config* {p}_find(const char* gpu_name{parameters}) {{
  for (int at = 0; at < {count}; ++at) {{
    const {p}_config* entry = &{p}_configs[at];
    if (ptxtune_same_text(gpu_name, entry->tuned_gpu){same_problem}) return entry;
  }}
  return PTXTUNE_TUNED_NONE;
}}

{sweeps}/* {select_comment} */
PTXTUNE_TUNED_FUNCTION const {p}_config* {p}_select(const char* gpu_name, int compute_capability{parameters}) {{
  int chosen = 0, least_gpu_gap = 0;
  double least_size_gap = 0;
  for (int at = 0; at < {count}; ++at) {{
    const {p}_config* entry = &{p}_configs[at];
    const int same_name = ptxtune_same_text(gpu_name, entry->tuned_gpu);
    const int gpu_gap = ptxtune_gpu_gap(same_name, compute_capability, entry->tuned_compute_capability);
    const double size_gap = 1{size_gap};
    if (at == 0 || gpu_gap < least_gpu_gap || (gpu_gap == least_gpu_gap && size_gap < least_size_gap)) {{
      chosen = at;
      least_gpu_gap = gpu_gap;
      least_size_gap = size_gap;
    }}
  }}
{between}  return &{p}_configs[chosen];
}}
#endif
)";

constexpr std::string_view kBetweenSizes =
    R"(  if (ptxtune_same_text({p}_configs[chosen].tuned_gpu, {gpu}) && !{p}_find({gpu}{arguments})) {{
{statements}    return kernel < 0 ? PTXTUNE_TUNED_NONE : &{name}_kernels[kernel];
  }}
)";

std::string c_literal(const DimValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return c_string(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  if (value == DimValue(std::numeric_limits<std::int64_t>::min())) return "(-9223372036854775807LL - 1)";
  const std::string number = to_string(value);
  return number.starts_with('-') ? "(" + number + ")" : number;
}

/// The narrowest C type that holds each winner's value.
enum class CType { kInt, kLongLong, kDouble, kText };

CType c_type_of(const KernelWinners& kernel, const std::string& dimension) {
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

bool is_text_constant(const KernelWinners& kernel, const std::string& name) {
  return std::ranges::any_of(kernel.winners, [&](const Winner& winner) {
    return std::holds_alternative<std::string>(winner.problem.at(name));
  });
}

std::string_view c_type_name(CType type) {
  return type == CType::kInt        ? "int"
         : type == CType::kLongLong ? "long long"
         : type == CType::kDouble   ? "double"
                                    : "const char*";
}

std::string table_row(const KernelWinners& kernel, const Winner& winner) {
  std::vector<std::string> cells;
  for (const auto& [name, value] : winner.dims) {
    cells.push_back(c_type_of(kernel, name) == CType::kText ? c_string(to_string(value)) : c_literal(value));
  }
  for (const auto& [name, value] : winner.problem) {
    cells.push_back(is_text_constant(kernel, name) ? c_string(to_string(value)) : c_literal(value));
  }
  return fmt::format("  {{{}}},\n",
                     joined({joined(cells, ", "),
                             fmt::format("{}, {}, {}, {:.6g}, {:d}, {:d}", c_string(winner.id), c_string(winner.gpu),
                                         winner.compute_capability, winner.median_ms, winner.checked, winner.replayed)},
                            ", "));
}

std::string sweep_definitions(const KernelWinners& kernel, const SweepChoice& sweep) {
  std::string rows;
  for (const Winner& member : sweep.kernels) rows += table_row(kernel, member);
  return fmt::format("{}\nPTXTUNE_TUNED_TABLE {}_config {}_kernels[{}] = {{\n{}}};\n\n", sweep.definitions,
                     kernel.prefix, sweep.name, sweep.kernels.size(), rows);
}

std::string table_and_functions(const KernelWinners& kernel) {
  std::string members;
  std::string parameters;
  std::string arguments;
  std::string same_problem;
  std::string size_gap;
  std::string rows;
  for (const auto& [name, value] : kernel.winners.front().dims) {
    members += fmt::format("  {} dim_{};\n", c_type_name(c_type_of(kernel, name)), identifier(name));
  }
  for (const auto& [name, value] : kernel.winners.front().problem) {
    const std::string member = "problem_" + identifier(name);
    const bool is_text = is_text_constant(kernel, name);
    const std::string declaration =
        fmt::format("{} {}", c_type_name(is_text ? CType::kText : CType::kLongLong), member);
    members += fmt::format("  {};\n", declaration);
    parameters += ", " + declaration;
    arguments += ", " + member;
    if (is_text) {
      same_problem += fmt::format(" && ptxtune_same_text({0}, entry->{0})", member);
      size_gap += fmt::format(" * (ptxtune_same_text({0}, entry->{0}) ? 1 : 1e30)", member);
    } else {
      same_problem += fmt::format(" && entry->{0} == {0}", member);
      size_gap += fmt::format(" * ptxtune_size_gap((double){0}, (double)entry->{0})", member);
    }
  }
  for (const Winner& winner : kernel.winners) rows += table_row(kernel, winner);
  std::string sweeps;
  std::string between;
  for (const SweepChoice& sweep : kernel.sweeps) {
    sweeps += sweep_definitions(kernel, sweep);
    between += fmt::format(fmt::runtime(kBetweenSizes), fmt::arg("p", kernel.prefix), fmt::arg("name", sweep.name),
                           fmt::arg("gpu", c_string(sweep.gpu())), fmt::arg("arguments", arguments),
                           fmt::arg("statements", sweep.statements));
  }
  const std::string_view select_comment =
      kernel.sweeps.empty()
          ? "The winner for the nearest GPU and then the nearest problem; never null. It was checked only for its own "
            "problem."
          : "For the nearest GPU, the choice from the tuned problems on each side; null where none may serve this one.";
  return fmt::format(fmt::runtime(kKernelTable), fmt::arg("sweeps", sweeps), fmt::arg("between", between),
                     fmt::arg("select_comment", select_comment), fmt::arg("p", kernel.prefix),
                     fmt::arg("count", kernel.winners.size()), fmt::arg("members", members), fmt::arg("rows", rows),
                     fmt::arg("parameters", parameters), fmt::arg("same_problem", same_problem),
                     fmt::arg("size_gap", size_gap));
}

std::string kernel_section(const KernelWinners& kernel) {
  std::string text;
  for (const std::string& line : caution_lines(kernel)) text += fmt::format("/* {} */\n", line);
  for (std::size_t index = 0; index < kernel.winners.size(); ++index) {
    text += '\n';
    for (const auto& [name, value] : constants_of(kernel, index)) {
      text += fmt::format("#define {} {}\n", name, c_literal(value));
    }
  }
  text += table_and_functions(kernel);
  // Named by content: two different exports under one prefix then fail to compile, and neither is silently skipped.
  return fmt::format("\n#ifndef PTXTUNE_TUNED_{0}\n#define PTXTUNE_TUNED_{0}\n{1}#endif\n", hex64(hash64(text)), text);
}

}  // namespace

std::string c_header(const std::vector<KernelWinners>& kernels) {
  std::string text(kHeaderOpening);
  for (const KernelWinners& kernel : kernels) text += kernel_section(kernel);
  return text;
}

}  // namespace ptxtune::report
