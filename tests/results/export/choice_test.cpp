#include <sstream>

#include "formats/kernel_table.hpp"
#include "formats/results.hpp"
#include "interchange/results.hpp"
#include "shipped_case.hpp"

namespace ptxtune::test {
namespace {

/// A sweep of pick.toml, with times that the test dictates, and each kernel passed by its probes from 1 to 1,024.
class Choice : public ShippedCase {
 protected:
  static constexpr double kWrongResult = -1;
  static constexpr std::int64_t kNone = 0;
  /// For TILE = 1, 2, 4 and 8.
  using Times = std::array<double, 4>;
  /// By "DTYPE,M,N".
  using Tiles = std::map<std::string, std::int64_t>;

  static std::string id_of(std::int64_t tile) { return tile == kNone ? "none" : config_id("pick", {{"TILE", tile}}); }

  void sweep(const Words& settings, const std::vector<Times>& times) {
    measure("pick.toml", settings);
    Results results = read_results(folder / "out/sweep.json");
    ASSERT_EQ(results.runs.size(), times.size());
    for (std::size_t p = 0; p < times.size(); ++p) {
      for (Verdict& verdict : results.runs[p].candidates) {
        const auto tile = static_cast<std::uint64_t>(std::get<std::int64_t>(verdict.dims.at("TILE")));
        dictate(verdict, times[p].at(std::countr_zero(tile)));
      }
      rank(results.runs[p]);
      if (!results.runs[p].services.empty()) dictate(results.runs[p].services);
      write_verdicts(folder / ("out/" + results.sweep.problems[p].verdicts), results.runs[p]);
    }
    choose_kernels(results, {});
    write_sweep(results.file, results.sweep);
  }

  /// The header, as C and as C++, and the launcher must all choose these.
  void expect(const Tiles& tiles, const Words& flags = {}) {
    export_as("header", flags);
    expect_of({"cc", "-std=c99", "pick.c"}, tiles);
    expect_of({"c++", "-std=c++14", "-x", "c++", "pick.c", "-x", "none"}, tiles);
    export_as("launcher", flags);
    expect_of({"c++", "-std=c++17", "-x", "c++", "pick.c", "-x", "none"}, tiles);
  }

  void expect_of(const Words& compiler, const Tiles& tiles) {
    build(compiler);
    Words problems;
    for (const auto& [problem, tile] : tiles) problems.insert(problems.end(), {problem, problem});
    std::istringstream ids(program_output(problems));
    for (const std::string& problem : problems) {
      std::string id;
      ids >> id;
      EXPECT_EQ(id, id_of(tiles.at(problem))) << problem << " with " << compiler[1];
    }
  }

 private:
  static void dictate(std::vector<Service>& services) {
    Service each = std::exchange(services, {}).front();
    for (auto& [constant, span] : each.sizes) span = {1, 1024};
    for (const std::int64_t tile : {1, 2, 4, 8}) services.emplace_back(each).id = id_of(tile);
  }

