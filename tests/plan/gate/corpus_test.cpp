#include <fmt/format.h>

#include <regex>
#include <sstream>

#include "base/files.hpp"
#include "compile/nvrtc.hpp"
#include "compile/toolkit.hpp"
#include "gate/gate.hpp"
#include "ptx_reader/signature.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::gate {
namespace {

struct Label {
  std::string text;
  Launch launch;
  Verdict verdict = Verdict::kCaveat;
};

fs::path corpus_file(const char* name) { return test::source_dir() / "tests/plan/gate/corpus" / name; }

ptx::Extent extent_from(const std::string& text) {
  ptx::Extent extent{1, 1, 1};
  std::istringstream parts(text);
  std::size_t axis = 0;
  for (std::string part; std::getline(parts, part, 'x');)
    extent.at(axis++) = static_cast<std::uint32_t>(std::stoul(part));
  return extent;
}

Label label_from(const std::string& text) {
  static const std::regex form(R"( ([\dx]+)(?: grid=([\dx]+))?(?: n=(-?\d+))?: (clean|caveat|refused))");
  std::smatch match;
  if (!std::regex_match(text, match, form)) throw InputError("bad label:{}", text);
  const Argument n = known_argument(match[3].matched ? std::stoll(match[3]) : 0, 4);
  const Verdict verdict = match[4] == "clean"    ? Verdict::kClean
                          : match[4] == "caveat" ? Verdict::kCaveat
                                                 : Verdict::kRefused;
  return {text,
          {"",
           extent_from(match[1]),
           extent_from(match[2]),
           {{}, {}, n},
           {{.argument = 0, .buffer = 0}, {.argument = 1, .buffer = 1}},
           256},
          verdict};
}

std::vector<Label> labels_in(const fs::path& source) {
  std::vector<Label> labels;
  std::istringstream lines(read_file(source));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream parts(line.starts_with("// label") ? line.substr(8) : "");
    for (std::string part; std::getline(parts, part, ';');) labels.push_back(label_from(part));
    for (Label& label : labels) {
      if (line.starts_with("KERNEL(") && label.launch.entry.empty())
        label.launch.entry = line.substr(7, line.find(')') - 7);
    }
  }
  return labels;
}

std::string compiled_by(std::vector<std::string> command, const fs::path& source) {
  const test::TempDir folder;
  command.insert(command.end(), {source.string(), "-o", folder / "out.ptx"});
  const Captured result = run_captured({.argv = command});
  EXPECT_EQ(result.status.code, 0) << result.err;
  return read_file(folder / "out.ptx");
}

void expect_labels_hold(const fs::path& source, const std::string& text, std::size_t least_kernels) {
  const ptx::Signatures signatures = ptx::read_signatures(text, source.string());
  EXPECT_GE(signatures.entries.size(), least_kernels);
  const std::vector<Label> labels = labels_in(source);
  EXPECT_GE(labels.size(), 2 * signatures.entries.size());
  const Judge judge(text);
  for (const Label& label : labels) {
    ASSERT_NE(signatures.find(label.launch.entry), nullptr) << label.launch.entry;
    const Finding finding = judge.judge(label.launch);
    EXPECT_TRUE(finding.verdict == label.verdict) << label.launch.entry << label.text << ", but: " << finding.reason;
  }
}

TEST(Corpus, FromNvcc) {
  const fs::path source = corpus_file("plain.cu");
  expect_labels_hold(source, compiled_by({PTXTUNE_NVCC, "-ptx", "-arch=sm_90", "-lineinfo"}, source), 50);
}

TEST(Corpus, FromNvrtc) {
  const fs::path source = corpus_file("plain.cu");
  const compile::Reply reply =
      compile::Nvrtc(compile::find_nvrtc().file)
          .compile({.name = "plain.cu", .text = read_file(source), .options = {"-arch=compute_80"}});
  ASSERT_EQ(reply.outcome, compile::Reply::Outcome::kCompiled) << reply.log;
  expect_labels_hold(source, reply.ptx, 50);
}

TEST(Corpus, FromClang) {
  if (!fs::exists(PTXTUNE_CLANG)) GTEST_SKIP() << "clang++ is not installed";
  const fs::path source = corpus_file("plain.cu");
  const std::string text = compiled_by(
      {PTXTUNE_CLANG, "-S", "-O2", "-gline-tables-only", "--cuda-device-only", "--cuda-gpu-arch=sm_75", "-nocudainc",
       "-nocudalib", "--cuda-path=/nonexistent", "-Xclang", "-target-feature", "-Xclang", "+ptx70"},
      source);
  expect_labels_hold(source, text, 50);
}

TEST(Corpus, WithCooperativeGroupsAndCub) {
  const fs::path source = corpus_file("libraries.cu");
  expect_labels_hold(source, compiled_by({PTXTUNE_NVCC, "-ptx", "-arch=sm_90", "-std=c++17"}, source), 7);
}

TEST(Corpus, FromTriton) {
  const std::string text = read_file(corpus_file("triton.ptx"));
  EXPECT_EQ(Judge(text).judge({"row_sums", {128, 1, 1}, {0, 1, 1}, {}}),
            (Finding{Verdict::kClean, "all threads meet at every barrier"}));
  const ptx::Signatures signatures = ptx::read_signatures(text, "triton.ptx");
  EXPECT_THAT(signatures.entries.at(0).parameter_bytes, testing::ElementsAre(8, 8, 4, 8, 8));
  EXPECT_EQ(signatures.entries.at(0).directives.required_threads, (ptx::Extent{128, 1, 1}));
}

}  // namespace
}  // namespace ptxtune::gate
