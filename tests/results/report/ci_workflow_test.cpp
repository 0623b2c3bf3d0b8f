#include <cstdlib>
#include <map>
#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "runs.hpp"
#include "support/programs.hpp"

namespace ptxtune::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kSaxpySpec = R"([kernel]
name = "saxpy"
source = "saxpy.cu"
[space.dims]
BLOCK = [32, 64]
[buffers]
x = { type = "f32", len = 64, role = "in", init = "random" }
y = { type = "f32", len = 64, role = "out" }
[[launch]]
entry = "saxpy"
grid = ["64 / BLOCK"]
block = ["BLOCK"]
args = ["y", "x"]
)";

std::string saxpy_source(const std::string& extra) {
  return "extern \"C\" __global__ void saxpy(float* y, const float* x) {\n"
         "  const int i = blockIdx.x * BLOCK + threadIdx.x;\n  y[i] = 2 * x[i] + 1;\n" +
         extra + "}\n";
}

std::string documented_workflow() {
  const std::string page = read_file(source_dir() / "docs/guides/ci.md");
  const std::size_t start = page.find("```yaml\n") + 8;
  return page.substr(start, page.find("```", start) - start);
}

struct Workflow {
  Environment variables;
  std::map<std::string, std::string> scripts;  ///< Each job's `run` blocks, joined.
};

/// Relies on the page's indentation, which actionlint has found to be YAML.
Workflow parse_workflow(const std::string& yaml) {
  Workflow workflow;
  std::istringstream lines(yaml);
  std::string section;
  std::string job;
  bool in_script = false;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t indent = line.find_first_not_of(' ');
    const std::string key(trimmed(line.substr(0, line.find(':'))));
    in_script = in_script && indent >= 10;
    if (in_script) workflow.scripts[job] += line + '\n';
    if (indent == 0) section = key;
    if (indent == 2 && section == "env") workflow.variables[key] = trimmed(line.substr(line.find(':') + 1));
    if (indent == 2 && section == "jobs") job = key;
    in_script = in_script || trimmed(line) == "run: |";
  }
  return workflow;
}

/// Runs both jobs in folders of their own, as on two machines, and returns how the second ended.
Captured run_workflow(const TempDir& folder, const std::string& added_to_head) {
  Workflow workflow = parse_workflow(documented_workflow());
  for (const std::string side : {"cpu/base/", "cpu/head/"}) {
    const fs::path spec = side + workflow.variables.at("SPEC");
    folder.write(spec.string(), kSaxpySpec);
    folder.write((spec.parent_path() / "saxpy.cu").string(), saxpy_source(side == "cpu/head/" ? added_to_head : ""));
  }
  workflow.variables["GITHUB_STEP_SUMMARY"] = folder / "summary.md";
  workflow.variables["PATH"] = build_dir().string() + ":" + std::getenv("PATH");
  const auto run_job = [&](const std::string& script, const char* machine, const char* devices) {
    Command command = program_command("ptxtune", {}, workflow.variables);
    command.argv = {"bash", "-eo", "pipefail", "-c", script};
    command.environment["FAKE_CUDA_DEVICES"] = devices;
    command.folder = folder / machine;
    fs::create_directories(command.folder);
    return run_captured(command);
  };
  const Captured planned = run_job(workflow.scripts.at("plan"), "cpu", "none");
  EXPECT_EQ(planned.status.code, 0) << planned.err;
  // The artifact arrives after the job's first command, which clears the folder.
  std::string measure = workflow.scripts.at("measure");
  return run_job(measure.insert(measure.find('\n') + 1, "mv ../cpu/plans plans\n"), "gpu", "h100");
}

TEST(CiWorkflow, PassesActionlint) {
  if (!is_installed("actionlint")) GTEST_SKIP() << "actionlint is not installed";
  const TempDir folder;
  const Captured result = run_in(folder, {"actionlint", folder.write("kernels.yml", documented_workflow())});
  EXPECT_EQ(result.status.code, 0) << result.out << result.err;
}

TEST(CiWorkflow, PassesAnUnchangedKernel) {
  const TempDir folder;
  const Captured result = run_workflow(folder, "");
  ASSERT_EQ(result.status.code, 0) << result.out << result.err;
  for (const char* line : {"The plans are equal", "- Winner: **BLOCK=", "No regression."}) {
    EXPECT_THAT(read_file(folder / "summary.md"), HasSubstr(line));
  }
  EXPECT_THAT(read_file(folder / "gpu/results/tuned.h"), HasSubstr("#define SAXPY_BLOCK "));
  EXPECT_THAT(read_file(folder / "gpu/results/junit.xml"), HasSubstr("tests=\"2\" failures=\"0\""));
}

TEST(CiWorkflow, FailsAKernelWithOtherAnswers) {
  const TempDir folder;
  EXPECT_EQ(run_workflow(folder, "  y[i] += 1;\n").status.code, 1);
  EXPECT_THAT(read_file(folder / "summary.md"), HasSubstr("Regression: the answers have changed"));
}

TEST(CiWorkflow, FailsASlowerKernel) {
  const TempDir folder;
  const Captured result = run_workflow(folder, "  __nanosleep(2000);\n");
  EXPECT_EQ(result.status.code, 1) << result.err;
  EXPECT_THAT(read_file(folder / "summary.md"), HasSubstr("ptx in 2"));
  EXPECT_THAT(read_file(folder / "summary.md"), HasSubstr("Regression: best time +"));
  EXPECT_TRUE(fs::exists(folder / "gpu/results/report.html"));
}

}  // namespace
}  // namespace ptxtune::test
