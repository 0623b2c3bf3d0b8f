#include <fcntl.h>
#include <set>
#include "base/text.hpp"
#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

using testing::SizeIs;

/// A spec whose compiler is a Python script. It writes every configuration's PTX over the last one's.
class CompileCommand : public PlannedCase {
 protected:
  /// `change` is a line of Python that may alter `answer`. The kernel stores `value` in y[0].
  void write_command(const std::string& change, const std::string& space = "[space.dims]\nMODE = [0, 1, 2]") {
    folder.write("compile.py", fmt::format(R"(import json, os, sys, time
for line in sys.stdin:
    asked = json.loads(line)
    mode = asked["dims"]["MODE"]
    print(line, end="", file=open("asked.txt", "a"))
    value, code = 7, asked["folder"] + "/k.ptx"
    answer = dict(ptx=code, entry="k", grid=1, block=1 + mode, args=["y"])
    {}
    with open(code, "w") as file:
        file.write(""".version 7.0
.target sm_70
.address_size 64
.visible .entry k(.param .u64 y) {{
  .reg .u64 %%y;
  ld.param.u64 %%y, [y];
  st.global.u32 [%%y], %d;
  ret;
}}""" % value)
    print(json.dumps(answer), flush=True)
)",
                                           change));
    folder.write("spec.toml", fmt::format(R"([kernel]
name = "k"
command = ["python3", "compile.py"]
[problem]
n = 1
{}
[buffers]
y = {{ type = "u32", len = "n", role = "out" }}
)",
                                          space));
  }
};

TEST_F(CompileCommand, IsAskedOnceForEachConfigurationAndItsCodeIsChecked) {
  write_command("value += mode == 1");
  EXPECT_THAT(tune({"-j", "1"}), ElementsAre(kOk, kWrong, kOk));
  const std::string asked = read_file(folder / "asked.txt");
  EXPECT_EQ(std::ranges::count(asked, '\n'), 3);
  EXPECT_THAT(asked, HasSubstr(R"({"dims":{"MODE":2},"problem":{"n":1},"arch":"sm_90","folder":"/)"));

  fs::remove(folder / "compile.py");
  EXPECT_EQ(run_runner({folder / "out", "-o", folder / "again.json"}).status.code, 0);
}

TEST_F(CompileCommand, IdleCompilersWorkAheadOfASearchAndSpendNoEvaluation) {
  write_command("pass", "[space.dims]\nMODE = { from = 0, to = 99 }");
  EXPECT_THAT(tune({"-j", "7", "--evals", "10"}), AllOf(SizeIs(10), Each(kOk)));
  const std::vector<std::string> asked = split(read_file(folder / "asked.txt"), "\n");
  std::set<std::int64_t> modes;
  for (const std::string& line : asked) modes.insert(parse_json(line, "asked").at("dims").at("MODE").get<int>());
  EXPECT_EQ(modes.size(), asked.size()) << "none is compiled twice";
  EXPECT_GT(modes.size(), 11U) << "the ten, the reference, and some that never came";
  EXPECT_THAT(read_plan(folder / "out").candidates, SizeIs(10));
}

TEST_F(CompileCommand, BelongsToOneJobOfATuner) {
  write_command("pass");
  fs::create_directory(folder / "first");
  for (const char* file : {"spec.toml", "compile.py"}) fs::copy(folder / file, folder / "first");
  write_command("value += mode == 1");
  std::string requests;
  for (const fs::path& home : {fs::path(folder / "first"), folder.path()})
    requests += compact_json({{"tune", {home / "spec.toml", "-o", home / "out", "-j", "1"}}}) + "\n";
  folder.write("requests", requests);
  const Fd input(::open((folder / "requests").c_str(), O_RDONLY | O_CLOEXEC));
  Command serve = program_command("ptxtune", {"serve"});
  serve.descriptors[STDIN_FILENO] = input.get();
  ASSERT_EQ(run_captured(serve).status.code, 0);
  EXPECT_THAT(read_verdicts(folder / "first/out").candidates, Each(testing::Field(&Verdict::status, Status::kOk)));
  EXPECT_THAT(statuses(), ElementsAre(kOk, kWrong, kOk));
}

TEST_F(CompileCommand, ASlowCompilationHoldsUpNoOtherAndKeepsItsPlace) {
  // Modes 1 and 3 compile only once the last has its verdict. Mode 2 is excluded, and mode 4 is wrong.
  write_command(R"(value += mode == 4
    journal, end = "out/verdicts.json.journal", time.time() + 20
    while mode in (1, 3) and not (os.path.exists(journal) and "MODE=5" in open(journal).read()):
        assert time.time() < end
        time.sleep(0.01)
    answer["block"] = 2048 if mode == 2 else 1)",
                "[space.dims]\nMODE = [0, 1, 2, 3, 4, 5]");
  tune({"-j", "3"});
  const Verdicts verdicts = read_verdicts(folder / "out/verdicts.json");
  const Plan written = read_plan(folder / "out/plan.json");
  std::vector<std::string> measured;
  for (const Verdict& one : verdicts.candidates) {
    EXPECT_EQ(one.id, written.candidates.at(measured.size()).id);
    measured.push_back(fmt::format("{} {}", config_text(one.dims), name_of(one.status)));
  }
  EXPECT_THAT(measured, ElementsAre("MODE=0 ok", "MODE=1 ok", "MODE=3 ok", "MODE=4 wrong_result", "MODE=5 ok"));
  EXPECT_THAT(verdicts.excluded, SizeIs(1));
  EXPECT_EQ(verdicts.plan_digest, plan_digest(written, PlanFolder(folder / "out")));
}

