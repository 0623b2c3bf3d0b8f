#include <algorithm>
#include <cstdlib>

#include "base/files.hpp"
#include "formats/serialize.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::tune {
namespace {

std::string shell_blocks(const std::string& page) {
  const std::string opening = "```sh\n";
  std::string script;
  for (std::size_t at = page.find(opening); at != page.npos; at = page.find(opening, at)) {
    at += opening.size();
    script += page.substr(at, page.find("```", at) - at);
  }
  return script;
}

Captured run_in(const test::TempDir& folder, const std::string& script) {
  const char* path = std::getenv("PATH");
  Command command = test::program_command(
      "ptxtune", {}, {{"PATH", fmt::format("{}:{}", test::build_dir().string(), path ? path : "")}});
  command.argv = {"bash", "-e", "-c", script};
  command.folder = folder.path();
  return run_captured(command);
}

TEST(Tutorial, TheGuideToExistingKernelsWorksAsWritten) {
  const std::string page = read_file(test::source_dir() / "docs/guides/existing-kernels.md");
  std::string script = shell_blocks(page);
  if (!test::on_real_gpu()) script.insert(script.find("-o out"), "--set rows=2 ");
  const test::TempDir folder;
  fs::copy(test::source_dir() / "examples/whole_program", folder.path());
  const Captured run = run_in(folder, script);
  ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_THAT(run.out,
              testing::AllOf(testing::HasSubstr("6 configurations: 6 ok"), testing::HasSubstr("Against the start")));

  const std::string opening = "```toml\n";
  const std::size_t shown = page.find(opening) + opening.size();
  EXPECT_THAT(read_file(folder / "draft.toml"),
              testing::HasSubstr(page.substr(shown, page.find("```", shown) - shown)));
}

TEST(Tutorial, WorksAsWritten) {
  std::string script = shell_blocks(read_file(test::source_dir() / "docs/guides/tutorial.md"));
  const std::string size = "n = 4096";
  if (!test::on_real_gpu()) script.replace(script.find(size), size.size(), "n = 64");

  const test::TempDir folder;
  const Captured run = run_in(folder, script);
  ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_THAT(run.out, testing::AllOf(testing::HasSubstr("blocks of "), testing::EndsWith("diff exits with 1\n")));

  const auto count = [&](const char* file, Status status) {
    return std::ranges::count(read_verdicts(folder / file).candidates, status, &Verdict::status);
  };
  EXPECT_EQ(count("baseline/verdicts.json", Status::kOk), 10);
  EXPECT_EQ(count("change/verdicts.json", Status::kWrongResult), 4);
}

}  // namespace
}  // namespace ptxtune::tune
