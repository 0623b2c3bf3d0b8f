#include <set>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "spec/settle.hpp"
#include "spec/toml_spec.hpp"
#include "support/first_plan.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::planner {
namespace {

void expect_assembles(const fs::path& spec, const Config& config, const std::string& arch) {
  SCOPED_TRACE(fmt::format("{} {} {}", spec.string(), config_text(config), arch));
  const test::TempDir folder;
  std::vector<std::string> arguments{"plan", spec, "-o", folder.path(), "--arch", arch};
  for (const auto& [name, value] : config) arguments.push_back(fmt::format("--set={}={}", name, to_string(value)));
  const Captured planned = test::run_ptxtune(arguments);
  ASSERT_EQ(planned.status.code, 0) << planned.err;
  const Plan plan = test::first_plan(folder.path());
  std::set<std::string> files;
  for (const Launch& launch : plan.candidates.at(0).launches) files.insert(launch.ptx);
  for (const std::string& file : files) {
    const Captured assembled = run_captured({{PTXTUNE_PTXAS, "-arch", arch, "-o", folder / "cubin", folder / file}});
    EXPECT_EQ(assembled.status.code, 0) << assembled.err;
  }
}

TEST(ShippedSpecs, PlanAndAssembleForTheOldestAndACurrentArchitecture) {
  int specs = 0;
  for (const auto& entry : fs::directory_iterator(test::source_dir() / "plans")) {
    if (entry.path().extension() != ".toml") continue;
    const spec::Settled settled = spec::settle(spec::read_toml_spec(entry), {}).front();
    space::Rng rng(1);
    expect_assembles(entry, settled.spec.start.value_or(settled.space.config(settled.space.first())), "sm_75");
    expect_assembles(entry, settled.space.config(settled.space.sample(rng)), "sm_90");
    ++specs;
  }
  EXPECT_GE(specs, 4);
}

}  // namespace
}  // namespace ptxtune::planner
