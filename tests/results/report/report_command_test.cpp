#include <algorithm>

#include "base/files.hpp"
#include "input/table.hpp"
#include "report/csv_report.hpp"
#include "report/escape.hpp"
#include "report/junit_report.hpp"
#include "runs.hpp"
#include "support/programs.hpp"
#include "support/tables.hpp"

namespace ptxtune::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string csv_cell(const TextTable& table, std::size_t row, const std::string& column) {
  return table.rows.at(row).at(std::find(table.header.begin(), table.header.end(), column) - table.header.begin());
}

TEST(CsvReport, HasARowForEverythingTriedWithTheWinnerFirst) {
  Verdicts run = run_of({timed({{"status", "a,b"}}, 2), timed({{"status", std::int64_t{-3}}}, 0.5),
                         failed({{"status", true}}, Status::kFault, "say \"no\"")});
  run.excluded = {{"c1-x", {{"status", false}}, Exclusion::kRefused, "barrier"}};
  run.work.bytes = 1'000'000;
  const TextTable table = test::parse_any_table(report::csv_report(results_of(run)), "csv");
  ASSERT_EQ(table.rows.size(), 4);
  EXPECT_EQ(csv_cell(table, 0, "id"), *run.best);
  EXPECT_EQ(csv_cell(table, 0, "dims.status"), "-3");
  EXPECT_EQ(csv_cell(table, 0, "median_ms"), "0.5");
  EXPECT_EQ(csv_cell(table, 0, "gb_per_s"), "2");
  EXPECT_EQ(csv_cell(table, 0, "best"), "true");
  EXPECT_EQ(csv_cell(table, 1, "dims.status"), "a,b");
  EXPECT_EQ(csv_cell(table, 2, "median_ms"), "");
  EXPECT_EQ(csv_cell(table, 2, "detail"), "say \"no\"");
  EXPECT_EQ(csv_cell(table, 3, "status"), "refused");
}

TEST(CsvReport, HoldsNoLiveFormula) {
  for (const char* formula : {"=A1", "+A1", "-A1", "@A1", " =A1"})
    EXPECT_THAT(report::csv_text(formula), StartsWith("'"));
  EXPECT_EQ(report::csv_text("\t=A1"), "\\x09=A1");
  const TextTable table = test::parse_any_table(report::csv_report(results_of(hostile_run())), "csv");
  ASSERT_EQ(table.rows.size(), 5);
  for (const std::string& name : table.header) EXPECT_FALSE(name.starts_with('='));
  for (const auto& row : table.rows) {
    for (const std::string& cell : row) EXPECT_FALSE(cell.starts_with('=')) << cell;
  }
}

TEST(JunitReport, IsWellFormedAndCountsItsCases) {
  if (!is_installed("xmllint")) GTEST_SKIP() << "xmllint is not installed";
  Verdicts run = hostile_run();
  run.candidates.push_back(failed(tile(7), Status::kFault, "]]> \xef\xbf\xbf"));
  run.candidates.push_back(failed(tile(8), Status::kNotRun, ""));
  run.excluded = {{"c1-x", tile(9), Exclusion::kRefused, "barrier"}};
  const TempDir folder;
  folder.write("junit.xml", report::junit_report(results_of(run)));
  const auto xpath = [&](const char* path) { return run_in(folder, {"xmllint", "--xpath", path, "junit.xml"}).out; };
  EXPECT_THAT(xpath("concat(count(//testcase), count(//failure), count(//error), count(//skipped))"),
              StartsWith("8112"));
  EXPECT_THAT(xpath("concat(/*/*/@tests, /*/*/@failures, /*/*/@errors, /*/*/@skipped)"), StartsWith("8112"));
  EXPECT_THAT(xpath("string(//failure)"), StartsWith(report::printable(kHostile, report::LineBreaks::kKeep)));
}

TEST(ReportCommand, MarksAReplayedUncheckedRunInEveryFormat) {
  Verdicts run = run_of_times({1});
  run.replayed = true;
  run.candidates[0].checked = false;
  const TempDir folder;
  save(folder, "verdicts.json", run);
  for (const std::string format : {"text", "markdown", "csv", "junit", "html"}) {
    const Captured result = run_ptxtune({"report", folder.path(), "--format", format});
    EXPECT_EQ(result.status.code, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr(format == "csv" ? ",false,true,false," : "(replayed, unchecked)"));
  }
}

TEST(ReportCommand, TakesAnEmptyRun) {
  const TempDir folder;
  const std::string file = save(folder, "empty.json", run_of({}));
  for (const std::string format : {"text", "markdown", "csv", "junit", "html"}) {
    const Captured result = run_ptxtune({"report", file, "--format", format});
    EXPECT_EQ(result.status.code, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr(format == "csv" ? "id,config," : "No winner"));
  }
}

TEST(ReportCommand, TakesTheFormatFromTheOutputsNameAndNeverReplacesVerdicts) {
  const TempDir folder;
  const std::string file = save(folder, "verdicts.json", run_of_times({1}));
  const std::string other = save(folder, "other.json", run_of_times({1}));
  const std::string before = read_file(file);
  EXPECT_EQ(run_ptxtune({"report", file, "-o", folder / "out/page.html"}).out, "");
  EXPECT_THAT(read_file(folder / "out/page.html"), StartsWith("<!DOCTYPE html>"));
  for (const std::string& target : {file, other}) {
    EXPECT_EQ(run_ptxtune({"report", file, "-o", target}).status.code, 2);
    EXPECT_EQ(read_file(target), before);
  }
}

TEST(ReportCommand, ExplainsAFileThatItCannotShow) {
  const TempDir folder;
  const auto error_for = [&](const std::string& text) {
    const Captured result = run_ptxtune({"report", folder.write("in.json", text)});
    EXPECT_EQ(result.status.code, 2);
    EXPECT_THAT(result.err, HasSubstr("in.json"));
    return result.err;
  };
  EXPECT_THAT(error_for(R"({"schema": "ptxtune.plan.v1"})"), HasSubstr("ptxtune-runner"));
  EXPECT_THAT(error_for(R"({"schema": "ptxtune.verdicts.v2"})"), HasSubstr("ptxtune.verdicts.v2"));
  EXPECT_THAT(error_for("[1]"), HasSubstr("Kernel Tuner cache"));
  error_for("");
}

}  // namespace
}  // namespace ptxtune::test
