#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

const std::string kUsesAll =
    "__global__ void k(float* y, const float* x) { y[threadIdx.x] = x[threadIdx.x]; asm volatile(\"// %0\" ::\"n\"(A + "
    "8 * B)); }";

class Patch : public PlannedCase {
 protected:
  void tune_and_let_win(const std::string& config) {
    EXPECT_THAT(tune(), Each(kOk));
    for (Verdict& verdict : verdicts.candidates) {
      if (config_text(verdict.dims) != config) continue;
      verdicts.best = verdict.id;
      return write_verdicts(folder / "out/verdicts.json", verdicts);
    }
    FAIL() << config << " was not tuned";
  }

  /// Returns the exit code.
  int export_patch(std::vector<std::string> flags = {"--format", "patch"}, const std::string& from = "") {
    flags.insert(flags.begin(), {"export", folder / "out"});
    Command command = program_command("ptxtune", std::move(flags));
    command.folder = folder / from;
    run = run_captured(std::move(command));
    return run.status.code;
  }

  /// Each tool, in a copy of the folder, must give these files.
  void expect_patched(const std::map<std::string, std::string>& files) {
    ASSERT_EQ(export_patch(), 0) << run.err;
    for (const char* tool : {"patch -p1 --fuzz=0 -i fix", "git apply fix"}) {
      const TempDir copy;
      fs::copy(folder.path(), copy.path(), fs::copy_options::recursive);
      copy.write("fix", run.out);
      const Captured applied = run_captured({.argv = {"/bin/sh", "-c", tool}, .folder = copy.path()});
      if (applied.status.code == 127) GTEST_SKIP() << applied.err;
      ASSERT_EQ(applied.status.code, 0) << applied.out << applied.err << run.out;
      EXPECT_THAT(applied.out, Not(HasSubstr("offset")));
      for (const auto& [name, text] : files) EXPECT_EQ(read_file(copy / name), text) << tool;
    }
  }
};

TEST_F(Patch, ItHoldsTheKnobsLinesAndTheirContext) {
  write("// 1\n// 2\n// 3\n// 4\n#define A 1u // rows\nconstexpr int B = 1;\n\n\n" + kUsesAll,
        "A = [1, 2]\nB = [1, 2]");
  tune_and_let_win("A=2 B=1");
  for (int again = 0; again < 2; ++again) ASSERT_EQ(export_patch({"-o", "best.patch"}), 0) << run.err;
  EXPECT_EQ(read_file(folder / "best.patch"),
            "--- a/k.cu\n+++ b/k.cu\n@@ -2,7 +2,7 @@ written by `ptxtune export`\n // 2\n // 3\n // 4\n"
            "-#define A 1u // rows\n+#define A 2u // rows\n constexpr int B = 1;\n \n \n");
}

TEST_F(Patch, ItAppliesToAnyLayout) {
  const std::string gap(6, '\n');
  const std::string wide_gap(12, '\n');
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"enum { A = 1, B = 1 };", "enum { A = 20, B = 30 };"},
           {"// \xE9\r\n#define A 1\r\n#define B 1\r\n// end", "// \xE9\r\n#define A 20\r\n#define B 30\r\n// end"},
           {"#define A 1\n" + gap + "#define B 1\n", "#define A 20\n" + gap + "#define B 30\n"},
           {"#define A 2 - \\\n 1\n" + wide_gap + "#define B 1", "#define A 20\n" + wide_gap + "#define B 30"}}) {
    SCOPED_TRACE(before);
    folder.write("my headers/a b.h", before);
    write("#include \"my headers/a b.h\"\n" + kUsesAll, "A = [20]\nB = [30]");
    tune_and_let_win("A=20 B=30");
    expect_patched({{"my headers/a b.h", after}});
  }
}

TEST_F(Patch, ItCoversSeveralFilesAndFollowsLinesThatMoved) {
  folder.write("a.h", "#ifndef A\n#define A 1\n#endif\n");
  write("#include \"a.h\"\nconst int B = 1;\n" + kUsesAll, "A = [1, 2]\nB = [1, 2]");
  tune_and_let_win("A=2 B=2");
  replace("const int", "// A new line\nconst int", "k.cu");
  expect_patched({{"a.h", "#ifndef A\n#define A 2\n#endif\n"},
                  {"k.cu", "#include \"a.h\"\n// A new line\nconst int B = 2;\n" + kUsesAll}});
}

TEST_F(Patch, ItIsEmptyWhereTheSourceWonAndRefusedWhereItHasChanged) {
  write("#define A 1\n#define B 1\n" + kUsesAll, "A = [1, 2]");
  tune_and_let_win("A=1");
  EXPECT_EQ(export_patch(), 0);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("the patch is empty"));
  EXPECT_EQ(export_patch({"--format", "patch"}, "out"), 2);
  EXPECT_THAT(run.err, HasSubstr("outside the working folder"));
  replace("A 1", "A 16", "k.cu");
  EXPECT_EQ(export_patch(), 2);
  EXPECT_THAT(run.err, HasSubstr("k.cu:1: the line that defined A as 1 has changed"));
  fs::remove(folder / "k.cu");
  EXPECT_EQ(export_patch(), 2);
  EXPECT_THAT(run.err, HasSubstr("there is no file"));
}

TEST_F(Patch, TheResultsMayHaveMoved) {
  write("#define A 1\n#define B 1\n" + kUsesAll, "A = [1, 2]");
  tune_and_let_win("A=2");
  const TempDir elsewhere;
  fs::rename(folder / "out", elsewhere / "out");
  fs::create_directory_symlink(elsewhere / "out", folder / "out");
  EXPECT_EQ(export_patch(), 0) << run.err;
  EXPECT_THAT(run.out, testing::StartsWith("--- a/k.cu\n"));
}

TEST_F(Patch, ADimensionThatTheSourceDoesNotDefineIsNamed) {
  write("#define A 1\n" + kUsesAll, "A = [1, 2]\nB = [1, 2]");
  tune_and_let_win("A=2 B=2");
  EXPECT_EQ(export_patch(), 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("to patch for B=2."), HasSubstr("-D")));
  replace("B = [1, 2]", "B = 2");
  tune_and_let_win("A=2 B=2");
  EXPECT_EQ(export_patch(), 0);
  EXPECT_THAT(run.err, HasSubstr("does not set B=2"));
}

}  // namespace
}  // namespace ptxtune::test
