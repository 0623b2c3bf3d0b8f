#include <cstring>

#include "../resident/schedules.hpp"
#include "base/files.hpp"
#include "formats/data.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

class ResidentPlans : public testing::Test {
 protected:
  /// Tunes the first configuration of a spec, and returns its verdict.
  Json tune(const std::string& spec, std::vector<std::string> flags = {}, int exit_code = 0) {
    flags.insert(flags.begin(), {"tune", spec, "-o", dir_ / "out", "--fresh", "--evals", "1", "--timeout", "300",
                                 "--save-outputs", dir_ / "saved"});
    const Captured run = test::run_ptxtune(flags);
    EXPECT_EQ(run.status.code, exit_code) << run.out << run.err;
    return read_json(dir_ / "out/verdicts.json")["candidates"].at(0);
  }

  /// A shipped spec with small blocks, and one sample.
  std::string shipped(const std::string& name) {
    const std::string text = read_text(test::source_dir() / "plans" / name, kMaxSpecBytes);
    return quick(text.substr(0, text.find("[space]")));
  }

  std::string quick(const std::string& text) {
    return dir_.write("spec.toml", text +
                                       "\n[measure]\nwarmup = 0\nrepeats = 1\nstopping = 'fixed'\n"
                                       "[space.dims]\nBLOCK = [64]\nOP_BLOCK = [64]\n");
  }

  std::vector<u32> saved_pairs(const std::string& name) {
    const Array array = read_npy(dir_.path() / "saved" / name);
    std::vector<u32> cells(array.bytes.size() / sizeof(u32));
    std::memcpy(cells.data(), array.bytes.data(), array.bytes.size());
    EXPECT_THAT(array.shape, testing::ElementsAre(cells.size() / 2, 2));
    return cells;
  }

  test::TempDir dir_;
};

TEST_F(ResidentPlans, ClosureTakesAnEdgeListAndSavesSortedPairs) {
  const std::string edges = dir_.write("edges.tsv", "3\t1\r\n1\t2\r\n1\t2\r\n2\t9\r\n");
  const Json trace = tune(shipped("resident-tc.toml"), {"--input", edges})["trace"];
  EXPECT_EQ(trace["iterations"], 3);
  EXPECT_EQ(trace["status"]["name"], "success");
  EXPECT_EQ(trace["rows"]["tc"], 6);
  EXPECT_EQ(trace["checked_against"], "CPU reference");
  EXPECT_EQ(trace["profile"]["fused_loops"], 1);
  EXPECT_THAT(saved_pairs("tc.npy"), testing::ElementsAre(1, 2, 1, 9, 2, 9, 3, 1, 3, 2, 3, 9));
  EXPECT_NE(read_json(dir_ / "out/plan.json")["candidates"][0]["gate"]["verdict"], "refused");
}

TEST_F(ResidentPlans, SameGenerationFindsCousins) {
  const std::string edges = dir_.write("edges.csv", "from,to\n0,1\n0,2\n1,3\n2,4\n");
  const Json trace = tune(shipped("resident-sg.toml"), {"--input", edges})["trace"];
  EXPECT_EQ(trace["iterations"], 2);
  EXPECT_EQ(trace["profile"]["fused_loops"], 1);
  EXPECT_THAT(saved_pairs("sg.npy"), testing::ElementsAre(1, 2, 2, 1, 3, 4, 4, 3));
}

TEST_F(ResidentPlans, PointsToAnalysisTakesAFolderAndSavesThreeRelations) {
  // 1 and 2 get the value of 0, so their cells 11 and 12 are the same memory.
  dir_.write("facts/assign.csv", "to,from\n1,0\n2,0\n");
  dir_.write("facts/dereference.facts", "1\t11\n2\t12\n");
  const Json trace = tune(shipped("resident-cspa.toml"), {"--input", dir_ / "facts"})["trace"];
  EXPECT_EQ(trace["profile"]["fused_loops"], 1);
  EXPECT_THAT(saved_pairs("value_flow.npy"), testing::ElementsAre(0, 0, 0, 1, 0, 2, 1, 1, 2, 2));
  EXPECT_THAT(saved_pairs("memory_alias.npy"), testing::ElementsAre(0, 0, 1, 1, 2, 2, 11, 11, 11, 12, 12, 11, 12, 12));
  EXPECT_EQ(saved_pairs("value_alias.npy").size(), 2 * 9);
}

