#include "programs/program_case.hpp"

namespace ptxtune::test {
namespace {

using TuneProgram = ProgramCase;
using testing::StartsWith;

/// Takes 20 µs for each unit of WAIT.
constexpr const char* kSlowDouble = R"(
KERNEL twice(float* y, const float* x) {
  for (int i = 0; i < WAIT; ++i) __nanosleep(20000);
  y[I] = 2 * x[I];
})";
constexpr const char* kLaunchTwice = R"(
  const CUdeviceptr in = uploaded(x), out = allocate(sizeof y);
  for (int i = 0; i < 10; ++i) launch("twice", 4, 64, out, in);
  download(y, out);)";

TEST_F(TuneProgram, ThePatchMakesTheWinnerAndTheTreeStaysAsItWas) {
  write_program("constexpr int WAIT = 8;  // as written", kSlowDouble,
                std::string(kLaunchTwice) + R"(fputs("new", fopen("result.txt", "w"));)");
  folder.write("project/result.txt", "old");
  ASSERT_THAT(tune_program("WAIT = [1, 4]"), ElementsAre(kOk, kOk, kOk));
  EXPECT_EQ(winner(), "WAIT=1");
  EXPECT_EQ(verdicts.start, at(0).id);
  EXPECT_EQ(config_text(at(0).dims), "WAIT=8");
  EXPECT_THAT(run.out, HasSubstr("as written and"));
  ASSERT_EQ(plan.candidates.front().launches.size(), 1);
  EXPECT_EQ(plan.candidates.front().launches.front().weight, 10);
  EXPECT_THAT(plan.candidates, Each(testing::Field(&Candidate::buffers, IsEmpty())));

  ASSERT_EQ(shell("ls; cat result.txt; ptxtune export ../out --format patch | patch -sp1; head -1 p.cu"), 0) << run.err;
  EXPECT_EQ(run.out, "p.cu\nresult.txt\nspec.toml\noldconstexpr int WAIT = 1;  // as written\n");
  ASSERT_EQ(shell("rm p.cu; ptxtune-runner ../out/plan.json -o ../out/verdicts.json --fresh"), 0) << run.err;
  EXPECT_THAT(statuses(), ElementsAre(kOk, kOk, kOk));
}

TEST_F(TuneProgram, EachKindOfFailureCostsOnlyItsConfiguration) {
  write_program(
      "#define MODE 0\nstatic_assert(MODE != 1, \"no such mode\");",
      "KERNEL twice(float* y, const float* x) { y[I] = (MODE == 5 && I == 9 ? 3 : 2) * x[I]; __nanosleep(MODE); }",
      std::string("if (MODE == 2) abort();\nif (MODE == 3) sleep(25);\nif (MODE == 4) return 0;") + kLaunchTwice);
  EXPECT_THAT(tune_program("MODE = [0, 1, 2, 3, 4, 5, 6]", "timeout = 4"), ElementsAre(kOk, kWrong, kOk));
  EXPECT_THAT(exclusions(),
              testing::UnorderedElementsAre(AllOf(StartsWith("MODE=1: compile_error"), HasSubstr("no such mode")),
                                            StartsWith("MODE=2: program_error: the program ended with "),
                                            StartsWith("MODE=3: program_error: the program was stopped after"),
                                            StartsWith("MODE=4: program_error: the program launched no kernel")));
}

TEST_F(TuneProgram, AWinnerMustHoldToTheProgramsEnd) {
  write_program("#define WAIT 8", kSlowDouble, std::string(kLaunchTwice) + R"(
  if (WAIT == 1) puts("Test FAILED");
  return WAIT == 2;)");
  EXPECT_THAT(tune_program("WAIT = [1, 2, 4, 8, 16]"), ElementsAre(kOk, kOk, kOk));
  EXPECT_EQ(winner(), "WAIT=4");
  EXPECT_THAT(exclusions(),
              testing::UnorderedElementsAre(HasSubstr("prints \"Test FAILED\""), HasSubstr("ended with exit code 1")));
  EXPECT_EQ(shell("ptxtune export ../out --format patch"), 0) << run.err;
}

TEST_F(TuneProgram, AWinnerOfTheFirstLaunchThatLosesTheRestDoesNotWin) {
  write_program("#define EAGER 0", R"(
KERNEL twice(float* y, const float* x, int turn) {
  for (int i = 0; i < (!EAGER ? 4 : turn == 0 ? 1 : 12); ++i) __nanosleep(20000);
  y[I] = 2 * x[I];
})",
                R"(
  const CUdeviceptr in = uploaded(x), out = allocate(sizeof y);
  for (int i = 0; i < 10; ++i) launch("twice", 4, 64, out, in, i);)");
  EXPECT_THAT(tune_program("EAGER = [0, 1]"), ElementsAre(kOk));
  EXPECT_THAT(exclusions(), ElementsAre(HasSubstr("run to its end, its kernels take")));
}

