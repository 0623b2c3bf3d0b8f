#pragma once

#include <cstdlib>
#include <map>

#include "support/tuned_case.hpp"

namespace ptxtune::test {

/// A driver-API program with its own build, in the folder "project".
class ProgramCase : public TunedCase {
 protected:
  /// `knobs` come first. `host` is the body of main(), where `x` holds 256 floats and `y` has room for as many.
  void write_program(const std::string& knobs, const std::string& kernels, const std::string& host) {
    folder.write("project/p.cu", fmt::format(R"({}
#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define I (blockIdx.x * blockDim.x + threadIdx.x)
{}
#else
#include <host.h>
int main(int argc, char** argv) {{
  start();
  float x[256], y[256];
  for (int i = 0; i < 256; ++i) x[i] = 1.5f + i * 37 % 101;
{}
}}
#endif
)",
                                             knobs, kernels, host));
  }

  [[nodiscard]] std::string build_command() const {
#ifdef PTXTUNE_SANITIZING_COMPILER
    const std::string compiler = PTXTUNE_SANITIZING_COMPILER " -fsanitize=address,undefined";
#else
    const std::string compiler = "c++";
#endif
    const char* include = on_real_gpu() ? "$(dirname $(command -v nvcc))/../include" : PTXTUNE_CUDA_INCLUDE_DIR;
    return fmt::format(
        "{1} {0} -ptx -arch=sm_80 p.cu -o k.ptx && {2} {0} -x c++ p.cu -o p -I{3} -I{4} -l:libcuda.so.1 {5}",
        extra_flags, on_real_gpu() ? "nvcc" : PTXTUNE_NVCC_PROGRAM, compiler,
        (source_dir() / "tests/programs/cases").string(), include,
        on_real_gpu() ? "" : "-L" + (build_dir() / "tests/fake").string());
  }

  /// Runs a shell command in the project, with the built programs on PATH. Returns the exit code.
  int shell(const std::string& line, Environment environment = {}) {
    const char* path = std::getenv("PATH");
    environment.emplace("PATH", fmt::format("{}:{}", build_dir().string(), path != nullptr ? path : ""));
    Command command = program_command("ptxtune", {}, std::move(environment));
    command.argv = {"bash", "-o", "pipefail", "-ec", line};
    command.folder = folder / "project";
    run = run_captured(command);
    return run.status.code;
  }

  /// With each key appended, `command` ends with exit code 2 and a message that holds the key's value.
  void expect_refusals(const std::string& command, const std::map<std::string, std::string>& messages) {
    for (const auto& [words, message] : messages) {
      EXPECT_EQ(shell(fmt::format("{} {}", command, words)), 2) << words;
      EXPECT_THAT(run.err, ::testing::HasSubstr(message));
    }
  }

  /// Returns the statuses of the candidates, of which the one as written is the first.
  std::vector<std::string> tune_program(const std::string& dims, const std::string& keys = "",
                                        const std::string& flags = "") {
    folder.write("project/spec.toml", fmt::format("[program]\nbuild = '{}'\nrun = './p'\n{}\n[space.dims]\n{}\n",
                                                  build_command(), keys, dims));
    if (shell("ptxtune tune spec.toml -o ../out " + flags) > 1) return {run.err};
    EXPECT_EQ(plan_violations(read_file(folder / "out/plan.json")), "");
    EXPECT_EQ(verdicts_violations(read_file(folder / "out/verdicts.json")), "");
    plan = read_plan(folder / "out/plan.json");
    return statuses();
  }

  [[nodiscard]] std::string winner() const {
    return verdicts.best ? config_text(find_verdict(verdicts, *verdicts.best)->dims) : "none";
  }

  /// "CONFIG: status: detail".
  [[nodiscard]] std::vector<std::string> exclusions() const {
    std::vector<std::string> all;
    all.reserve(verdicts.excluded.size());
    for (const Excluded& one : verdicts.excluded)
      all.push_back(fmt::format("{}: {}: {}", config_text(one.dims), name_of(one.status), one.detail));
    return all;
  }

  std::string extra_flags;  ///< For both compilers.
  Plan plan;
};

}  // namespace ptxtune::test
