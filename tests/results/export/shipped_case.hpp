#pragma once

#include "support/tuned_case.hpp"

namespace ptxtune::test {

/// Tunes a spec, exports it, and runs a user's program that includes the export.
class ShippedCase : public TunedCase {
 protected:
  using Words = std::vector<std::string>;

  /// Copies tests/results/export/cases.
  void SetUp() override { fs::copy(source_dir() / "tests/results/export/cases", folder.path()); }

  /// `settings` are the values of --set.
  void measure(const std::string& spec, const Words& settings, Words flags = {}, const std::string& output = "out") {
    flags.insert(flags.begin(), {"tune", (folder.path() / spec).string(), "-o", folder / output});
    for (const std::string& setting : settings) flags.insert(flags.end(), {"--set", setting});
    run = run_ptxtune(std::move(flags));
    ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  }

  Captured try_export(const std::string& format, Words flags = {}, const std::string& input = "out") {
    flags.insert(flags.begin(), {"export", folder / input, "--format", format});
    return run_ptxtune(std::move(flags));
  }

  /// Writes tuned.h, and gives the warnings.
  std::string export_as(const std::string& format, Words flags = {}, const std::string& input = "out") {
    flags.insert(flags.end(), {"-o", folder / "tuned.h"});
    const Captured done = try_export(format, std::move(flags), input);
    EXPECT_EQ(done.status.code, 0) << done.err;
    return done.err;
  }

  void build(Words command) {
#ifdef PTXTUNE_SANITIZING_COMPILER
    // A sanitized driver needs its own compiler's run-time library.
    if (command.front() == "cc") command.insert(command.begin() + 1, {"-x", "c"});
    command.front() = PTXTUNE_SANITIZING_COMPILER;
    command.insert(command.end(), {"-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
#endif
    command.insert(command.end(), {"-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror", "-pthread",
                                   "-isystem", PTXTUNE_CUDA_INCLUDE_DIR, "-o", "program", "-lm", "-l:libcuda.so.1"});
    if (!on_real_gpu()) command.push_back("-L" + fake_folder());
    const Captured built = run_captured({.argv = std::move(command), .folder = folder.path()});
    ASSERT_EQ(built.status.code, 0) << built.err;
  }

  std::string program_output(Words arguments = {}, Environment environment = {}) {
    arguments.insert(arguments.begin(), folder / "program");
    if (!on_real_gpu()) environment.emplace("LD_LIBRARY_PATH", fake_folder());
    const Captured ran = run_captured({.argv = std::move(arguments), .environment = std::move(environment)});
    EXPECT_EQ(ran.status.code, 0) << ran.status.describe() << ran.err;
    return ran.out;
  }

 private:
  static std::string fake_folder() { return build_dir() / "tests/fake"; }
};

}  // namespace ptxtune::test
