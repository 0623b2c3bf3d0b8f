#pragma once

#include "support/tuned_case.hpp"

namespace ptxtune::test {

/// Kernels as users have them.
class KernelCase : public TunedCase {
 protected:
  void use_case(const std::string& name) { fs::copy(source_dir() / "tests/sources/cases" / name, folder.path()); }

  /// A source with a kernel `k(float* y, const float* x)`, launched as one block of 32 threads.
  void write(const std::string& source, const std::string& dimensions, const std::string& entry = "k",
             const std::string& keys = "") {
    folder.write("k.cu", source);
    folder.write("spec.toml", fmt::format(R"([kernel]
name = "k"
source = "k.cu"
{}
[space.dims]
{}
[buffers]
x = {{ type = "f32", len = 32, role = "in", init = "random" }}
y = {{ type = "f32", len = 32, role = "out" }}
[[launch]]
entry = "{}"
grid = 1
block = 32
args = ["y", "x"]
)",
                                          keys, dimensions, entry));
  }

  /// With a cache of its own, and the debug log in `run`.
  Plan planned(std::vector<std::string> flags = {}, Environment environment = {}) {
    flags.insert(flags.begin(), {"plan", folder / "spec.toml", "--arch", "sm_90", "-o", folder / "out"});
    environment.insert({{"XDG_CACHE_HOME", folder / "cache"}, {"PTXTUNE_LOG", "debug"}});
    run = run_ptxtune(std::move(flags), std::move(environment));
    if (run.status.code > 1) throw InputError("{}", run.err);
    EXPECT_EQ(plan_violations(read_file(folder / "out/plan.json")), "");
    return read_plan(folder / "out/plan.json");
  }

  [[nodiscard]] std::string ptx_of(const Candidate& candidate) const {
    return read_file(folder / ("out/" + candidate.launches.at(0).ptx));
  }

  [[nodiscard]] std::size_t logged(std::string_view words) const {
    std::size_t count = 0;
    for (std::size_t at = 0; (at = run.err.find(words, at)) != std::string::npos; ++at) ++count;
    return count;
  }
};

/// For what does not depend on the device.
class PlannedCase : public KernelCase {
 protected:
  void SetUp() override {
    if (on_real_gpu()) GTEST_SKIP() << "needs no GPU";
  }
};

inline const std::string kCopy = "__global__ void k(float* y, const float* x) { y[threadIdx.x] = x[threadIdx.x]; }\n";

}  // namespace ptxtune::test
