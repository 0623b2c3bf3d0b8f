#include <sys/stat.h>

#include "arrays/npy.hpp"
#include "support/tuned_case.hpp"

namespace ptxtune::test {
namespace {

using Words = std::vector<std::string>;

class OwnFiles : public TunedCase {
 protected:
  void SetUp() override { write_kernel("[1, 2]", "y[i] = 2 * x[i];"); }

  /// 128 floats, as NumPy saves them.
  static std::string numpys_array() {
    std::vector<float> values(128);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1.0F + static_cast<float>(i);
    std::string header = npy_header(ElementType::kF32, {values.size()});
    return header.replace(header.find("  }"), 3, " } ").append(bytes_of(values));
  }

  void start_y_from(const std::string& file) {
    replace("y[i] = 2 * x[i]", "y[i] += x[i]", "k.cu");
    replace(R"(role = "out")", fmt::format(R"(role = "inout", init = {{ file = "{}" }})", file));
  }

  [[nodiscard]] fs::perms others_rights(const fs::path& file) const {
    return fs::status(folder.path() / file).permissions() & (fs::perms::group_all | fs::perms::others_all);
  }

  [[nodiscard]] Words files_in(const std::string& name) const {
    Words files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder / name)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
  }
};

TEST_F(OwnFiles, SavedOutputsReplaceOnlySavedOutputs) {
  folder.write("y.npy", numpys_array());
  tune({"--save-outputs", folder.path()});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, HasSubstr("y.npy: --save-outputs did not write this file"));

  start_y_from("y.npy");
  ASSERT_THAT(tune({"--save-outputs", folder / "saved"}), ElementsAre(kOk, kOk));
  ASSERT_THAT(tune({"--save-outputs", folder / "saved"}), ElementsAre(kOk, kOk));
  tune({"--save-outputs", folder.path()});
  EXPECT_THAT(run.err, HasSubstr("y.npy: --save-outputs would replace this input"));
  EXPECT_EQ(run_runner({folder / "out", "-o", folder / "v.json", "--save-outputs", folder.path()}).status.code, 2);
  EXPECT_EQ(read_file(folder / "y.npy"), numpys_array());

  const std::string saved = read_file(folder / "saved/y.npy");
  replace("y.npy", "saved/y.npy");
  tune({"--save-outputs", folder / "saved"});
  EXPECT_EQ(run.status.code, 2);
  EXPECT_EQ(read_file(folder / "saved/y.npy"), saved);
}

TEST_F(OwnFiles, AnOutputReplacesOnlyItsOwnKind) {
  append("[problem]\nm = 1");
  tune();
  ASSERT_EQ(ptxtune({"tune", folder / "spec.toml", "--set", "m=1,2", "-o", folder / "swept"}), 0) << run.err;
  const std::string out = folder / "out";
  const std::string swept = folder / "swept";
  Verdicts lost = verdicts;
  lost.best.reset();
  write_verdicts(folder / "lost.json", lost);
  const Words reports{"text", "markdown", "csv", "junit", "html"};
  const Words diffs{"text", "markdown", "json"};
  const Words theirs{folder / "k.cu", folder / "spec.toml",
                     folder.write("README.md", "## Notes\n\n- Winner: none yet\n"), folder / "out/plan.json",
                     files_in("out/ptx").at(0)};
  for (const auto& [command, formats] : std::vector<std::pair<Words, Words>>{
           {{"report", out}, reports},
           {{"report", swept}, reports},
           {{"report", folder / "lost.json"}, reports},
           {{"diff", out + "/verdicts.json", out}, diffs},
           {{"diff", out + "/plan.json", out}, diffs},
           {{"diff", swept, swept}, diffs},
           {{"export", out}, {"header", "cmake", "launcher", "json", "t4", "results.v1"}}}) {
    const auto write_to = [&, &words = command](const std::string& file, const std::string& format) {
      Words all = words;
      all.insert(all.end(), {"--format", format, "-o", file});
      return ptxtune(std::move(all));
    };
    for (const std::string& format : formats) {
      const std::string own = folder.write("own", "");
      EXPECT_EQ(write_to(own, format), 0) << run.err;
      EXPECT_EQ(write_to(own, format), 0) << command[0] << ' ' << format << ' ' << read_file(own).substr(0, 300);
    }
    for (const std::string& file : theirs) {
      const std::string bytes = read_file(file);
      EXPECT_EQ(write_to(file, formats.front()), 2);
      EXPECT_THAT(run.err, HasSubstr("replaces only an earlier " + command[0]));
      EXPECT_EQ(read_file(file), bytes);
    }
  }
}

