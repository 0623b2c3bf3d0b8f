#include <fmt/format.h>

#include <limits>

#include "../report/runs.hpp"
#include "base/files.hpp"
#include "report/escape.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using testing::HasSubstr;

class Export : public testing::Test {
 protected:
  Captured run_export(const std::vector<Verdicts>& runs, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "export");
    for (const Verdicts& run : runs) arguments.push_back(save(folder, fmt::format("{}.json", arguments.size()), run));
    return run_ptxtune(arguments);
  }

  /// What the program prints, built strictly as C or as C++ with the header included twice.
  std::string output_of(const std::string& language, const std::string& body) {
    folder.write("main.txt",
                 "#include <stdio.h>\n#define TILE 99\n#include \"tuned.h\"\n#include \"tuned.h\"\n"
                 "int main(void) {\n" +
                     body + "\nreturn 0; }\n");
    const Captured built =
        run_in(folder, {"cc", "-x", language, language == "c" ? "-std=c99" : "-std=c++14", "-Wall", "-Wextra",
                        "-Wconversion", "-pedantic", "-Werror", "main.txt", "-o", "main"});
    EXPECT_EQ(built.status.code, 0) << built.err;
    return run_in(folder, {folder / "main"}).out;
  }

  TempDir folder;
};

Verdicts tuned_for(const char* gpu, const char* capability, std::int64_t n, std::int64_t best_tile) {
  Verdicts run = run_of({timed(tile(best_tile), 1), timed(tile(1000), 2)});
  run.device = {.name = gpu, .compute_capability = capability};
  run.problem = {{"n", n}};
  return run;
}

TEST_F(Export, AHeaderHoldsEachKindOfValue) {
  const Config dims = {{"TILE", std::int64_t{-8}},
                       {"PAD", true},
                       {"TYPE", "unsigned int"},
                       {"class", 0.5},
                       {"LOW", std::numeric_limits<std::int64_t>::min()}};
  EXPECT_EQ(run_export({run_of({timed(dims, 1)})}, {"-o", folder / "tuned.h"}).err, "");
  const std::string body = R"(printf("%d %d %s %g %lld %d %d", 1-SCALE_TILE, SCALE_PAD, SCALE_TYPE, SCALE_class,
    scale_configs[0].dim_LOW, SCALE_PROBLEM_n, SCALE_TUNED_CHECKED);)";
  for (const char* language : {"c", "c++"}) {
    EXPECT_EQ(output_of(language, body), "9 1 unsigned int 0.5 -9223372036854775808 1024 1");
  }
}

TEST_F(Export, AHeaderChoosesByGpuAmongTheRunsOfAProblem) {
  Verdicts other_kernel = tuned_for("H100", "9.0", 1, 77);
  other_kernel.kernel = "2d.shift";
  run_export({tuned_for("H100", "9.0", 1024, 1), tuned_for("H100", "9.0", 16384, 2), tuned_for("H200", "9.0", 16384, 3),
              tuned_for("A100", "8.0", 1024, 4), other_kernel},
             {"-o", folder / "tuned.h"});
  EXPECT_EQ(output_of("c", R"(printf("%d%d%d%d%d%d%d %d%d %d%d %d",
    scale_select("H100", 90, 16384)->dim_TILE, scale_select("H200", 90, 16384)->dim_TILE,
    scale_select("H200", 90, 1024)->dim_TILE, scale_select("GH200", 90, 16384)->dim_TILE,
    scale_select("L4", 89, 1024)->dim_TILE, scale_select(0, 75, 1024)->dim_TILE, scale_select("B200", 100, 1024)->dim_TILE,
    scale_find("H100", 16384)->dim_TILE, scale_find("H200", 1024) == 0,
    scale_select("H100", 90, 2000) == 0, scale_select_aligned("H100", 90, 4, 1024) == 0, KERNEL2D_SHIFT_TILE);)"),
            "2312441 21 11 77");
  EXPECT_EQ(output_of("c++", R"(char tile[scale_select("A100", 80, 1024)->dim_TILE]; printf("%zu", sizeof tile);)"),
            "4");
}

