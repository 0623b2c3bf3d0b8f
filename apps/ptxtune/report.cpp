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
#include "report/sweep_report.hpp"
#include "report/text_report.hpp"

namespace ptxtune::app {
namespace {

struct ReportArguments {
  fs::path file;
  std::uint32_t top = 10;
  Selection selection;
  OutputFlags output;
};

std::string render_report(const Verdicts& verdicts, const ReportArguments& arguments) {
  const std::string format = arguments.output.format();
  if (format == "markdown") return report::markdown_report(verdicts, arguments.top);
  if (format == "csv") return report::csv_report(verdicts);
  if (format == "junit") return report::junit_report(verdicts);
  if (format == "html") return report::html_report(verdicts);
  return report::text_report(verdicts, {.top = arguments.top, .color = arguments.output.color()});
}

std::string render_sweep(SweepResults results, const ReportArguments& arguments) {
  if (arguments.selection.limits()) choose_kernels(results, arguments.selection);
  const std::string format = arguments.output.format();
  if (format == "csv") return report::csv_report(results);
  if (format == "junit") return report::junit_report(results);
  if (format == "html") return report::html_report(results);
  const report::Document document = report::sweep_document(results, arguments.top);
  return format == "markdown" ? report::as_markdown(document) : report::as_text(document, arguments.output.color());
}

ExitCode run_report(const ReportArguments& arguments) {
  const std::optional<fs::path> sweep = find_sweep(arguments.file);
  if (!sweep && arguments.selection.limits()) {
    throw InputError(
        "{}: --max-kernels and --within choose among a sweep's kernels, and this is a single run; leave them out",
        arguments.file.string());
  }
  arguments.output.write(sweep ? render_sweep(read_sweep_results(*sweep), arguments)
                               : render_report(interchange::read_results(arguments.file), arguments));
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
