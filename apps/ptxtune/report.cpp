#include <memory>

#include "base/files.hpp"
#include "common/run_flags.hpp"
#include "formats/kernel_table.hpp"
#include "interchange/results.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/output_flags.hpp"
#include "report/csv_report.hpp"
#include "report/html_report.hpp"
#include "report/junit_report.hpp"
#include "report/text_report.hpp"

namespace ptxtune::app {
namespace {

struct ReportArguments {
  fs::path file;
  std::uint32_t top = 10;
  Selection selection;
  OutputFlags output;
};

std::string render_report(const Results& results, const ReportArguments& arguments) {
  const std::string format = arguments.output.format();
  if (format == "markdown") return report::markdown_report(results, arguments.top);
  if (format == "csv") return report::csv_report(results);
  if (format == "junit") return report::junit_report(results);
  if (format == "html") return report::html_report(results);
  return report::text_report(results, {.top = arguments.top, .color = arguments.output.color()});
}

ExitCode run_report(const ReportArguments& arguments) {
  Results results = interchange::read_any_results(arguments.file);
  warn_if_no_choice(arguments.selection, results.runs.size());
  if (arguments.selection.limits()) choose_kernels(results, arguments.selection);
  arguments.output.write(render_report(results, arguments));
  return ExitCode::kDone;
}

}  // namespace

void add_report_command(CLI::App& app, Action& action) {
  const auto arguments = std::make_shared<ReportArguments>();
  CLI::App& command = *app.add_subcommand("report", "Show a run's winner, ranking and failures");
  command
      .add_option("VERDICTS", arguments->file, "Verdicts, a sweep or their folder, T4 results, or a Kernel Tuner cache")
      ->required()
      ->type_name("");
  arguments->output.add_to(
      command, Product::kReport,
      {{"text"}, {"markdown", {".md"}}, {"csv", {".csv"}}, {"junit", {".xml"}}, {"html", {".html", ".htm"}}});
  command.add_option("--top", arguments->top, "Rows of the ranking in text and Markdown (default 10; 0 shows all)")
      ->type_name("N");
  add_selection_flags(command, arguments->selection);
  command.callback([&action, arguments] { action = [arguments] { return run_report(*arguments); }; });
}

}  // namespace ptxtune::app