TEST_F(Export, AKernelCanIncludeTheHeader) {
  run_export({run_of_times({1})}, {"-o", folder / "tuned.h"});
  folder.write("k.cu", "#include \"tuned.h\"\nstatic_assert(SCALE_TILE == 1);\nextern \"C\" __global__ void k() {}\n");
  const std::string spec = folder.write("k.toml", R"([kernel]
name = "k"
source = "k.cu"
[space.dims]
BLOCK = [32]
[[launch]]
entry = "k"
grid = [1]
block = ["BLOCK"]
args = []
)");
  const Captured planned = run_ptxtune({"plan", spec, "--arch", "sm_90", "-o", folder / "plan"});
  EXPECT_EQ(planned.status.code, 0) << planned.err;
}

TEST_F(Export, TextStaysTextInAHeader) {
  EXPECT_EQ(run_export({hostile_run()}, {"--prefix", "k", "-o", folder / "tuned.h"}).status.code, 0);
  EXPECT_EQ(
      output_of("c", fmt::format("printf(\"%s%s\", K_{}, k_configs[0].tuned_gpu);", report::identifier(kHostile))),
      kHostile + kHostile);
}

TEST_F(Export, TextStaysTextInCMake) {
  run_export({hostile_run()}, {"--prefix", "k", "-o", folder / "tuned.cmake"});
  folder.write("use.cmake", fmt::format("cmake_minimum_required(VERSION 3.22)\nset(X expanded)\ninclude(tuned.cmake)\n"
                                        "file(WRITE out.txt \"${{K_{}}}|${{K_TILE}}|${{K_TUNED_DEFINITIONS}}\")\n",
                                        report::identifier(kHostile)));
  const Captured result = run_in(folder, {"cmake", "-P", "use.cmake"});
  ASSERT_EQ(result.status.code, 0) << result.err;
  EXPECT_EQ(read_file(folder / "out.txt"), kHostile + "|-1|TILE=-1");
  EXPECT_THAT(read_file(folder / "tuned.cmake"), HasSubstr("WARNING: the next list lacks"));
}

TEST_F(Export, RefusesARunWithNoSafeWinnerAndKeepsTheOldFile) {
  Verdicts unsafe = run_of_times({1});
  unsafe.candidates[0].unsafe_candidate = true;  // `best` still names it.
  const std::string header = folder.write("tuned.h", "old");
  for (const Verdicts& run : {run_of({failed(tile(1), Status::kWrongResult, "")}), unsafe}) {
    for (const char* format : {"header", "cmake"}) {
      const Captured result = run_export({run}, {"--format", format, "-o", header});
      EXPECT_EQ(result.status.code, 1);
      EXPECT_THAT(result.err, HasSubstr("no winner"));
    }
  }
  EXPECT_EQ(read_file(header), "old");
}

TEST_F(Export, MarksAnUncheckedOrReplayedRun) {
  Verdicts run = run_of_times({1});
  run.replayed = true;
  run.candidates[0].checked = false;
  for (const std::string format : {"header", "cmake"}) {
    const Captured result = run_export({run}, {"--format", format});
    EXPECT_THAT(result.out, HasSubstr("WARNING for SCALE. Unchecked"));
    EXPECT_THAT(result.out, HasSubstr(format == "header" ? "SCALE_TUNED_REPLAYED 1" : "SCALE_TUNED_REPLAYED true"));
    EXPECT_THAT(result.err, HasSubstr("Replayed"));
  }
}

TEST_F(Export, RefusesRunsThatDoNotFitTogether) {
  const auto refusal = [&](const std::vector<Verdicts>& runs, const std::vector<std::string>& arguments = {}) {
    const Captured result = run_export(runs, arguments);
    EXPECT_EQ(result.status.code, 2);
    EXPECT_EQ(result.out, "");
    return result.err;
  };
  const Verdicts a100 = tuned_for("A100", "8.0", 1024, 4);
  EXPECT_THAT(refusal({a100, a100}), HasSubstr("same GPU and problem"));
  EXPECT_THAT(refusal({a100, run_of({timed({{"ROWS", true}}, 1)})}), HasSubstr("TILE against ROWS"));
  EXPECT_THAT(refusal({run_of({timed({{"a-b", true}, {"a_b", true}}, 1)})}), HasSubstr("SCALE_a_b"));
  EXPECT_THAT(refusal({a100}, {"--prefix", "9 lives"}), HasSubstr("--prefix"));
  EXPECT_THAT(refusal({a100, run_of_times({1})}, {"--format", "t4"}), HasSubstr("one run"));
}

}  // namespace
}  // namespace ptxtune::test
