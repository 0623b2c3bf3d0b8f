#include "diff/diff_report.hpp"
#include "export/job.hpp"
#include "harness.hpp"
#include "input/json.hpp"
#include "interchange/results.hpp"
#include "report/csv_report.hpp"
#include "report/html_report.hpp"
#include "report/junit_report.hpp"
#include "report/text_report.hpp"

/// Whatever results file is accepted must go through every report and export, and not regress against itself.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ptxtune;
  Verdicts run;
  if (!fuzz::accepts([&] { run = interchange::parse_results(fuzz::input_of(data, size), "in"); })) return 0;
  fuzz::require(report::text_report(results_of(run)).find('\x1b') == std::string::npos, "text holds no escape code");
  report::markdown_report(results_of(run), 0);
  report::csv_report(results_of(run));
  report::junit_report(results_of(run));
  report::html_report(results_of(run));
  format_json(exporter::as_t4(run));
  format_json(exporter::as_launchbound_results(run));
  fuzz::accepts([&] {
    const report::DiffReport diff = report::diff_report(report::diff_verdicts({"old", run}, {"new", run}), 0);
    fuzz::require(diff.code == ExitCode::kDone, "a run does not regress against itself");
    format_json(diff.json);
  });
  return 0;
}
