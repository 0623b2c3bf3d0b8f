#include "workloads/resident/blueprint.hpp"

#include "expr/evaluate.hpp"
#include "schedules.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

Plan shared_plan(const std::string& text) {
  return make_blueprint(request_of(text))->shared([](std::string_view name, std::string_view) {
    return std::string(name);
  });
}

std::int64_t value_of(const Quantity& quantity, const Constants& known) {
  const auto* text = std::get_if<std::string>(&quantity);
  return text == nullptr ? std::get<std::int64_t>(quantity) : expr::evaluate(*text, known);
}

Constants sizes_with(const Plan& plan, std::int64_t free_bytes) {
  Constants known = {{"free_bytes", free_bytes}, {"sm_count", 132}};
  for (const NamedSize& size : plan.sizes) known[size.name] = value_of(size.value, known);
  return known;
}

double bytes_taken(const Plan& plan, const Constants& sizes) {
  std::int64_t bytes = 0;
  for (const Buffer& buffer : plan.buffers)
    bytes += value_of(buffer.len, sizes) * static_cast<std::int64_t>(size_of(buffer.type));
  return static_cast<double>(bytes);
}

TEST(ResidentBlueprint, TheSetsOfANonLinearRuleGetTheMemoryOfItsIntermediates) {
  const std::string spec =
      "[workload]\nkind = 'resident'\nreference_budget = 0\nrelations.e = { columns = ['x', 'y'], rows = [[1, 2]] }\n"
      "rules = 'p(x, y) :- e(x, y). p(x, z) :- p(x, y), p(y, z).'\n";
  const Plan plan = shared_plan(spec);
  const Constants sizes = sizes_with(plan, 40'000'000'000);
  const Constants unfused = sizes_with(shared_plan(spec + "[space.dims]\nFUSE = [true, false]\n"), 40'000'000'000);
  EXPECT_NEAR(bytes_taken(plan, sizes), 36e9, 3e8);
  EXPECT_LE(bytes_taken(plan, sizes), 36e9 + 2e6);
  EXPECT_THAT(plan.conditions,
              testing::Contains(testing::Field(&Condition::message, testing::HasSubstr("the fused loop gave up"))));
  EXPECT_GE(sizes.at("auto_capacity"), unfused.at("auto_capacity"));
  EXPECT_GT(sizes.at("arena_bytes"), unfused.at("arena_bytes") * 3 / 2);
}

TEST(ResidentBlueprint, CapacitiesFillTheGivenShareOfFreeMemory) {
  const Plan plan = shared_plan(edited(worked_example(10, 0), "heads =", "reference_budget = 0\nheads ="));
  const Constants sizes = sizes_with(plan, 40'000'000'000);
  EXPECT_NEAR(bytes_taken(plan, sizes), 36e9, 2e6);
  EXPECT_EQ(sizes.at("set_candidate_capacity"), 2 * sizes.at("auto_capacity"));
  EXPECT_EQ(sizes_with(plan, std::int64_t{1} << 40).at("set_slot_mask"), 0xffffffffLL);
}

TEST(ResidentBlueprint, ASmallResultTakesLittleMemory) {
  EXPECT_LT(sizes_with(shared_plan(worked_example(10, 0)), 40'000'000'000).at("auto_capacity"), 1000);
}

TEST(ResidentBlueprint, ChecksOrderOnlyWhereTheOpsFixIt) {
  const auto sorted = [](const std::string& text) {
    return std::get<RowsCheck>(shared_plan(text).checks.at(0)).sorted;
  };
  EXPECT_TRUE(sorted(worked_example()));
  EXPECT_FALSE(sorted(edited(worked_example(), R"(project = "all")", R"(project = "reached")")));
}

TEST(ResidentBlueprint, ConfigurationsShareTheInterpreter) {
  const auto blueprint = make_blueprint(request_of(worked_example()));
  const Recipe fused = blueprint->recipe({{"BLOCK", std::int64_t{256}}});
  const Recipe unfused = blueprint->recipe({{"FUSE", false}});
  EXPECT_THAT(fused.unit_of_launch, testing::ElementsAre(0, 1, 0));
  EXPECT_THAT(unfused.units, testing::ElementsAre(fused.units[0]));
}

TEST(ResidentBlueprint, RefusesUnknownDimensionsAndKeys) {
  const auto error = [](const std::string& text) { return test::input_error_of([&] { shared_plan(text); }); };
  EXPECT_THAT(error(worked_example() + "[space.dims]\nBLOCK = [48]\n"), testing::HasSubstr("cannot take BLOCK=48"));
  EXPECT_THAT(error(worked_example() + "[workload.expect]\nheads.paht = {}\n"),
              testing::HasSubstr("did you mean 'path'?"));
  EXPECT_THAT(error(worked_example() + "[workload.expect]\nstatus = 'ok'\n"),
              testing::HasSubstr("unknown status 'ok'"));
}

}  // namespace
}  // namespace ptxtune::resident