TEST_F(OwnFiles, NothingThatComesOfAPrivateInputHasMoreReaders) {
  ::umask(022);
  start_y_from(folder.write("y.npy", numpys_array()));
  tune();
  EXPECT_THAT(files_in("out"),
              Each(testing::Truly([&](const auto& file) { return others_rights(file) != fs::perms::none; })));

  fs::permissions(folder / "y.npy", fs::perms::owner_read);
  ASSERT_THAT(tune({"--save-outputs", folder / "out/saved"}), ElementsAre(kOk, kOk));
  ASSERT_EQ(run_runner({folder / "out", "-o", folder / "out/again.json"}).status.code, 0);
  ASSERT_EQ(ptxtune({"report", folder / "out", "-o", folder / "out/report.html"}), 0);
  for (const std::string& file : files_in("out")) EXPECT_EQ(others_rights(file), fs::perms::none) << file;
}

TEST_F(OwnFiles, AFileThatIsRewrittenKeepsItsReaders) {
  ::umask(022);
  tune();
  ASSERT_EQ(ptxtune({"export", folder / "out", "-o", folder / "k.h"}), 0);
  fs::permissions(folder / "k.h", fs::perms::others_all, fs::perm_options::remove);
  ASSERT_EQ(ptxtune({"export", folder / "out", "-o", folder / "k.h"}), 0);
  EXPECT_EQ(others_rights("k.h"), fs::perms::group_read);
  fs::permissions(folder / "out/verdicts.json", fs::perms::owner_read | fs::perms::owner_write);
  tune({"--fresh"});
  EXPECT_EQ(others_rights("out/verdicts.json"), fs::perms::none);
  EXPECT_EQ(others_rights("out/verdicts.json.earlier/1.json"), fs::perms::none);
}

TEST_F(OwnFiles, EditsOfASourceLeaveNoStaleCode) {
  for (const auto& [values, code] : {std::pair{"m=1,2", "out/sweep/code"}, {"m=1", "out/code"}}) {
    const std::string notes = folder.write(std::string(code) + "/mine.sm_90.cubin", "mine");
    for (int factor = 2; factor < 5; ++factor) {
      write_kernel("[1]", fmt::format("y[i] = {} * x[i];", factor));
      append("[problem]\nm = 1");
      ASSERT_EQ(ptxtune({"tune", folder / "spec.toml", "--set", values, "-o", folder / "out"}), 0) << run.err;
      EXPECT_THAT(files_in(code), AllOf(testing::SizeIs(2), testing::Contains(notes)));
    }
    EXPECT_EQ(ptxtune({"export", folder / "out", "--format", "launcher"}), 0) << run.err;
  }
}

TEST_F(OwnFiles, TheCacheRemovesOnlyItsEntries) {
  const Words files{folder.write("cache/ptxtune/ptx/" + std::string(32, 'a'), ""),
                    folder.write("cache/ptxtune/ptx/notes.txt", "")};
  for (const std::string& file : files) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::days(40));
  tune({}, {{"XDG_CACHE_HOME", folder / "cache"}});
  EXPECT_FALSE(fs::exists(files[0]));
  EXPECT_TRUE(fs::exists(files[1]));
}

TEST_F(OwnFiles, ADamagedSweepIsNamed) {
  for (const auto& [text, cause] :
       {std::pair{std::string(), "empty"},
        {R"({"schema": "ptxtune.sweep.v1")" + std::string(5 << 20, ' ') + "}", "larger than the limit"}}) {
    folder.write("out/sweep.json", text);
    for (const char* command : {"report", "export"}) {
      EXPECT_EQ(ptxtune({command, folder / "out"}), 2);
      EXPECT_THAT(run.err, AllOf(HasSubstr("sweep.json"), HasSubstr(cause)));
    }
  }
}

TEST_F(OwnFiles, AWholeNumberThatAToolRewroteIsExportedWhole) {
  tune();
  replace(R"({"MODE": 1})", R"({"MODE": 1.0})", "out/verdicts.json");
  EXPECT_THAT(exported(), HasSubstr("#define K_MODE 1\n"));
  replace(R"("config": "MODE=1")", R"("config": "MODE=1.0")", "out/verdicts.json");
  EXPECT_THAT(exported(), HasSubstr("#define K_MODE 1.0\n"));
}

TEST_F(OwnFiles, OddOrCountlessConstantsAreRefusedByTheirCause) {
  append("[problem]\ntag = [\"a\\\"b\", \"b\"]");
  EXPECT_THAT(refusal(), HasSubstr("a string constant holds only letters"));
  std::string constants;
  for (int i = 0; i < 50'000; ++i) constants += fmt::format("c{} = 1\n", i);
  replace("tag = ", constants + "# ");
  EXPECT_THAT(refusal(), HasSubstr("at most 1024 constants"));
}

}  // namespace
}  // namespace ptxtune::test
