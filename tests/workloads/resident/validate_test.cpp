#include "workloads/resident/validate.hpp"

#include <functional>

#include "schedules.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

TEST(ResidentValidate, RefusesEachBrokenRule) {
  // Slots 0 to 2 are delta, edge and path; op 8 is the join.
  const std::vector<std::pair<std::function<void(Schedule&)>, const char*>> breaks = {
      {[](Schedule& s) { s.regions.clear(); }, "it needs a slot and a region"},
      {[](Schedule& s) { s.relations[0].flags = kSource | kPermanent; }, "relation delta: its flags"},
      {[](Schedule& s) { s.relations[1].capacity = 3; }, "more rows than its capacity"},
      {[](Schedule& s) { s.waves[0].op_count = 3; }, "the waves: they must cover the ops"},
      {[](Schedule& s) { s.waves[1].flags = 1; }, "region 1: a range"},
      {[](Schedule& s) { s.baselines.push_back(0); }, "the regions: they must cover"},
      {[](Schedule& s) { s.expressions.emplace_back(); }, "the filters and projects"},
      {[](Schedule& s) { s.regions[0].flags = kLoopBegin; }, "region 0: its flags"},
      {[](Schedule& s) { s.regions[1].op_id = 5; }, "region 0: its flags, label"},
      {[](Schedule& s) { s.regions[2].iteration_limit = 2; }, "region 2: its flags, label or iteration limit"},
      {[](Schedule& s) { s.ops[14].flags = 0; }, "a loop needs an op marked novelty"},
      {[](Schedule& s) { s.ops[3].flags = kNovelty; }, "op 3 (delta = project of path): its kind, its flags"},
      {[](Schedule& s) { s.ops[1].op_id = 9; }, "an unused field"},
      {[](Schedule& s) { s.ops[8].in0 = 6; }, "a slot is out of scope"},
      {[](Schedule& s) { s.ops[8].in0 = 4; }, "an input is undefined"},
      {[](Schedule& s) { s.ops[8].out = 0; }, "the output is a source or an input"},
      {[](Schedule& s) { s.baselines[2] = ~0U, s.ops[2].out_generation = 0; }, "its generation does not follow"},
      {[](Schedule& s) { s.ops[8].left_key = 2; }, "a column is out of range"},
      {[](Schedule& s) { s.relations[3].schema[1] = ColumnType::kSymbol; },
       "op 6 (step = join of delta and edge): columns that"},
      {[](Schedule& s) { s.heads = {1}; }, "they must be permanent slots"},
      {[](Schedule& s) { s.default_winners = {8}; }, "head path: its default winner"}};
  const Schedule valid = schedule_of(worked_example());
  for (const auto& [damage, message] : breaks) {
    Schedule schedule = valid;
    damage(schedule);
    EXPECT_THAT(test::input_error_of([&schedule] { validate(schedule, "test"); }), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace ptxtune::resident