TEST_F(TuneProgram, OnlyTheKernelsThatChangeAreRecordedOnceForEachShape) {
  write_program("#define WAIT 2", std::string(kSlowDouble) + "KERNEL steady(float* y) { y[I] += 1; }", R"(
  const CUdeviceptr in = uploaded(x), out = allocate(sizeof y);
  for (int i = 0; i < 6; ++i) launch("steady", 4, 64, in), launch("twice", i < 2 ? 4 : 2, 64, out, in);
  download(y, out);)");
  ASSERT_THAT(tune_program("WAIT = [1, 2]"), ElementsAre(kOk, kOk));
  std::vector<std::string> seen;
  for (const Launch& launch : plan.candidates.front().launches)
    seen.push_back(fmt::format("{} {} {}", launch.entry, launch.grid[0], launch.weight));
  EXPECT_THAT(seen, ElementsAre("twice 4 2", "twice 2 4"));
  EXPECT_THAT(tune_program("WAIT = [1, 2]", "", "--entry stedy"), ElementsAre(HasSubstr("did you mean 'steady'")));
}

TEST_F(TuneProgram, AParameterThatTakesAFewValuesMakesAsManyShapes) {
  write_program(
      "#define WAIT 2",
      "KERNEL nap(float* y, int rounds) { for (int i = 0; i < rounds * WAIT; ++i) __nanosleep(20000); y[I] += 1; }", R"(
  const CUdeviceptr out = uploaded(x);
  for (int i = 0; i < 7; ++i) launch("nap", 1, 32, out, i < 3 ? 1 : 5);)");
  ASSERT_THAT(tune_program("WAIT = [1, 2]"), ElementsAre(kOk, kOk));
  EXPECT_THAT(plan.candidates.front().launches,
              ElementsAre(testing::Field(&Launch::weight, 3), testing::Field(&Launch::weight, 4)));
}

TEST_F(TuneProgram, ALoopOverMuchMemoryIsPredictedFromItsFirstTwoTurns) {
  write_program("#define WAIT 2", R"(
KERNEL step(float* next, const float* now, int turn) {
  for (int i = 0; i < (turn == 0 ? 10 : WAIT); ++i) __nanosleep(50000);
  next[I] = now[I] + 1;
})",
                R"(
  CUdeviceptr now = allocate(2 << 20), next = allocate(2 << 20), other;
  upload(now, x, sizeof x);
  for (int i = 0; i < 21; ++i, other = now, now = next, next = other) launch("step", 1, 32, next, now, i);
  download(y, now);)");
  ASSERT_THAT(tune_program("WAIT = [1, 2]"), ElementsAre(kOk, kOk));
  EXPECT_THAT(plan.candidates.front().launches,
              ElementsAre(testing::Field(&Launch::weight, 1), testing::Field(&Launch::weight, 20)));
  EXPECT_EQ(plan.checks.size(), 2);
  if (on_real_gpu()) return;
  // The fake driver's time is virtual. The events' 3 µs would add 0.063 ms.
  EXPECT_NEAR(at(1).summary.value().median_ms, 0.05 * (10 + 20), 0.04);
}

TEST_F(TuneProgram, AProgramThatItsRecordingDoesNotReproduceHasNoWinner) {
  write_program("#define WAIT 1",
                "KERNEL twice(float* y, const float* x) { y[I] = x[I] + ((size_t)x >> 8) % 65521 + 99999.f * I * "
                "(clock64() % 8191); __nanosleep(WAIT); }",
                kLaunchTwice);
  tune_program("WAIT = [1, 2]");
  EXPECT_EQ(run.status.code, 1) << run.err;
  EXPECT_THAT(run.out, HasSubstr("The program as written fails when its recorded launches are run again"));
  EXPECT_NE(shell("ptxtune export ../out --format patch"), 0);
}