TEST_F(CompileCommand, IsAskedOnlyForWhatTheSearchProposes) {
  write_command("pass", "[space]\nstart = { MODE = 500 }\n[space.dims]\nMODE = { from = 0, to = 1000 }");
  EXPECT_THAT(tune({"--evals", "4"}), SizeIs(4));
  EXPECT_EQ(std::ranges::count(read_file(folder / "asked.txt"), '\n'), 4);
}

TEST_F(CompileCommand, AnErrorACrashOrAHangCostsOneConfiguration) {
  for (const auto& [failure, detail] : {std::pair{"answer = dict(error='too wide')", "too wide"},
                                        {"os.kill(os.getpid(), 9)", "ended with signal 9"},
                                        {"sys.exit(4)", "ended with exit code 4"},
                                        {"time.sleep(600)", "stopped after 5 s"}}) {
    write_command(fmt::format("if mode == 0: {}", failure));
    const Plan plan = planned({"-j", "1"}, {{"PTXTUNE_COMPILE_TIMEOUT", "5"}});
    EXPECT_THAT(plan.candidates, SizeIs(2));
    ASSERT_THAT(plan.excluded, SizeIs(1));
    EXPECT_EQ(plan.excluded[0].status, Exclusion::kCompileError);
    EXPECT_THAT(plan.excluded[0].detail, HasSubstr(detail));
  }
}

TEST_F(CompileCommand, MayAddBuffersAndAnswerForItsBarriers) {
  folder.write("table.bin", "abcd");
  write_command(
      "if mode: answer.update(gate=False, buffers=[dict(name='t', type='u32', len=1, role='in', "
      "init=dict(file='table.bin'))])");
  const Plan plan = planned();
  EXPECT_EQ(plan.candidates.at(0).gate.verdict, GateVerdict::kClean);
  EXPECT_EQ(plan.candidates.at(1).gate, Gate{});
  EXPECT_EQ(read_file(folder / ("out/" + std::get<FileInit>(plan.candidates[1].buffers.at(0).init).path)), "abcd");
}

TEST_F(CompileCommand, AnAnswerThatMakesNoSenseStopsThePlanner) {
  for (const auto& [change, message] : {std::pair{"print('compiling', flush=True)", "print logs to standard error"},
                                        {"answer['gird'] = 1", "did you mean 'grid'"},
                                        {"answer['args'] = ['x']", "'x'"},
                                        {"answer['args'] = []", "0 arguments for 1 parameters"},
                                        {"answer['entry'] = 'other'", "has no kernel 'other'"},
                                        {"answer['ptx'] = 'lost.ptx'", "lost.ptx"}}) {
    write_command(change);
    EXPECT_THAT(refusal(), AllOf(HasSubstr("spec.toml:3:11: with MODE=0"), HasSubstr(message)));
  }
}

TEST_F(CompileCommand, ASpecThatAlsoGivesCodeOrLaunchesIsRefused) {
  for (const auto& [from, to, message] :
       {std::tuple{"[problem]", "source = \"k.cu\"\n[problem]", "remove 'source'"},
        {"[problem]", "[[launch]]\n[problem]", "gives the launches"},
        {"[problem]", "[check]\nreference = \"plain\"\n[problem]", "a configuration or a program"},
        {"name = \"k\"", "", "needs a 'name'"},
        {"python3", "no-such-compiler", "cannot start no-such-compiler"}}) {
    write_command("pass");
    replace(from, to);
    EXPECT_THAT(refusal(), HasSubstr(message));
  }
}

class ListedSpace : public PlannedCase {
 protected:
  std::string listed(const std::string& space, const std::vector<std::string>& flags = {}) {
    write(kCopy, "");
    replace("[space.dims]", "[space]\n" + space);
    std::vector<std::string> command{"space", folder / "spec.toml"};
    command.insert(command.end(), flags.begin(), flags.end());
    run = run_ptxtune(command);
    return run.out + run.err;
  }
};

TEST_F(ListedSpace, HoldsOnlyWhatIsListedAndLegal) {
  const std::string configs = "configs = [{ A = 4, B = 'x' }, { B = 'y', A = 1 }, { A = 2, B = 'x' }]\n";
  EXPECT_EQ(listed(configs), "A=1 B=y\nA=2 B=x\nA=4 B=x\n");
  EXPECT_EQ(listed(configs + "constraints = ['A < 4']", {"--set", "B=x"}), "A=2 B=x\n");
  EXPECT_THAT(listed(configs, {"--set", "A=3"}), HasSubstr("leave none of its 'configs'"));
  EXPECT_THAT(listed(configs + "start = { A = 1, B = 'x' }"), HasSubstr("it is not listed"));
}

TEST_F(ListedSpace, EveryConfigurationHasTheSameDimensions) {
  EXPECT_THAT(listed("configs = [{ A = 1, B = 1 }, { A = 2 }]"), HasSubstr(":30: this configuration lacks 'B'"));
  EXPECT_THAT(listed("configs = [{ TILE = 1 }, { TILES = 2 }]"), HasSubstr("did you mean 'TILE'"));
  EXPECT_THAT(listed("configs = []"), HasSubstr("at least one"));
  EXPECT_THAT(listed("configs = [{ A = 1 }]\ndims = { A = [1] }"), HasSubstr("not both"));
}

}  // namespace
}  // namespace ptxtune::test
