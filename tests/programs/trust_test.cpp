#include "programs/program_case.hpp"

namespace ptxtune::test {
namespace {

/// In each of these, the higher U is the faster.
class WholeRun : public ProgramCase {
 protected:
  void write_doubling(const std::string& statement, const std::string& host) {
    write_program("#define U 1",
                  fmt::format(R"(KERNEL k(float* y, const float* x, int n) {{
  for (int i = 0; i < 4 / U; ++i) __nanosleep(50000);
  {}
}})",
                              statement),
                  "const CUdeviceptr in = uploaded(x), out = allocate(sizeof y);\n" + host);
  }

  static constexpr const char* kRight = "y[I] = 2 * x[I];";
  static constexpr const char* kOnce = "launch(\"k\", 4, 64, out, in, 256); download(y, out);\n";
};

TEST_F(WholeRun, AFaultThatOnlyALaterLaunchHasDoesNotWin) {
  write_doubling("if (I < n / U * U) y[I] = x[I] * n;",
                 std::string(kOnce) + "launch(\"k\", 4, 64, out, in, 126); download(y, out);");
  tune_program("U = [1, 2, 4]");
  EXPECT_EQ(winner(), "U=2");
  EXPECT_THAT(exclusions(),
              ElementsAre(HasSubstr("copies other results to the host than as written, in 2 of 256 elements")));
}

TEST_F(WholeRun, AWarmUpOnZerosIsNotWhatIsChecked) {
  write_doubling("y[I] = 1 + (U == 4 ? 3 : 2) * x[I];", std::string(R"(
  launch("k", 4, 64, out, allocate(sizeof x), 255); download(y, out);)") +
                                                            kOnce);
  EXPECT_THAT(tune_program("U = [1, 2, 4]"), ElementsAre(kOk, kOk, kWrong));
  EXPECT_EQ(plan.candidates.front().launches.front().weight, 2);
}

TEST_F(WholeRun, ReadingMemoryThatWasNeverWrittenDoesNotWin) {
  write_doubling("y[I] = (U == 4 ? y[I] : 0) + 2 * x[I];", kOnce);
  tune_program("U = [1, 2, 4]");
  EXPECT_EQ(winner(), "U=2");
}

TEST_F(WholeRun, AProgramThatCountsOnZerosInNewMemoryStillTunes) {
  write_doubling("y[I] += 2 * x[I];", kOnce);
  tune_program("U = [1, 2, 4]");
  EXPECT_EQ(winner(), "U=4");
  EXPECT_LT(verdicts.program.value().winner_ms, verdicts.program.value().written_ms / 2);
}

TEST_F(WholeRun, WhatTheProgramSaysOfItsCheckCountsAndItsFiguresDoNot) {
  write_doubling(
      kRight,
      std::string(kOnce) +
          R"(printf("block %d passed, max error %g\nmismatches: %d\nsum %d\n", U, 1e-7 * U, U == 4 ? 17 : 0, U);)");
  tune_program("U = [1, 2, 4]");
  EXPECT_EQ(winner(), "U=2");
  EXPECT_THAT(exclusions(), ElementsAre(HasSubstr("prints \"mismatches: 17\"")));
  EXPECT_THAT(verdicts.notes, testing::Contains(HasSubstr("no longer prints \"block 1 passed")));
}

TEST_F(WholeRun, AnAnswerThatTheHostWorksOutMustStay) {
  write_doubling(kRight, std::string(kOnce) +
                             R"(printf("total %f\ntime %.1f ms\n", (U == 4 ? 3 : 1 + U * 1e-5) * y[0], 8.0 / U);)");
  tune_program("U = [1, 2, 4]");
  EXPECT_EQ(winner(), "U=2");
  EXPECT_THAT(exclusions(), ElementsAre(HasSubstr("prints \"total 9.000000\" for \"total 3.000030\"")));
}

TEST_F(WholeRun, AWinnerWhoseRunWasInterruptedIsNotExported) {
  write_doubling(kRight,
                 std::string(kOnce) +
                     R"(if (U == 4 && getenv("PTXTUNE_RECORD_TIMES")) fclose(fopen(getenv("MARK"), "w")), sleep(25);)");
  folder.write("project/spec.toml",
               fmt::format("[program]\nbuild = '{}'\nrun = './p'\n[space.dims]\nU = [1, 4]\n", build_command()));
  ASSERT_EQ(
      shell(
          "ptxtune tune spec.toml -o ../out & until [ -e $MARK ] || ! kill -0 $!; do sleep 0.1; done; kill $!; wait $!",
          {{"MARK", folder / "mark"}}),
      143)
      << run.err;
  EXPECT_EQ(shell("ptxtune export ../out --format patch"), 1);
  EXPECT_EQ(run.out, "");
}