TEST_F(TuneProgram, ASequenceIsTakenWholeWhereverItLeavesItsResult) {
  write_program("enum { kFused = 1 };", R"(
KERNEL step(float* next, const float* now) {
  float value = now[I];
  for (int i = 0; i < kFused; ++i) value = value * 0.5f + 3;
  next[I] = value;
})",
                R"(
  CUdeviceptr now = uploaded(x), next = allocate(sizeof y), other;
  for (int done = 0; done < 6; done += kFused, other = now, now = next, next = other) launch("step", 4, 64, next, now);
  download(y, now);)");
  ASSERT_THAT(tune_program("kFused = [1, 2, 3, 4, 6]"), ElementsAre(kOk, kOk, kOk, kWrong, kOk));
  EXPECT_EQ(at(0).kernel_launches, 6);
  EXPECT_EQ(at(1).kernel_launches, 3);
}

TEST_F(TuneProgram, OneRoundStandsForABenchmarksLoopOverSuchASequence) {
  write_program("#define B 32", "KERNEL piece(float* y, const float* x, int first) { y[first + I] += x[first + I]; }",
                R"(
  const CUdeviceptr in = uploaded(x), out = uploaded(x);
  for (int round = 0; round < 50; ++round)
    for (int first = 0; first + B <= 256; first += B) launch("piece", 1, B, out, in, first);
  download(y, out);)");
  ASSERT_THAT(tune_program("B = [16, 32, 96, 128]"), ElementsAre(kOk, kOk, kWrong, kOk));
  EXPECT_THAT(plan.candidates.at(1).launches, AllOf(testing::SizeIs(16), Each(testing::Field(&Launch::weight, 50))));
}

TEST_F(TuneProgram, InputsFromTheClockStillCompare) {
  write_program("#define BLOCK 64", "KERNEL twice(float* y, const float* x, float add) { y[I] = 2 * x[I] + add; }", R"(
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  srand(now.tv_nsec + getpid());
  for (float& value : x) value = 1 + rand() % 1000;
  const CUdeviceptr in = uploaded(x), out = allocate(sizeof y);
  launch("twice", BLOCK == 16 ? 15 : 256 / BLOCK, BLOCK, out, in, float(rand() % 1000000));
  download(y, out);)");
  EXPECT_THAT(tune_program("BLOCK = [16, 32, 64, 128]"), ElementsAre(kOk, kWrong, kOk, kOk));
  EXPECT_THAT(plan.candidates, Each(testing::Field(&Candidate::buffers, IsEmpty())));
}

TEST_F(TuneProgram, InputsAndPartialSumsMayBeLaidOutByConfiguration) {
  write_program("#define WAYS 1", R"(
KERNEL part(float* parts, const float* x) { parts[I] = x[I] * 2; }
KERNEL gather(float* y, const float* parts) { y[I] = parts[I % WAYS * (256 / WAYS) + I / WAYS]; })",
                R"(
  srand(time(nullptr));
  for (int i = 0; i < 256; ++i) y[i % WAYS * (256 / WAYS) + i / WAYS] = 1 + rand() % 1000;
  const CUdeviceptr in = uploaded(y), parts = allocate(sizeof y * WAYS), out = allocate(sizeof y);
  for (int i = 0; i < 3; ++i) launch("part", WAYS, 256 / WAYS, parts, in), launch("gather", 4, 64, out, parts);
  download(y, out);)");
  EXPECT_THAT(tune_program("WAYS = [1, 2, 4]"), ElementsAre(kOk, kOk, kOk));
  ASSERT_EQ(plan.checks.size(), 1);
  EXPECT_EQ(std::get<ValuesCheck>(plan.checks.front()).buffer, "gather_1");
}

TEST_F(TuneProgram, VariablesFillsAndPointersInStructsAndMemoryAreRecorded) {
  write_program("#define CHUNK 4\nstruct Job { int count; float** rows; float* total; };", R"(
__constant__ float taps[CHUNK];
KERNEL filter(Job job, int first) {
  for (int i = 0; i < CHUNK; ++i) job.total[I] += taps[i] * job.rows[(first + i) % 2][I];
  job.rows[2][I] += CHUNK;
})",
                R"(
  const CUdeviceptr counts = allocate(sizeof y), rows[] = {uploaded(x), uploaded(x) + 16, counts}, out = uploaded(x);
  const Job job{128, (float**)uploaded(rows), (float*)out};
  for (int first = 0; first < 8; first += CHUNK) {
    float taps[CHUNK];
    for (int i = 0; i < CHUNK; ++i) taps[i] = first + i + 1;
    set_variable("taps", taps);
    if (first == 4) must(cuMemsetD8Async(counts, 0, sizeof y, nullptr));
    launch("filter", 2, 64, job, first);
  }
  download(y, out), download(y, counts);)");
  EXPECT_THAT(tune_program("CHUNK = [2, 4, 8]"), ElementsAre(kOk, kOk, kWrong));
  EXPECT_EQ(plan.checks.size(), 2);
}

