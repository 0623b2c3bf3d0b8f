#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "problem.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

std::vector<std::string> tuned_statuses(const TempDir& folder, const std::string& problem) {
  const Captured run = run_ptxtune({"tune", problem, "-o", folder / "out"});
  EXPECT_TRUE(fs::exists(folder / "out/verdicts.json")) << run.err;
  std::vector<std::string> statuses;
  for (const Verdict& verdict : read_verdicts(folder / "out").candidates)
    statuses.push_back(fmt::format("{} {}", config_text(verdict.dims), name_of(verdict.status)));
  return statuses;
}

TEST(T1Commands, CountsTheBenchmarkHubsSpacesWithoutTheirKernels) {
  if (!fs::exists(shared_data_dir() / "t1")) GTEST_SKIP() << "no shared data";
  EXPECT_EQ(run_ptxtune({"space", shared_data_dir() / "t1/convolution.json", "--count"}).out, "4362\n");
  EXPECT_EQ(run_ptxtune({"space", shared_data_dir() / "t1/hotspot.json", "--count"}).out, "82984\n");
}

TEST(T1Commands, TunesKttsDialectAgainstItsReference) {
  const TempDir folder;
  EXPECT_THAT(tuned_statuses(folder, write_t1(folder, t1_problem())),
              testing::UnorderedElementsAre("SKIP=false block_size_x=16 ok", "SKIP=false block_size_x=32 ok",
                                            "SKIP=false block_size_x=64 ok", "SKIP=true block_size_x=64 wrong_result"));
}

TEST(T1Commands, TunesKernelTunersDialectWithinItsBudget) {
  Json problem = t1_problem();
  Json& kernel = problem["KernelSpecification"];
  kernel["ProblemSize"] = {64};
  kernel["GlobalSize"]["X"] = "1";
  kernel["KernelFile"] = "constant.cu";
  kernel["Arguments"][1]["MemType"] = "Constant";
  problem["Budget"] = Json::parse(R"([{"Type": "ConfigurationCount", "BudgetValue": 1}])");
  const TempDir folder;
  folder.write("constant.cu", R"(__constant__ float x[N];
    __global__ void scale(float* y, const float*, float a) {
      const int i = blockIdx.x * block_size_x * block_size_y + threadIdx.x;
      y[i] = kernel_tuner * a * x[i];
    })");
  EXPECT_THAT(tuned_statuses(folder, write_t1(folder, problem)), testing::ElementsAre("SKIP=false block_size_x=32 ok"));
}

TEST(T1Commands, AFileMayBeginWithComments) {
  const TempDir folder;
  for (const char* comment : {"// a problem\n", "\n/* { two\nlines */ // and more\r\n"}) {
    const Captured run =
        run_ptxtune({"space", folder.write("problem.json", comment + t1_problem().dump(1)), "--count"});
    EXPECT_EQ(run.out, "4\n") << run.err;
  }
}

}  // namespace
}  // namespace ptxtune::test