TEST_F(ResidentPlans, EachJoinOrderIsACandidateOfOnePlan) {
  const std::string spec = quick(
      "[workload]\nkind = 'resident'\nrelations.e = { columns = ['a', 'b'], rows = [[1, 2], [2, 3], [1, 3], [3, 4], "
      "[2, 4]] }\n"
      "relations.stop = { columns = ['a'], rows = [[4]] }\nrules = 'p(x, z) :- e(x, y), e(y, z), e(x, z), "
      "!stop(z).'\n");
  dir_.write("spec.toml",
             read_text(spec, kMaxSpecBytes) + "SPECIALIZE = [false]\nFUSE = [true, false]\nORDER_p_1 = [0, 3]\n");
  const Captured run =
      test::run_ptxtune({"tune", spec, "-o", dir_ / "out", "--timeout", "300", "--save-outputs", dir_ / "saved"});
  ASSERT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_THAT(saved_pairs("p.npy"), testing::ElementsAre(1, 3));
  const Json verdicts = read_json(dir_ / "out/verdicts.json")["candidates"];
  ASSERT_EQ(verdicts.size(), 4);
  for (const Json& verdict : verdicts) {
    EXPECT_EQ(verdict["status"], "ok") << verdict;
    EXPECT_EQ(verdict["trace"]["profile"]["fused_regions"], verdict["dims"]["FUSE"] == true ? 1 : 0);
  }
  const Json plan = read_json(dir_ / "out/plan.json");
  EXPECT_EQ(plan["workload"]["orders"]["ORDER_p_1"].size(), 4);
  for (const Json& candidate : plan["candidates"])
    EXPECT_EQ(candidate.dump().find(R"("ops")") != std::string::npos, candidate["dims"]["ORDER_p_1"] == 3);
}

TEST_F(ResidentPlans, ASouffleProgramIsTunedAsItIsAndItsOutputsAreSavedAsText) {
  dir_.write("facts/owes.facts", "Ann\tBo\t-5\nBo\tCy\t7\n");
  const std::string program = dir_.write("debts.dl", R"(
    .decl owes(from: symbol, to: symbol, sum: number)
    .decl last(from: symbol, sum: number)
    .decl sums(sum: number)
    .input owes
    .output last
    .output sums(filename="sums.txt", headers=true)
    .printsize sums
    last(x, n) :- owes(x, y, n), !owes(y, _, _).
    sums(n) :- owes(_, _, n).)");
  const std::vector<std::string> flags = {"--input", dir_ / "facts", "--set", "BLOCK=64", "--set", "OP_BLOCK=64"};
  const Json verdict = tune(program, flags);
  EXPECT_EQ(verdict["trace"]["checked_against"], "CPU reference");
  EXPECT_EQ(verdict["trace"]["printsize"]["sums"], 2);
  EXPECT_EQ(read_file(dir_.path() / "saved/last.csv"), "Bo\t7\n");
  EXPECT_EQ(read_file(dir_.path() / "saved/sums.txt"), "sum\n-5\n7\n");
  const Array sums = read_npy(dir_.path() / "saved/sums.npy");
  EXPECT_EQ(sums.type, ElementType::kI32);
  EXPECT_EQ(sums.bytes, bytes_of(std::vector<std::int32_t>{-5, 7}));
  tune(program, flags);
  dir_.write("saved/last.csv", "the user's own");
  tune(program, flags, 2);
  EXPECT_EQ(read_file(dir_.path() / "saved/last.csv"), "the user's own");
}

