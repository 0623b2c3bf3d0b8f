#include <gmock/gmock.h>

#include "schedules.hpp"
#include "workloads/resident/reference.hpp"
#include "workloads/resident/reference/budget.hpp"

namespace ptxtune::resident {
namespace {

using testing::ElementsAre;

constexpr u32 kLength = 3000;
/// Too little to read the whole path in each of its kLength passes.
constexpr u64 kLinearBudget = 2000 * kLength;

/// Gives the source `e` the rows `(from(i), i + 1)`.
Schedule with_rows(const std::string& workload, u32 count, u64 (*from)(u64)) {
  Schedule schedule = schedule_of(
      "[workload]\nkind = 'resident'\nrelations.e = { columns = ['from', 'to'], rows = [[0, 1]] }\n" + workload);
  for (Relation& relation : schedule.relations) {
    if (relation.name != "e") continue;
    relation.rows = {2};
    relation.capacity = count;
    for (u64 row = 0; row < count; ++row) relation.rows.add(std::array{from(row), row + 1});
  }
  return schedule;
}

/// The heads' row counts along a path, or none beyond kLinearBudget.
std::vector<u32> rows_along_a_path(const std::string& workload) {
  const auto run = run_reference(with_rows(workload, kLength, [](u64 row) { return row; }), kLinearBudget);
  return run ? run->receipt.rows : std::vector<u32>{};
}

std::string written_loop(const std::string& ops) {
  return R"(
relations.all = { columns = ['x'] }
relations.new = { columns = ['x'] }
heads = ['all']
[[workload.regions]]
ops = [{ out = 'one', unit = true }, { out = 'new', project = 'one', columns = [0] }, { out = 'all', project = 'new' }]
[[workload.regions]]
limit = 1000000
ops = [)" +
         ops + "]\n";
}

TEST(ResidentReferenceCost, APassOfRulesCostsItsNewRows) {
  EXPECT_THAT(rows_along_a_path("rules = 'r(0). r(y) :- r(x), e(x, y).'"), ElementsAre(kLength + 1));
  EXPECT_THAT(rows_along_a_path("rules = 'r(0). r(y) :- r(x), e(x, y), r(x).'"), ElementsAre(kLength + 1));
}

TEST(ResidentReferenceCost, StartingRowsAreNotReadInEveryPass) {
  EXPECT_THAT(
      rows_along_a_path("rules = '''p(x, 1) :- e(x, _). p(0, 0). q(y) :- p(x, 0), e(x, y). p(x, 0) :- q(x).'''"),
      testing::UnorderedElementsAre(2 * kLength + 1, kLength));
}

TEST(ResidentReferenceCost, APassOfAWrittenLoopCostsItsNewRows) {
  const std::string step =
      "{ out = 'f', filter = 'e', where = ['from != to'] }, { out = 'j', semi_join = ['f', 'new'], on = ['from', 'x'] "
      "},"
      "{ out = 'found', project = 'j', columns = ['to'] },";
  for (const char* rest : {
           "{ out = 'new', diff = ['found', 'all'], novelty = true }, { out = 'all', union = ['found', 'all'] }",
           "{ out = 'all', union = ['all', 'new'] }, { out = 'new', diff = ['found', 'all'], novelty = true }",
           "{ out = 'd', diff = ['found', 'all'], as = ['x'] }, { out = 'kept', filter = 'd', where = ['x > 0'] },"
           "{ out = 'all', union = ['all', 'kept'] }, { out = 'new', project = 'kept', novelty = true }",
       })
    EXPECT_THAT(rows_along_a_path(written_loop(step + rest)), ElementsAre(kLength + 1)) << rest;
}

TEST(ResidentReferenceCost, ALoopThatKeepsGrowingIsGivenUpBeforeItsBudgetIsSpent) {
  cpu::Budget budget(1'000'000);
  cpu::LoopForecast forecast(budget);
  const auto run_passes = [&](u64 growth, int passes) {
    for (u64 steps = 1000; passes-- > 0; steps *= growth) {
      budget.spend(steps);
      forecast.expect_another_pass();
    }
  };
  run_passes(1, 100);
  EXPECT_THROW(run_passes(2, 20), cpu::OverBudget);
  EXPECT_GT(budget.left(), 500'000);
  EXPECT_THROW(budget.spend(400'000), cpu::OverBudget) << "one pass may not take so much";
}

TEST(ResidentReferenceCost, AJoinIsCountedWithoutBeingMadeAndUsesEveryKey) {
  const auto run = [](const char* on) {
    const std::string workload = fmt::format(
        "heads = ['out']\nrelations.out = {{ columns = ['a', 'b', 'c', 'd'], capacity = 100000 }}\n"
        "[[workload.regions]]\nops = [{{ out = 'out', join = ['e', 'e'], on = {} }}]\n",
        on);
    return run_reference(with_rows(workload, 100000, [](u64 row) { return row % 4; }), 10'000'000).value().receipt;
  };
  EXPECT_EQ(run("['from', 'from']").status.required, 2'500'000'000);
  EXPECT_THAT(run("[['from', 'from'], ['to', 'to']]").rows, ElementsAre(100000));
}

}  // namespace
}  // namespace ptxtune::resident
