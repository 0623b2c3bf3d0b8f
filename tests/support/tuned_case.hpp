#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"

namespace ptxtune::test {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline constexpr const char* kOk = "ok";
inline constexpr const char* kWrong = "wrong_result";

/// A spec in a folder of its own, tuned as a user would.
class TunedCase : public testing::Test {
 protected:
  /// Starts from a folder of tests/checking/cases.
  void use(const std::string& name) { fs::copy(source_dir() / "tests/checking/cases" / name, folder.path()); }

  /// Starts from a kernel `k(y, x, tmp, MODE)` of 128 threads, with this body. `i` is the thread. `before` may define
  /// variables and other kernels.
  void write_kernel(const std::string& modes, const std::string& body, const std::string& before = "") {
    folder.write("k.cu", fmt::format("{}\n__global__ void k(float* y, const float* x, float* tmp, int mode) {{\n"
                                     "  const int i = threadIdx.x;\n{}\n}}\n",
                                     before, body));
    folder.write("spec.toml", fmt::format(R"([kernel]
name = "k"
source = "k.cu"
[space.dims]
MODE = {}
[buffers]
x = {{ type = "f32", len = 128, role = "in", init = "random" }}
y = {{ type = "f32", len = 128, role = "out" }}
tmp = {{ type = "f32", len = 128, role = "scratch" }}
[[launch]]
grid = 1
block = 128
args = ["y", "x", "tmp", {{ i32 = "MODE" }}]
)",
                                          modes));
  }

  void append(const std::string& text) { folder.write("spec.toml", read_file(folder / "spec.toml") + text + "\n"); }

  void replace(const std::string& from, const std::string& to, const std::string& file = "spec.toml") {
    std::string text = read_file(folder / file);
    folder.write(file, text.replace(text.find(from), from.size(), to));
  }

  /// Returns the exit code.
  int ptxtune(std::vector<std::string> arguments, Environment environment = {}) {
    run = run_ptxtune(std::move(arguments), std::move(environment));
    return run.status.code;
  }

  /// Returns the statuses. Whatever it writes must fit the schemas.
  std::vector<std::string> tune(std::vector<std::string> flags = {}, Environment environment = {}) {
    flags.insert(flags.begin(), {"tune", folder / "spec.toml", "-o", folder / "out"});
    run = run_ptxtune(std::move(flags), std::move(environment));
    if (run.status.code > 1) return {run.err};
    EXPECT_EQ(plan_violations(read_file(folder / "out/plan.json")), "");
    EXPECT_EQ(verdicts_violations(read_file(folder / "out/verdicts.json")), "");
    return statuses();
  }

  std::vector<std::string> statuses() {
    verdicts = read_verdicts(folder / "out");
    std::vector<std::string> words;
    words.reserve(verdicts.candidates.size());
    for (const Verdict& verdict : verdicts.candidates) words.emplace_back(name_of(verdict.status));
    return words;
  }

  /// The message of a spec that must be refused.
  std::string refusal() {
    run = run_ptxtune({"plan", folder / "spec.toml", "--arch", "sm_90", "-o", folder / "out"});
    EXPECT_EQ(run.status.code, 2) << run.err;
    return run.err;
  }

  [[nodiscard]] const Verdict& at(std::size_t index) const { return verdicts.candidates.at(index); }
  [[nodiscard]] std::string exported() const { return run_ptxtune({"export", folder / "out"}).out; }

  TempDir folder;
  Captured run;
  Verdicts verdicts;
};

}  // namespace ptxtune::test