TEST_F(TuneProgram, WhatCannotBeTunedIsSaid) {
  write_program("#define WAIT 1\n#define SPARE 1", kSlowDouble, kLaunchTwice);
  EXPECT_THAT(tune_program("SPARE = [1, 2]"), ElementsAre(HasSubstr("no kernel's code or launch changes with SPARE")));
  EXPECT_THAT(tune_program("WAIST = [1, 2]"),
              ElementsAre(HasSubstr("the program has no 'WAIST'; did you mean 'WAIT'?")));
  EXPECT_THAT(tune_program("WAIT = [1]", "scratch = ['twice_3']"),
              ElementsAre(AllOf(HasSubstr("spec.toml:4"), HasSubstr("twice_1"))));
  write_program("#define WAIT 1", kSlowDouble, R"(puts("no input file"); return 7;)");
  EXPECT_THAT(tune_program("WAIT = [1, 2]"),
              ElementsAre(HasSubstr("as written, the program ended with exit code 7\nno input file")));
  EXPECT_FALSE(fs::exists(folder / "out"));
}

TEST_F(TuneProgram, FlagsThatDoNotFitAreRefused) {
  write_program("#define WAIT 1", kSlowDouble, kLaunchTwice);
  folder.write("project/spec.toml", "[program]\nbuild = 'make'\nrun = './p'\n");
  folder.write("project/mixed.toml", "[program]\nsources = ['p.cu']\n[buffers]\n");
  expect_refusals("ptxtune tune -o ../out", {{"p.cu", "name what to vary"},
                                             {"p.cu --dim WAIT", "--dim takes a knob and its values"},
                                             {"p.cu --dim WAIT=1,,2", "a value is missing"},
                                             {"p.cu q.cu --dim WAIT=1,2 -- -n 5", "there is no file q.cu"},
                                             {"p.cu 5 --dim WAIT=1,2", "the program's arguments go after --"},
                                             {"spec.toml --dim WAIT=1,2", "--dim goes with a program's source"},
                                             {"spec.toml --option=-O3", "put the flag into spec.toml"},
                                             {"mixed.toml", "mixed.toml:3:2: a [program] makes its own launches"}});
  EXPECT_EQ(shell("ptxtune space p.cu --dim WAIT=2,3 --count -- input.cu"), 0) << run.err;
  EXPECT_EQ(run.out, "3\n");
}

TEST_F(TuneProgram, SourcesOnTheCommandLineNeedNoSpec) {
#ifdef PTXTUNE_SANITIZING_COMPILER
  GTEST_SKIP() << "what nvcc links cannot load a sanitized driver";
#else
  write_program("", "KERNEL twice(float* y, const float* x) { y[I] = 2 * x[I]; }", "");
  folder.write("project/host.h", read_file(source_dir() / "tests/programs/cases/host.h"));
  folder.write("project/inc/tile.h", "#define TILE 8\n");
  folder.write("project/size.cpp", "#include <tile.h>\nint blocks(int n) { return n / TILE; }\n");
  folder.write("project/main.cpp", R"(#include "host.h"
#include <tile.h>
int blocks(int n);
int main(int, char** argv) {
  start();
  float x[256];
  for (int i = 0; i < 256; ++i) x[i] = i + 0.5f;
  const CUdeviceptr out = allocate(sizeof x);
  launch("twice", blocks(atoi(argv[2])), TILE, out, uploaded(x));
  download(x, out);
})");
  ASSERT_EQ(shell(build_command() +
                  " && ptxtune tune main.cpp size.cpp --dim TILE=64,96 --option=-I$PWD/inc -o ../out -- --n 256"),
            0)
      << run.err;
  EXPECT_THAT(statuses(), ElementsAre(kOk, kOk, kWrong));
#endif
}

TEST_F(TuneProgram, TheExampleTunesFromOneCommand) {
  if (!on_real_gpu()) GTEST_SKIP() << "it uses the CUDA runtime";
  folder.write("project/stencil.cu", read_file(source_dir() / "examples/stencil/stencil.cu"));
  ASSERT_EQ(shell("ptxtune tune stencil.cu --dim TILE=8,16,32 --dim kRows=1,2,4 -o ../out -- 2048 100\n"
                  "ptxtune export ../out --format patch | patch -p1\nnvcc -arch=native stencil.cu && ./a.out 2048 100"),
            0)
      << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("9 configurations: 9 ok"), HasSubstr("patching file stencil.cu"),
                             testing::EndsWith("PASS\n")));
}

}  // namespace
}  // namespace ptxtune::test
