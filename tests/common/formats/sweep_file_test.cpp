#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "formats/sweep.hpp"
#include "support/first_plan.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

fs::path stored_sweep() { return test::source_dir() / "tests/samples/sweep.v1"; }

TEST(SweepFile, AStoredOneOpensWhole) {
  const SweepResults results = read_sweep_results(stored_sweep() / "sweep.json");
  EXPECT_EQ(results.sweep.selection, Selection{.max_kernels = 1});
  ASSERT_EQ(results.runs.size(), 2U);
  EXPECT_EQ(config_text(results.runs[1].problem), "blocks=2 t=f32");
  EXPECT_EQ(results.sweep.problems[1].chosen, results.runs[1].candidates.at(1).id);
  EXPECT_EQ(config_text(test::first_plan(stored_sweep()).problem), "blocks=1 t=f32");
  const test::TempDir folder;
  write_sweep(folder / "again.json", results.sweep);
  EXPECT_EQ(read_file(folder / "again.json"), read_file(stored_sweep() / "sweep.json"));
}

TEST(SweepFile, MistakesNameTheirPlace) {
  const auto error = [](const std::string& from, const std::string& to) {
    std::string text = read_file(stored_sweep() / "sweep.json");
    const test::TempDir folder;
    const fs::path file = folder.write("sweep.json", text.replace(text.find(from), from.size(), to));
    return test::input_error_of([&] { return read_sweep(file); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(error(R"("blocks": 2)", R"("blocks": 1)"), HasSubstr("problems[1]: this problem is listed twice"));
  EXPECT_THAT(error(R"("blocks": 2)", R"("rows": 2)"), HasSubstr("the first problem's constants"));
  EXPECT_THAT(error(R"("max_kernels": 1)", R"("max_kernels": 0)"), HasSubstr("max_kernels: expected 1 or more"));
  EXPECT_THAT(error(R"("max_kernels": 1)", R"("within_percent": -1)"), HasSubstr("within_percent: expected 0 or more"));
  EXPECT_THAT(error("sweep.v1", "sweep.v2"), HasSubstr("is newer than this program"));
}

}  // namespace
}  // namespace ptxtune
