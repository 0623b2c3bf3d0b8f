#include <memory>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/kernel_table.hpp"
#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/spec_flags.hpp"
#include "report/words.hpp"

namespace ptxtune::app {
namespace {

using report::counted;

enum class FileKind { kSpec, kPlan, kVerdicts };

/// By contents. A spec is TOML, or JSON in the T1 format.
FileKind kind_of_file(const fs::path& path) {
  const std::string text = read_text(path, kMaxJsonBytes);
  const bool json = trimmed(text).starts_with('{') || trimmed(text).starts_with('/') || path.extension() == ".json";
  if (!json) return FileKind::kSpec;
  const Json head = parse_json(text, path.string(), "candidates", [](const Json&, const Json&) { return true; });
  if (head.contains("ConfigurationSpace") || head.contains("KernelSpecification")) return FileKind::kSpec;
  if (!head.contains("schema") || !head["schema"].is_string()) {
    throw InputError(R"({}: not a spec, a plan or a verdict file; a plan starts with "schema": "{}")", path.string(),
                     kPlanSchema);
  }
  return head["schema"].get<std::string>().starts_with("ptxtune.verdicts.") ? FileKind::kVerdicts : FileKind::kPlan;
}

std::string validate_plan(const fs::path& path) {
  constexpr std::size_t kShownProblems = 20;
  const Plan plan = read_plan(path);
  const std::vector<std::string> problems = ptx_problems(plan, PlanFolder(path.parent_path()));
  for (std::size_t i = 0; i < problems.size() && i < kShownProblems; ++i) {
    log::write(log::Level::kError, fmt::format("{}: {}", path.string(), problems[i]));
  }
  if (!problems.empty()) throw InputError("{}: {} in all", path.string(), counted(problems.size(), "problem"));
  if (plan.checks.empty() && plan.conditions.empty()) {
    log::warn("{}: the plan has no checks, so a wrong candidate could win", path.string());
  }
  return fmt::format("a plan for {}, with {} and {} excluded", plan.kernel,
                     counted(plan.candidates.size(), "candidate"), plan.excluded.size());
}

std::string validate_verdicts(const fs::path& path) {
  const Verdicts verdicts = read_verdicts(path);
  check_verdicts(verdicts, path.string());
  return fmt::format("{} verdicts for {}, with {}; the best is {}", verdicts.complete ? "complete" : "incomplete",
                     verdicts.kernel, counted(verdicts.candidates.size(), "candidate"), verdicts.best.value_or("none"));
}

std::string validate_sweep(const fs::path& file) {
  const SweepResults results = read_sweep_results(file);
  const Sweep& sweep = results.sweep;
  for (std::size_t p = 0; p < results.runs.size(); ++p)
    check_verdicts(results.runs[p], (file.parent_path() / sweep.problems[p].verdicts).string());
  return fmt::format("{} sweep of {}, with {} and {}", sweep.complete ? "a complete" : "an incomplete", sweep.kernel,
                     counted(sweep.problems.size(), "problem"), counted(kernels_of(sweep).size(), "kernel"));
}

std::string validate_any(const fs::path& path) {
  if (find_sweep(path)) return validate_sweep(path);
  if (const std::optional<SweepPlan> sweep = read_if_sweep_plan(path)) {
    for (const PlannedProblem& one : sweep->problems) validate_plan(path.parent_path() / one.plan_file());
    return fmt::format("a plan for {}, with {}", sweep->kernel, counted(sweep->problems.size(), "problem"));
  }
  const FileKind kind = kind_of_file(path);
  return kind == FileKind::kSpec   ? validate_spec(path)
         : kind == FileKind::kPlan ? validate_plan(path)
                                   : validate_verdicts(path);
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
  command->add_option("FILE", *file, "A TOML spec, a T1 file, a plan or its folder, verdicts, or a sweep")->required();
  command->callback([file, &action] { action = [file] { return validate_file(*file); }; });
}

}  // namespace ptxtune::app
