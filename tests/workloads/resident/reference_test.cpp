#include "workloads/resident/reference.hpp"

#include <map>

#include "input/json.hpp"
#include "input/text_file.hpp"
#include "plain_reference.hpp"
#include "random_schedule.hpp"
#include "schedules.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "workloads/resident/checks.hpp"
#include "workloads/resident/fusion.hpp"

namespace ptxtune::resident {
namespace {

using testing::ElementsAre;

/// One region over two small sources, which leaves its result in `out`.
ReferenceRun run_ops(const std::string& columns, const std::string& ops) {
  return *run_reference(schedule_of(fmt::format(R"(
[problem]
n = 2
[workload]
kind = "resident"
heads = ["out"]
[workload.relations]
a = {{ columns = ["x", "y"], rows = [[3, 1], [1, 2], [3, 1], [2, 9]] }}
b = {{ columns = ["y", "z"], rows = [[1, 2], [1, 7], [2, 9]] }}
out = {{ columns = [{}], capacity = 5 }}
[[workload.regions]]
ops = [{}]
)",
                                                columns, ops)));
}

std::vector<u64> cells_of(const std::string& columns, const std::string& ops) {
  return run_ops(columns, ops).slots[2].cells;
}

TEST(ResidentReference, GivesTheFourReceiptsOfTheWorkedExample) {
  for (const WorkedCase& worked : worked_cases()) {
    EXPECT_EQ(run_reference(schedule_of(worked_example(worked.limit, worked.capacity)))->receipt.words(),
              worked.receipt);
  }
  const Schedule schedule = schedule_of(worked_example());
  EXPECT_THAT(run_reference(schedule)->slots[schedule.heads[0]].cells,
              ElementsAre(1, 2, 1, 3, 1, 4, 1, 5, 2, 3, 2, 4, 2, 5, 3, 4, 3, 5, 4, 5));
}

TEST(ResidentReference, FilterAndProjectKeepOrderAndDuplicates) {
  EXPECT_THAT(cells_of("'p', 'q'", "{ out = 'out', filter = 'a', where = ['y < 9'] }"), ElementsAre(3, 1, 1, 2, 3, 1));
  EXPECT_THAT(cells_of("'p', 'q'", "{ out = 'out', project = 'b', columns = [7, 'y'] }"),
              ElementsAre(7, 1, 7, 1, 7, 2));
}

TEST(ResidentReference, ConstantsMayBeExpressions) {
  for (const char* test : {"x < n + 1", "n * 2 - 1 > x", "x <= max(n, (n > 5))"}) {
    EXPECT_THAT(cells_of("'p', 'q'", fmt::format("{{ out = 'out', filter = 'a', where = ['{}'] }}", test)),
                ElementsAre(1, 2, 2, 9));
  }
  EXPECT_THAT(cells_of("'p', 'q:u64'", "{ out = 'out', project = 'b', columns = ['n+1', 'n * 4294967296:u64'] }"),
              ElementsAre(3, 1ULL << 33U, 3, 1ULL << 33U, 3, 1ULL << 33U));
}

TEST(ResidentReference, FilterConstantsAreNotTruncated) {
  EXPECT_THAT(cells_of("'p', 'q'", "{ out = 'out', filter = 'a', where = ['x == 0x100000003'] }"), testing::IsEmpty());
}

TEST(ResidentReference, JoinsKeepDuplicates) {
  const auto rows_of = [](const std::string& columns, const std::string& op) {
    return plain::sorted(
        plain::list_of(run_ops(columns, "{ out = 'out', " + op + " = ['a', 'b'], on = ['y', 'y'] }").slots[2]));
  };
  EXPECT_EQ(rows_of("'p', 'q', 'r', 's'", "join"),
            (plain::List{{1, 2, 2, 9}, {3, 1, 1, 2}, {3, 1, 1, 2}, {3, 1, 1, 7}, {3, 1, 1, 7}}));
  EXPECT_EQ(rows_of("'p', 'q'", "semi_join"), (plain::List{{1, 2}, {3, 1}, {3, 1}}));
  EXPECT_EQ(rows_of("'p', 'q'", "negated = true, semi_join"), (plain::List{{2, 9}}));
}

TEST(ResidentReference, UnionAndDiffSortAndRemoveDuplicates) {
  EXPECT_THAT(cells_of("'p', 'q'", "{ out = 'out', union = ['a', 'b'] }"), ElementsAre(1, 2, 1, 7, 2, 9, 3, 1));
  EXPECT_THAT(cells_of("'p', 'q'", "{ out = 'out', diff = ['a', 'b'] }"), ElementsAre(3, 1));
}

TEST(ResidentReference, ARelationWithoutColumnsIsACount) {
  EXPECT_THAT(run_ops("", "{ out = 'out', project = 'a', columns = [] }").receipt.rows, ElementsAre(4));
  const std::string none = "{ out = 'n', project = 'a', columns = [] }, { out = 'u', unit = true }, ";
  EXPECT_THAT(run_ops("", none + "{ out = 'out', union = ['n', 'u'] }").receipt.rows, ElementsAre(1));
  EXPECT_THAT(run_ops("", none + "{ out = 'out', diff = ['n', 'u'] }").receipt.rows, ElementsAre(0));
}

TEST(ResidentReference, AfterAForcedStatusOnlyTraceOpsCount) {
  const Receipt receipt =
      run_ops(
          "'p', 'q'",
          "{ status = { code = 4, resource = 7, iterations = 2, limit = 3, required = 0x500000006, capacity = 8 } },"
          "{ out = 'out', project = 'a' }, { trace = { scans = 2, filters = 3 }, guard = 'out' }")
          .receipt;
  EXPECT_THAT(receipt.words(), ElementsAre(4, 1, 7, 2, 3, 0, 6, 5, 8, 0, 0, 0, 2, 3, 0, 0, 0));
}

TEST(ResidentReference, TheFirstMarkedOpWithRowsWins) {
  const Receipt receipt = run_ops("'p', 'q'",
                                  "{ out = 'out', diff = ['a', 'a'], winner = { head = 'out', id = 1 } },"
                                  "{ scan = 'b', winner = { head = 'out', id = 2 } },"
                                  "{ scan = 'a', winner = { head = 'out', id = 3 } }")
                              .receipt;
  EXPECT_THAT(receipt.winners, ElementsAre(2));
}

TEST(ResidentReference, GivesUpBeyondItsBudget) { EXPECT_FALSE(run_reference(schedule_of(worked_example()), 1000)); }

TEST(ResidentReference, RandomSchedulesReachEveryOpAndOutcome) {
  std::map<Code, int> outcomes;
  std::map<OpKind, int> kinds;
  std::map<u32, int> fused_sets;
  for (unsigned seed = 0; seed < 120; ++seed) {
    const Schedule schedule = schedule_of(RandomSchedule(seed).text());
    ++outcomes[run_reference(schedule)->receipt.status.code];
    for (const Op& op : schedule.ops) ++kinds[op.kind];
    for (const LoopAnalysis& loop : analyse_loops(schedule))
      ++fused_sets[loop.fusion ? loop.fusion->loop.set_count : 0];
  }
  EXPECT_EQ(kinds.size(), 10);
  EXPECT_GT(outcomes[Code::kSuccess], 50);
  EXPECT_GT(outcomes[Code::kOverflow], 5);
  EXPECT_GT(outcomes[Code::kIterationLimit], 2);
  EXPECT_GE(fused_sets.size(), 5);
}

TEST(ResidentReference, TheShippedClosureMatchesAKnownAnswer) {
  const std::filesystem::path graphs = test::shared_data_dir() / "graphs";
  if (!std::filesystem::exists(graphs)) GTEST_SKIP() << "no shared data";
  const std::filesystem::path spec = test::source_dir() / "plans/resident-tc.toml";
  WorkloadRequest request = request_of(read_text(spec, kMaxSpecBytes), spec);
  request.input = graphs / "tree4095.tsv";
  const Schedule schedule = read_schedule(request);
  const ReferenceRun run = *run_reference(schedule);
  const Json known = read_json(graphs / "expected.json")["tree4095"]["tc"];
  const RowsDigest digest = digest_rows(run.slots[schedule.heads[0]], {ColumnType::kU32, ColumnType::kU32});
  EXPECT_EQ(digest.rows, known["size"]);
  EXPECT_EQ(fmt::format("{:016x}", digest.checksum), known["checksum"].get<std::string>());
  EXPECT_EQ(run.receipt.status.iterations, known["iterations"]);
}

}  // namespace
}  // namespace ptxtune::resident
