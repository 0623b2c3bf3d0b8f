#include <memory>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/kernel_table.hpp"
#include "formats/plan_files.hpp"
#include "formats/results.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/spec_flags.hpp"
#include "report/words.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::app {
namespace {

using report::counted;

enum class FileKind { kSpec, kPlan, kResults };

/// By contents, but for a Datalog program. A spec is TOML, or JSON in the T1 format.
FileKind kind_of_file(const fs::path& path) {
  if (workloads::is_datalog_file(path)) return FileKind::kSpec;
  const std::string text = read_text(path, kMaxJsonBytes);
  const bool json = trimmed(text).starts_with('{') || trimmed(text).starts_with('/') || path.extension() == ".json";
  if (!json) return FileKind::kSpec;
  const Json head = parse_json(text, path.string(), "candidates", [](const Json&, const Json&) { return true; });
  if (head.contains("ConfigurationSpace") || head.contains("KernelSpecification")) return FileKind::kSpec;
  if (!head.contains("schema") || !head["schema"].is_string()) {
    throw InputError(R"({}: not a spec, a plan or a verdict file; a plan starts with "schema": "{}")", path.string(),
                     kPlanSchema);
  }
  const auto schema = head["schema"].get<std::string>();
  const bool has_results = schema.starts_with("ptxtune.verdicts.") || schema.starts_with("ptxtune.sweep.");
  return has_results ? FileKind::kResults : FileKind::kPlan;
}

void check_code(const Plan& plan, const fs::path& path) {
  constexpr std::size_t kShownProblems = 20;
  const std::vector<std::string> problems = ptx_problems(plan, PlanFolder(path.parent_path()));
  for (std::size_t i = 0; i < problems.size() && i < kShownProblems; ++i) {
    log::write(log::Level::kError, fmt::format("{}: {}", path.string(), problems[i]));
  }
  if (!problems.empty()) throw InputError("{}: {} in all", path.string(), counted(problems.size(), "problem"));
  if (plan.checks.empty() && plan.conditions.empty()) {
    log::warn("{}: the plan has no checks, so a wrong candidate could win", path.string());
  }
}

/// "7 candidates", or "21 candidates in 3 problems".
std::string candidates_text(std::size_t candidates, std::size_t problems) {
  return report::joined({counted(candidates, "candidate"), report::several_problems(problems)}, " in ");
}

std::string validate_plan(const fs::path& path) {
  const PlanList list = read_plan_list(path);
  std::string kernel;
  std::size_t candidates = 0;
  std::size_t excluded = 0;
  for (std::size_t p = 0; p < list.size(); ++p) {
    const Plan plan = list.read(p);
    check_code(plan, list.plan_file(p));
    kernel = plan.kernel;
    candidates += plan.candidates.size();
    excluded += plan.excluded.size();
  }
  return fmt::format("a plan for {}, with {} and {} excluded", kernel, candidates_text(candidates, list.size()),
                     excluded);
}

std::string validate_results(const fs::path& path) {
  const Results results = read_results(path);
  std::size_t candidates = 0;
  for (std::size_t p = 0; p < results.runs.size(); ++p) {
    check_verdicts(results.runs[p], results.verdicts_file(p).string());
    candidates += results.runs[p].candidates.size();
  }
  const std::vector<std::string> best = kernels_of(results.sweep);
  return fmt::format("{} verdicts for {}, with {}; the best {} {}", results.sweep.complete ? "complete" : "incomplete",
                     results.sweep.kernel, candidates_text(candidates, results.runs.size()),
                     best.size() > 1 ? "are" : "is", best.empty() ? "none" : report::joined(best, ", "));
}

std::string validate_any(const fs::path& path) {
  const FileKind kind = kind_of_file(path);
  return kind == FileKind::kSpec   ? validate_spec(path)
         : kind == FileKind::kPlan ? validate_plan(path)
                                   : validate_results(path);
}

ExitCode validate_file(fs::path path) {
  if (std::error_code unreadable; fs::is_directory(path, unreadable)) path /= "plan.json";
  fmt::print("{} is valid: {}\n", path.string(), validate_any(path));
  return ExitCode::kDone;
}

}  // namespace

void add_validate_command(CLI::App& app, Action& action) {
  const auto file = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand("validate", "Check a spec, plan or verdict file, and the files that it names");
  command->add_option("FILE", *file, "A TOML spec, a T1 or .dl file, a plan or its folder, verdicts, or a sweep")
      ->required();
  command->callback([file, &action] { action = [file] { return validate_file(*file); }; });
}

}  // namespace ptxtune::app