TEST_F(ResidentPlans, EveryOpRuns) {
  const Json trace = tune(shipped("resident-ops.toml"))["trace"];
  EXPECT_EQ(trace["rows"], Json::parse(R"({"reach": 5, "stranded": 2, "linked": 23, "all_served": 0})"));
  EXPECT_EQ(trace["winners"]["linked"], 7);
  EXPECT_EQ(trace["iterations"], 42);
  EXPECT_EQ(trace["profile"]["fused_loops"], 2);
}

TEST_F(ResidentPlans, AnOverflowNamesTheOpTheSizeAndTheSetting) {
  const Json verdict = tune(quick(worked_example(10, 8)), {}, 1);
  EXPECT_EQ(verdict["status"], "over_limit");
  EXPECT_THAT(
      verdict["detail"].get<std::string>(),
      testing::HasSubstr("op 10 (all = union of path and new) needs 9 rows and has room for 8; raise capacity"));
  EXPECT_EQ(verdict["trace"]["status"]["required"], 9);
}

std::string past_the_budget(const std::string& spec) { return edited(spec, "kind =", "reference_budget = 0\nkind ="); }

TEST_F(ResidentPlans, WithoutTheCpuReferenceTheSpecOrTheInterpreterDecides) {
  const std::string spec = past_the_budget(worked_example());
  const Json right = tune(quick(spec));
  EXPECT_EQ(right["trace"]["checked_against"], "unfused interpreter");
  EXPECT_EQ(right["checked"], true);
  EXPECT_EQ(read_json(dir_ / "out/plan.json")["reference"]["candidate"]["dims"]["FUSE"], false);
  const Json wrong = tune(quick(spec + "[workload.expect]\nheads.path = { rows = 10, checksum = '1234' }\n"), {}, 1);
  EXPECT_EQ(wrong["status"], "wrong_result");
  EXPECT_EQ(wrong["trace"]["checked_against"], "spec");
}

TEST_F(ResidentPlans, TheInterpreterChecksAFusedRegionToo) {
  const Json verdict = tune(quick(
      past_the_budget("[workload]\nkind = 'resident'\nrules = 'p(x, z) :- e(x, y), e(y, z).'\n"
                      "relations.e = { columns = ['a', 'b'], rows = [[1, 2], [2, 3]] }\n[problem]\ncapacity = 64\n")));
  EXPECT_EQ(verdict["trace"]["checked_against"], "unfused interpreter");
  EXPECT_EQ(verdict["checked"], true);
}

TEST_F(ResidentPlans, TheInterpreterIsNoCheckOfItself) {
  const std::string spec = read_text(quick(past_the_budget(worked_example())), kMaxSpecBytes);
  const Json verdict = tune(dir_.write("unfused.toml", spec + "FUSE = [false]\n"));
  EXPECT_EQ(verdict["status"], "ok");
  EXPECT_EQ(verdict["checked"], false);
  EXPECT_EQ(verdict["trace"]["checked_against"], "nothing");
  EXPECT_THAT(test::run_ptxtune({"report", dir_ / "out"}).out, testing::HasSubstr("Unchecked: nothing shows"));
}

TEST_F(ResidentPlans, ALoopThatFallsBackToTheInterpreterIsNotChecked) {
  const Json verdict = tune(quick(past_the_budget("[problem]\ncapacity = 64\n[workload]\nkind = 'resident'\nrules = "
                                                  "'p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, "
                                                  "z).'\n"
                                                  "relations.e = { columns = ['a:u64', 'b:u64'], rows = [[1, "
                                                  "0x7000000000000000], [0x7000000000000000, 2]] }\n")),
                            {"--set", "RENUMBER=off"});
  EXPECT_EQ(verdict["trace"]["profile"]["fallback"], "wide_rows");
  EXPECT_EQ(verdict["checked"], false);
}

}  // namespace
}  // namespace ptxtune::resident
