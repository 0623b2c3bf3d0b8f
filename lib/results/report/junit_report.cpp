#include "report/junit_report.hpp"

#include <fmt/format.h>

#include <map>

#include "formats/serialize.hpp"
#include "report/cautions.hpp"
#include "report/escape.hpp"
#include "report/standings.hpp"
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

std::string junit_case(const Entry& entry, const Standings& standings, const std::string& kernel) {
  const double seconds = entry.timed() ? entry.summary().median_ms / 1000 : 0;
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
  const std::string time = entry.timed() ? time_text(entry.summary().median_ms) : "";
  return xml + fmt::format("<system-out>{}</system-out></testcase>\n",
                           markup_text(joined({*entry.id, time, marks_of(entry, standings)}, ", ")));
}

std::string junit_properties(const Verdicts& verdicts, const Standings& standings) {
  std::string xml = "    <properties>\n";
  const auto add = [&](std::string_view name, const auto& value) {
    xml += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", name, markup_text(fmt::format("{}", value)));
  };
  add("device", verdicts.device.name);
  add("problem", config_text(verdicts.problem));
  if (standings.winner != nullptr) {
    add("best", standings.winner->id);
    add("best_config", config_text(standings.winner->dims));
    add("best_median_ms", standings.winner->summary->median_ms);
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

/// `label` tells a sweep's problems apart, since their cases have the same names.
std::string junit_suite(const Verdicts& verdicts, const std::string& label, JunitTotals& all) {
  const Standings standings = standings_of(verdicts);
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
                     markup_text(text_report(verdicts)));
}

std::string junit_file(const std::string& suites, JunitTotals& all) {
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ptxtune\" {}>\n{}</testsuites>\n",
                     all.attributes(), suites);
}

}  // namespace

std::string junit_report(const Verdicts& verdicts) {
  JunitTotals all;
  return junit_file(junit_suite(verdicts, "", all), all);
}

std::string junit_report(const SweepResults& results) {
  JunitTotals all;
  std::string suites;
  for (const Verdicts& run : results.runs) suites += junit_suite(run, config_text(run.problem), all);
  return junit_file(suites, all);
}

}  // namespace ptxtune::report
