#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "spec/settle.hpp"
#include "spec/toml_spec.hpp"
#include "support/first_plan.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::gate {
namespace {

/// What `plan` says of a few configurations of a spec. scripts/bench/gate.py judges all of them.
std::vector<Gate> sampled_gates(const fs::path& spec, int samples) {
  const spec::Settled settled = spec::settle(spec::read_toml_spec(spec), {}).front();
  space::Rng rng(7);
  std::vector<Gate> gates;
  for (int sample = 0; sample < samples; ++sample) {
    const test::TempDir folder;
    std::vector<std::string> arguments{"plan",           spec,       "-o", folder.path(), "--arch", "sm_90",
                                       "--allow-unsafe", "to see it"};
    for (const auto& [name, value] : settled.space.config(settled.space.sample(rng))) {
      arguments.push_back(fmt::format("--set={}={}", name, to_string(value)));
    }
    const Captured run = test::run_ptxtune(arguments);
    EXPECT_EQ(run.status.code, 0) << run.err;
    gates.push_back(test::first_plan(folder.path()).candidates.at(0).gate);
  }
  return gates;
}

TEST(ShippedKernels, SgemmAndJacobiAreClean) {
  for (const Gate& gate : sampled_gates(test::source_dir() / "plans/sgemm.toml", 8)) {
    EXPECT_EQ(gate, (Gate{GateVerdict::kClean, "all threads meet at every barrier"}));
  }
  for (const Gate& gate : sampled_gates(test::source_dir() / "plans/jacobi.toml", 2)) {
    EXPECT_EQ(gate, (Gate{GateVerdict::kClean, "no block barriers"}));
  }
}

TEST(ShippedKernels, NoneIsRefused) {
  for (const auto& entry : fs::directory_iterator(test::source_dir() / "plans")) {
    if (entry.path().extension() != ".toml") continue;
    const Gate gate = sampled_gates(entry, 1).at(0);
    EXPECT_NE(gate.verdict, GateVerdict::kRefused) << entry << gate.reason;
    EXPECT_THAT(gate.reason, testing::Not(testing::HasSubstr("cannot read"))) << entry;
  }
}

}  // namespace
}  // namespace ptxtune::gate
