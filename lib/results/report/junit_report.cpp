#include "report/junit_report.hpp"

#include <fmt/format.h>

#include <map>

#include "formats/results.hpp"
#include "report/cautions.hpp"
#include "report/escape.hpp"
#include "report/figures.hpp"
#include "report/survey.hpp"
#include "report/text_report.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// The element that tells how the case ended; empty when it passed.
std::string_view junit_outcome(const Entry& entry) {
  if (entry.not_run() || entry.unsafe() || entry.status == name_of(Exclusion::kRefused)) return "skipped";
  if (!entry.failed()) return "";
  return entry.status == name_of(Status::kWrongResult) ? "failure" : "error";
}

/// "time 1.250 ms, energy 12.50 mJ".
std::string figures_text(const Verdict& verdict) {
  std::vector<std::string> parts;
  for (const std::string& name : metric_names(verdict)) {
    const Metric metric = describe_metric(name);
    parts.push_back(metric.label + " " + figure_text(metric, verdict));
  }
  return joined(parts, ", ");
}

std::string junit_case(const Entry& entry, const Standings& standings, const std::string& kernel) {
  const double seconds = entry.timed() ? entry.verdict->summary->median_ms / 1000 : 0;
  std::string xml = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.9f}">)", markup_text(kernel),
                                markup_text(label_of(*entry.dims, *entry.id)), seconds);
  const std::string message =
      markup_text(joined({entry.unsafe() ? "unsafe" : "", std::string(entry.status), gist_of(*entry.detail)}, ": "));
  if (const std::string_view outcome = junit_outcome(entry); outcome == "skipped") {
    xml += fmt::format(R"(<skipped message="{}"/>)", message);
  } else if (!outcome.empty()) {
    xml += fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", outcome, entry.status, message,
                       markup_text(*entry.detail));
  }
  return xml +
         fmt::format(
             "<system-out>{}</system-out></testcase>\n",
             markup_text(joined(
                 {*entry.id, entry.timed() ? figures_text(*entry.verdict) : "", marks_of(entry, standings)}, ", ")));
}

std::string junit_properties(const Verdicts& verdicts, const Standings& standings) {
  std::string xml = "    <properties>\n";
  const auto add = [&](std::string_view name, const auto& value) {
    xml += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", markup_text(name),
                       markup_text(fmt::format("{}", value)));
  };
  add("device", verdicts.device.name);
  add("problem", config_text(verdicts.problem));
  add("objective", verdicts.objective);
  if (standings.winner != nullptr) {
    add("best", standings.winner->id);
    add("best_config", config_text(standings.winner->dims));
    add("best_median_ms", standings.winner->summary->median_ms);
    for (const std::string& name : metric_names(*standings.winner))
      add("best_" + name, metric_of(*standings.winner, name).value().value);
    add("checked", standings.winner->checked);
  }
  add("replayed", verdicts.replayed);
  add("complete", verdicts.complete);
  return xml + "    </properties>\n";
}

struct JunitTotals {
  std::size_t tests = 0;
  std::map<std::string_view, std::size_t> by_outcome;

  std::string attributes() {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, by_outcome["failure"],
                       by_outcome["error"], by_outcome["skipped"]);
  }
};

/// `label` tells the problems apart, since their cases have the same names.
std::string junit_suite(const Verdicts& verdicts, const Standings& standings, const std::string& label,
                        JunitTotals& all) {
  JunitTotals own;
  std::string cases;
  for (const Entry& entry : standings.entries) {
    for (JunitTotals* totals : {&own, &all}) {
      ++totals->tests;
      ++totals->by_outcome[junit_outcome(entry)];
    }
    cases += junit_case(entry, standings, joined({verdicts.kernel.empty() ? "ptxtune" : verdicts.kernel, label}, " "));
  }
  return fmt::format("  <testsuite name=\"{}\" {}>\n{}{}    <system-out>{}</system-out>\n  </testsuite>\n",
                     markup_text(run_title(verdicts)), own.attributes(), junit_properties(verdicts, standings), cases,
                     markup_text(text_report(results_of(verdicts))));
}

}  // namespace

std::string junit_report(const Results& results) {
  const Survey survey(results);
  JunitTotals all;
  std::string suites;
  for (std::size_t p = 0; p < results.runs.size(); ++p)
    suites += junit_suite(results.runs[p], survey.standings[p], config_text(survey.swept[p]), all);
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ptxtune\" {}>\n{}</testsuites>\n",
                     all.attributes(), suites);
}

}  // namespace ptxtune::report