TEST_F(WholeRun, OnlyWhatTheHostReadsIsCompared) {
  write_program("#define B 32", "KERNEL k(float* y, const float* x) { y[I] = I < 200 ? 2 * x[I] : B; }", R"(
  const int blocks = (200 + B - 1) / B;
  const CUdeviceptr in = uploaded(x), out = allocate(blocks * B * 4);
  float read[200];
  launch("k", blocks, B, out, in);
  download(read, out);)");
  EXPECT_THAT(tune_program("B = [32, 40, 128]"), ElementsAre(kOk, kOk, kOk));
}

TEST_F(WholeRun, AScanWhoseBlockSumsPassThroughTheHostIsJudgedByItsEnd) {
  write_program("#define B 32", R"(
KERNEL local(float* y, float* sums, const float* x) {
  y[I] = 0;
  for (int i = blockIdx.x * B; i <= I; ++i) y[I] += x[i];
  if (threadIdx.x == B - 1) sums[blockIdx.x] = y[I] + (B == 16);
}
KERNEL spread(float* y, const float* sums) { for (int i = 0; i < blockIdx.x; ++i) y[I] += sums[i]; })",
                R"(
  float sums[256 / B];
  const CUdeviceptr in = uploaded(x), out = allocate(sizeof y), on_gpu = allocate(sizeof sums);
  launch("local", 256 / B, B, out, on_gpu, in);
  download(sums, on_gpu), upload(on_gpu, sums, sizeof sums);
  launch("spread", 256 / B, B, out, on_gpu);
  download(y, out);)");
  EXPECT_THAT(tune_program("B = [16, 32, 64]"), ElementsAre(kOk, kWrong, kOk));
}

TEST_F(WholeRun, NothingOfTheUsersIsWrittenOrPatchedThatTheBuildDoesNotRead) {
  write_doubling(
      kRight,
      std::string(kOnce) +
          R"(for (const char* name : {"../beside/a.txt", "link/b.txt", "done.txt"}) fputs("new", fopen(name, "w"));)");
  folder.write("project/other/unused.cu", "#define U 1\n");
  folder.write("beside/a.txt", "old");
  folder.write("linked/b.txt", "old");
  fs::create_directory_symlink("../linked", folder / "project/link");
  folder.write(
      "project/spec.toml",
      fmt::format("[program]\nbuild = 'cd {} && {}'\nrun = './p && cat done.txt'\n[space.dims]\nU = [1, 2, 4]\n",
                  folder / "project", build_command()));
  fs::create_directory(folder / "tmp");
  ASSERT_EQ(shell("ptxtune tune spec.toml -o ../out", {{"TMPDIR", folder / "tmp"}}), 0) << run.err;
  EXPECT_THAT(statuses(), ElementsAre(kOk, kOk, kOk));
  ASSERT_EQ(shell("ptxtune export ../out --format patch | grep +++; cat ../beside/* ../linked/*; ls . ../tmp"), 0)
      << run.err;
  EXPECT_EQ(run.out, "+++ b/p.cu\noldold.:\nlink\nother\np.cu\nspec.toml\n\n../tmp:\n");
}

TEST_F(WholeRun, AKnobOfTheBuildReachesItAsAVariable) {
  write_program(
      "", "KERNEL k(float* y, const float* x) { for (int i = 0; i < PER; ++i) y[I * PER + i] = 2 * x[I * PER + i]; }",
      R"(
  const CUdeviceptr out = allocate(sizeof y);
  launch("k", 2, 128 / PER, out, uploaded(x));
  download(y, out);)");
  EXPECT_THAT(tune_program("PER = [1, 2]"), ElementsAre(HasSubstr("as in make PER=$PER")));
  extra_flags = "-DPER=$PER";
  EXPECT_THAT(tune_program("PER = [1, 2]"), ElementsAre(HasSubstr("give that as the 'start'")));
  EXPECT_THAT(tune_program("PER = [1, 2]", "[space]\nstart = { PER = 2 }"), ElementsAre(kOk, kOk));
}

TEST_F(WholeRun, TwoThingsOfOneNameAreNotBothOverridden) {
  write_program("void f() { const int N = 1; }\nvoid g() { const int N = 256; }", "", "");
  EXPECT_THAT(tune_program("N = [1, 2]"), ElementsAre(HasSubstr("N is 1 at p.cu:1 and 256 at p.cu:2")));
}

}  // namespace
}  // namespace ptxtune::test
