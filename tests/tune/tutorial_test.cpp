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

TEST(Tutorial, WorksAsWritten) {
  std::string script = shell_blocks(read_file(test::source_dir() / "docs/guides/tutorial.md"));
  const std::string size = "n = 4096";
  if (!test::on_real_gpu()) script.replace(script.find(size), size.size(), "n = 64");

  const test::TempDir folder;
  const char* path = std::getenv("PATH");
  Command command = test::program_command(
      "ptxtune", {}, {{"PATH", fmt::format("{}:{}", test::build_dir().string(), path ? path : "")}});
  command.argv = {"bash", "-e", "-c", script};
  command.folder = folder.path();
  const Captured run = run_captured(command);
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
