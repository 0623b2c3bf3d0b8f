#include <memory>

#include "base/files.hpp"
#include "base/log.hpp"
#include "common/run_flags.hpp"
#include "diff/diff_report.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "interchange/file_kind.hpp"
#include "interchange/folder_pairs.hpp"
#include "interchange/results.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/output_flags.hpp"

namespace ptxtune::app {
namespace {

struct DiffArguments {
  fs::path before;
  fs::path after;
  report::DiffOptions options;
  std::uint32_t top = 20;
  OutputFlags output;
};

/// Read once, since it may be a pipe.
struct DiffInput {
  explicit DiffInput(const fs::path& file)
      : path(file),
        text(interchange::read_results_text(file)),
        is_plan(interchange::kind_of(text) == interchange::FileKind::kPlan) {}

  [[nodiscard]] Verdicts results() const { return interchange::parse_results(text, path.string()); }
  [[nodiscard]] PlanFolder folder() const { return PlanFolder(path.has_parent_path() ? path.parent_path() : "."); }
  /// What a folder stands for beside this file.
  [[nodiscard]] DiffInput counterpart(const fs::path& other) const {
    return DiffInput(fs::is_directory(other) ? other / (is_plan ? "plan.json" : "verdicts.json") : other);
  }

  fs::path path;
  std::string text;
  bool is_plan;
};

report::DiffReport diff_files(const DiffInput& before, const DiffInput& after, const DiffArguments& arguments) {
  if (before.is_plan && after.is_plan) {
    return report::diff_report(
        report::diff_plans(read_plan(before.path), before.folder(), read_plan(after.path), after.folder()),
        arguments.top);
  }
  if (before.is_plan || after.is_plan) {
    const DiffInput& other = before.is_plan ? after : before;
    parse_json(other.text, other.path.string());  // Says where it is broken, if that is why it is no plan.
    throw InputError("{} is a plan and {} is not; diff takes two plans or two results files",
                     (before.is_plan ? before : after).path.string(), other.path.string());
  }
  const Verdicts old_run = before.results();
  const Verdicts new_run = after.results();
  return report::diff_report(
      report::diff_verdicts({before.path.string(), old_run}, {after.path.string(), new_run}, arguments.options),
      arguments.top);
}

report::DiffReport diff_pairs(const interchange::FolderPairs& found, const DiffArguments& arguments) {
  report::FolderDiff diff{.only_old = found.only_old, .only_new = found.only_new, .are_plans = found.are_plans};
  for (const auto& [name, before, after] : found.pairs) {
    try {
      diff.files.push_back({name, diff_files(DiffInput(before), DiffInput(after), arguments)});
    } catch (const InputError& error) {
      log::write(log::Level::kError, error.what());
      diff.files.push_back({name, report::refusal_report(error)});
    }
  }
  return report::diff_report(diff);
}

report::DiffReport diff_paths(const DiffArguments& arguments) {
  if (const auto problems = interchange::pair_sweeps(arguments.before, arguments.after))
    return diff_pairs(*problems, arguments);
  if (!fs::is_directory(arguments.before)) {
    const DiffInput before(arguments.before);
    return diff_files(before, before.counterpart(arguments.after), arguments);
  }
  if (fs::is_directory(arguments.after))
    return diff_pairs(interchange::pair_folders(arguments.before, arguments.after), arguments);
  const DiffInput after(arguments.after);
  return diff_files(after.counterpart(arguments.before), after, arguments);
}

ExitCode run_diff(const DiffArguments& arguments) {
  const report::DiffReport diff = diff_paths(arguments);
  const OutputFlags& output = arguments.output;
  const std::string text = output.format() == "json"       ? format_json(diff.json)
                           : output.format() == "markdown" ? report::as_markdown(diff.document)
                                                           : report::as_text(diff.document, output.color());
  output.write(text);
  return diff.code;
}

void add_percent_flag(CLI::App& command, const char* flag, double& fraction, const std::string& help) {
  const auto take = [flag, &fraction](const std::string& text) { fraction = parse_percent(flag, text) / 100; };
  command.add_option_function<std::string>(flag, take, fmt::format("{} (default {:g})", help, fraction * 100))
      ->type_name("PERCENT");
}

}  // namespace

void add_diff_command(CLI::App& app, Action& action) {
  const auto arguments = std::make_shared<DiffArguments>();
  CLI::App& command = *app.add_subcommand("diff", "Compare two plans, two runs or two folders; exit 1 on a regression");
  command.add_option("OLD", arguments->before, "A plan, a results file, a sweep or a folder")
      ->required()
      ->type_name("");
  command.add_option("NEW", arguments->after, "Another of the same kind")->required()->type_name("");
  add_percent_flag(command, "--threshold", arguments->options.threshold, "The smallest change of time that counts");
  add_percent_flag(command, "--noise", arguments->options.run_noise,
                   "The least standard deviation assumed between separate runs");
  command.add_flag("--across-devices", arguments->options.across_devices, "Compare runs from different GPU models");
  command.add_flag("--fail-on-inconclusive", arguments->options.fail_on_inconclusive,
                   "Also exit 1 when a comparison that could be a regression is inconclusive");
  command.add_flag("--accept-new-answers", arguments->options.accepts_new_answers,
                   "Pass outputs that have changed, for a change that is meant to");
  arguments->output.add_to(command, Product::kDiff, {{"text"}, {"markdown", {".md"}}, {"json", {".json"}}});
  command.add_option("--top", arguments->top, "Rows of each table (default 20; 0 shows all, unchanged ones too)")
      ->type_name("N");
  command.callback([&action, arguments] { action = [arguments] { return run_diff(*arguments); }; });
}

}  // namespace ptxtune::app
