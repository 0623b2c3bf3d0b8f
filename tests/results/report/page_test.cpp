#include "base/files.hpp"
#include "input/json.hpp"
#include "report/html_report.hpp"
#include "runs.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// What page_probe.js sees in a browser that can reach no host.
Json seen_in_browser(const Verdicts& run) {
  const TempDir folder;
  const std::string probe = read_file(source_dir() / "tests/results/report/page_probe.js");
  const std::string page =
      folder.write("page.html", report::html_report(results_of(run)) + "<script>" + probe + "</script>");
  const Captured browser = run_in(
      folder, {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
               "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr",
               "--user-data-dir=" + folder / "profile", "--window-size=1280,900", "--dump-dom", "file://" + page});
  EXPECT_THAT(browser.err, Not(HasSubstr(":CONSOLE")));
  const std::size_t start = browser.out.find("SEEN") + 4;
  return parse_json(browser.out.substr(start, browser.out.rfind("SEEN") - start), "the probe's findings");
}

std::vector<std::string> texts_of(const Json& list) { return list.get<std::vector<std::string>>(); }

TEST(Page, WorksWithTenThousandCandidates) {
  if (!is_installed("chromium")) GTEST_SKIP() << "chromium is not installed";
  std::vector<Verdict> candidates;
  for (std::int64_t at = 0; at < 10'000; ++at) {
    const std::int64_t tiles = at % 10;
    const std::int64_t rows = at / 10 % 20;
    const std::int64_t unroll = at / 200;
    const double ms = 1 + static_cast<double>((9 - tiles) * 1000 + rows * 100 + (49 - unroll)) / 1000;
    candidates.push_back(timed({{"TILE", tiles}, {"ROWS", rows}, {"UNROLL", unroll}}, ms));
  }
  const Json seen = seen_in_browser(run_of(std::move(candidates)));
  EXPECT_EQ(seen["inked"], Json(std::vector(5, true)));
  EXPECT_LT(seen["mostPoints"], 7500);  // Dots that cover each other are drawn once.
  EXPECT_EQ(seen["winnerInterval"], Json::array({0.9992, 1, 1.001}));
  EXPECT_EQ(seen["bestSoFar"].front(), 10.049);
  EXPECT_EQ(seen["bestSoFar"].back(), 1);
  EXPECT_EQ(seen["heatWinner"], Json::array({"★ 1.000 ms"}));
  EXPECT_EQ(seen["heatColumns"].size(), 1 + 20);
  EXPECT_EQ(seen["otherHeatColumns"].size(), 1 + 10);
  EXPECT_EQ(seen["rows"], 25);
  EXPECT_THAT(texts_of(seen["first"]), Contains("winner"));
  EXPECT_EQ(seen["tile2"], "1 to 25 of 1000");
  EXPECT_EQ(seen["atLeast"], "1 to 25 of 8000");
  EXPECT_EQ(seen["nothing"], "Nothing matches");
  EXPECT_EQ(seen["clicked"], "1 to 25 of 50");
  EXPECT_THAT(texts_of(seen["slowest"]), Contains("11.95 ms"));
  EXPECT_EQ(seen["nextPage"], "26 to 50 of 10000");
  EXPECT_EQ(seen["requests"], 0);
}

TEST(Page, ChartsTheObjectiveAndListsTheOtherMetrics) {
  if (!is_installed("chromium")) GTEST_SKIP() << "chromium is not installed";
  Verdicts run = noisy_run({50, 40, 20, 30}, "noise_db");
  for (std::size_t at = 0; at < run.candidates.size(); ++at) run.candidates[at].dims["ODD"] = at % 2 == 1;
  const Json seen = seen_in_browser(run);
  EXPECT_EQ(seen["winnerInterval"], Json::array({19.9, 20, 20.1}));
  EXPECT_EQ(seen["heatWinner"], Json::array({"★ 20.00"}));
  EXPECT_THAT(texts_of(seen["first"]), Contains("3.000 ms"));
  EXPECT_THAT(texts_of(seen["slowest"]), Contains("50.00"));
}

TEST(Page, DrawsTheRooflineAndTheFrontier) {
  if (!is_installed("chromium")) GTEST_SKIP() << "chromium is not installed";
  Verdicts run = counted_run();
  run.objective = kEnergyMetric;
  run.candidates[0].metrics.set(run.objective, 400);
  run.candidates[1].metrics.set(run.objective, 900);
  for (Verdict& one : run.candidates) one.dims["FIRST"] = one.id == run.best;
  const Json seen = seen_in_browser(run);
  EXPECT_EQ(seen["roofline"], Json::parse("[[[200, 2000]], [[1, 500]], [[0.1, 100], [4, 4000], [1000, 4000]]]"));
  EXPECT_EQ(seen["frontier"], Json::parse("[[[1, 400]], [[1, 400], [4, 900]]]"));
}

TEST(Page, KeepsTextAsText) {
  EXPECT_THAT(report::html_report(results_of(hostile_run())), Not(HasSubstr("<img")));
  if (!is_installed("chromium")) GTEST_SKIP() << "chromium is not installed";
  const Json seen = seen_in_browser(hostile_run());
  EXPECT_EQ(seen["injected"], false);
  EXPECT_THAT(seen["title"].get<std::string>(), HasSubstr("onerror=window.hacked"));
  EXPECT_THAT(texts_of(seen["first"]), Contains(HasSubstr("onerror=window.hacked")));
  EXPECT_EQ(seen["clicked"], "1 to 1 of 1");
  EXPECT_THAT(texts_of(seen["slowest"]), Contains("4.000 ms"));
}

TEST(Page, CarriesTheChartLibrarysLicence) {
  EXPECT_THAT(report::html_report(results_of(run_of({}))), HasSubstr("Permission is hereby granted"));
}

}  // namespace
}  // namespace ptxtune::test