  static void dictate(Verdict& verdict, double ms) {
    verdict.times_ms.assign(ms > 0 ? 8 : 0, ms);
    verdict.selection_times_ms.clear();
    verdict.summary = ms > 0 ? std::optional(stats::summarize(verdict.times_ms)) : std::nullopt;
    if (ms == kWrongResult) verdict.status = Status::kWrongResult;
  }
};

TEST_F(Choice, BetweenSizesBothSidesAndTheConstraintsCount) {
  sweep({"m=8,64,512"}, {{5, 1, 1.5, 6}, {5, 3, 1.2, 1}, {5, kWrongResult, 1, 4}});
  expect({{"f32,8,16", 2},
          {"f32,64,16", 8},
          {"f32,512,16", 4},
          {"f32,56,16", 4},  // The nearer winner lost to `start` at 8.
          {"f32,16,16", 4},  // The nearer winner loses more at 64.
          {"f32,18,16", 1},  // The constraint forbids 4, and 2 was wrong at a size that its probes vouch for.
          {"f32,17,16", 1},
          {"f32,1024,16", 4},
          {"f32,2048,16", kNone},
          {"f32,64,99", kNone},  // The kernel is never told n.
          {"f64,64,16", kNone}});
}

TEST_F(Choice, WhatLostToStartOnOneSideNeverServes) {
  sweep({"m=8,64"}, {{2, 1, 9, 2.1}, {2, 2.1, 9, 1}});
  expect({{"f32,16,16", 1}, {"f32,56,16", 1}, {"f32,128,16", 8}});
}

TEST_F(Choice, AKernelThatLostToStartStillServesWhereThatCannot) {
  replace("TILE == 1 or m % TILE == 0", "TILE > 1 or m % 4 == 0", "pick.toml");
  sweep({"m=8,64"}, {{2, 1, 9, 2.2}, {2, 2.1, 9, 1}});
  expect({{"f32,16,16", 1}, {"f32,17,16", 2}});
}

TEST_F(Choice, WithoutStartAProblemMayHaveNoKernel) {
  replace("start = { TILE = 1 }", "", "pick.toml");
  sweep({"m=8,64"}, {{9, 1, 9, 3}, {9, 2, 9, 1}});
  expect({{"f32,56,16", 2}, {"f32,17,16", kNone}});
}

TEST_F(Choice, SeveralConstantsHaveSidesAllRoundAndTypesStayApart) {
  const Times two{5, 1, 2, 9};
  const Times four{5, 6, 1, 9};
  const Times eight{5, 9, 9, 1};
  sweep({"dtype=f32,f64", "m=8,64", "n=8,64"}, {two, two, two, four, eight, eight, eight, eight});
  expect({{"f32,16,9", 4}, {"f32,16,8", 2}, {"f32,8,32", 2}, {"f32,64,9", 4}, {"f64,16,9", 8}, {"f16,8,8", kNone}});
}

TEST_F(Choice, AConstantInTheCodeMustMatch) {
  replace("source = \"pick.cu\"", "source = \"pick.cu\"\noptions = [\"--maxrregcount={n + 32}\"]", "pick.toml");
  sweep({"m=8,64", "n=16,32"}, std::vector(4, Times{5, 1, 9, 9}));
  expect({{"f32,16,16", 2}, {"f32,16,17", kNone}, {"f32,8,17", kNone}});
}

TEST_F(Choice, ExportCanChooseFewerKernels) {
  sweep({"m=8,64"}, {{5, 1, 1.1, 3}, {5, 3, 1.1, 1}});
  expect({{"f32,8,16", 4}, {"f32,64,16", 4}}, {"--max-kernels", "1"});
  EXPECT_THAT(try_export("cmake", {"--within", "20"}).out,
              AllOf(HasSubstr("set(PICK_0_TILE 4)"), HasSubstr("set(PICK_1_TILE 4)")));
  EXPECT_THAT(try_export("cmake").out, AllOf(HasSubstr("set(PICK_0_TILE 2)"), HasSubstr("set(PICK_1_TILE 8)"),
                                             HasSubstr("set(PICK_1_PROBLEM_m 64)")));
}

TEST_F(Choice, FewerKernelsComeFromTheCodeThatWasKept) {
  replace("tile > 0", "tile > 0 && tile != 3 * TILE", "pick.cu");
  sweep({"m=8,64"}, {{5, 1, 1.1, 3}, {5, 2, 1.1, 1}});
  const Json best = parse_json(try_export("json", {"--max-kernels", "1"}).out, "table").at("kernels").at(0);
  ASSERT_EQ(best.at("id"), id_of(4));
  fs::remove(folder / ("out/" + best.at("launches").at(0).at("cubin").get<std::string>()));
  EXPECT_THAT(export_as("launcher", {"--max-kernels", "1"}), HasSubstr("was not kept"));
  expect_of({"c++", "-std=c++17", "-x", "c++", "pick.c", "-x", "none"}, {{"f32,8,16", 2}, {"f32,64,16", 2}});
}

TEST_F(Choice, WithoutThePlanAHeaderServesOnlyTunedProblems) {
  sweep({"m=8,64"}, {{5, 1, 9, 9}, {5, 1, 9, 9}});
  fs::remove(folder / "out/plan.json");
  EXPECT_THAT(export_as("header"), HasSubstr("only the tuned problems"));
  expect_of({"cc", "-std=c99", "pick.c"}, {{"f32,8,16", 2}, {"f32,16,16", kNone}});
}

TEST_F(Choice, AProblemWithoutAWinnerStopsTheExport) {
  sweep({"m=8,64"}, {{5, 1, 9, 9}, {kWrongResult, kWrongResult, kWrongResult, kWrongResult}});
  for (const char* format : {"launcher", "json", "header", "cmake"}) {
    const Captured refused = try_export(format);
    EXPECT_EQ(refused.status.code, 1) << format;
    EXPECT_THAT(refused.err, HasSubstr("m=64.json: the run has no winner"));
  }
}

TEST_F(Choice, TheJsonHoldsTheTable) {
  sweep({"m=8,64"}, {{2, 1, 9, 3}, {2, 1.5, 9, 1}});
  const std::string text = try_export("json").out;
  EXPECT_EQ(schema_violations(source_dir() / "schemas/table.v1.schema.json", text), "");
  EXPECT_EQ(schema_violations(source_dir() / "schemas/table.v1.schema.json",
                              read_file(source_dir() / "tests/samples/table.v1.json")),
            "");
  const Json table = parse_json(text, "table");
  EXPECT_EQ(table.at("free_constants"), Json::array({"m"}));
  EXPECT_EQ(compact_json(table.at("problems").at(0).at("losses")), "[0.0,2.0,1.0]");
  EXPECT_EQ(compact_json(table.at("problems").at(1).at("losses")), "[0.5,0.0,1.0]");
  const Json& kernel = table.at("kernels").at(table.at("problems").at(1).at("kernel").get<std::size_t>());
  EXPECT_EQ(kernel.at("dims").at("TILE"), 8);
  EXPECT_EQ(kernel.at("exact").at("dtype"), "f32");
  EXPECT_EQ(kernel.at("constraints"), Json::array({"1 <= m and m <= 1024", "m % 8 == 0"}));
  EXPECT_EQ(kernel.at("serves"), "m from 1 to 1,024");
  EXPECT_EQ(kernel.at("alignment").at("y"), 4);
  const Json& launch = kernel.at("launches").at(0);
  EXPECT_EQ(launch.at("args").at(1).at("value"), 8);
  EXPECT_THAT(read_file(folder / ("out/" + launch.at("cubin").get<std::string>())),
              AllOf(testing::StartsWith("\177ELF"), HasSubstr(launch.at("entry").get<std::string>())));
  EXPECT_EQ(table.at("kernels").at(2).at("start"), true);
  EXPECT_THAT(try_export("json", {"-o", folder / "out/sweep.json"}).err, HasSubstr("leaves this file as it is"));
}

TEST_F(Choice, OtherToolsGetTheSweptConstantsAsDimensions) {
  sweep({"m=8,64"}, {{2, 1, 9, 3}, {4, 7, 9, 5}});
  ASSERT_EQ(run_ptxtune({"export", folder / "out", "-o", folder / "t4.json"}).status.code, 0);
  EXPECT_THAT(read_file(folder / "t4.json"), HasSubstr("schema_version"));
  folder.write("results.json", try_export("results.v1").out);
  for (const char* file : {"t4.json", "results.json"}) {
    const Verdicts all = interchange::read_results(folder / file);
    ASSERT_EQ(all.candidates.size(), 8) << file;
    EXPECT_EQ(all.candidates[5].summary.value().median_ms, 7) << file;
    EXPECT_EQ(all.candidates[5].id, config_id("pick", {{"TILE", std::int64_t{2}}, {"m", std::int64_t{64}}})) << file;
  }
}

}  // namespace
}  // namespace ptxtune::test
