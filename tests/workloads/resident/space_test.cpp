#include <functional>

#include "schedules.hpp"
#include "support/programs.hpp"
#include "workloads/resident/numbering.hpp"

namespace ptxtune::resident {
namespace {

using testing::HasSubstr;

/// Row i holds `row(i)`.
std::string relation(const std::string& name, u32 rows, const std::function<std::pair<u64, u64>(u64)>& row) {
  std::string text = fmt::format("relations.{} = {{ columns = ['a', 'b'], rows = [", name);
  for (u64 i = 0; i < rows; ++i) text += fmt::format("[{}, {}], ", row(i).first, row(i).second);
  return text + "] }\n";
}

std::string spec_of(const std::string& rules, const std::string& relations) {
  return fmt::format("[workload]\nkind = 'resident'\nrules = '{}'\n{}", rules, relations);
}

/// `hub` has 3,000 rows for each value of its first column, and `few` leaves a handful of its second.
std::string lopsided(const std::string& body) {
  return spec_of("p(x, w) :- " + body + ".", relation("hub", 6000, [](u64 i) { return std::pair(i % 2, i); }) +
                                                 relation("many", 4000, [](u64 i) { return std::pair(i, i % 2); }) +
                                                 relation("few", 3, [](u64 i) { return std::pair(i, i); }));
}

TEST(ResidentOrder, StartsFromWhatTheSizesSuggestHoweverTheRuleIsWritten) {
  for (const char* body : {"many(x, y), hub(y, z), few(z, w)", "few(z, w), many(x, y), hub(y, z)"}) {
    const rules::OrderChoice choice = Query(request_of(lopsided(body))).choices().at(0);
    EXPECT_EQ(choice.dimension, "ORDER_p_1");
    EXPECT_EQ(choice.orders.at(0), "hub(y, z), few(z, w), many(x, y)") << body;
    // The two that make 12 million rows first are known, but not worth a try.
    EXPECT_EQ(choice.orders.size(), 4);
    EXPECT_EQ(choice.plausible, 2);
  }
}

class ResidentSpace : public testing::Test {
 protected:
  Captured run(const std::string& command, const std::string& spec, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {command, dir_.write("spec.toml", spec)});
    return test::run_ptxtune(flags);
  }

  test::TempDir dir_;
};

TEST_F(ResidentSpace, RulesAloneGetASpaceWithTheirPlausibleOrders) {
  const std::string spec = lopsided("many(x, y), hub(y, z), few(z, w)");
  const std::string listed = run("space", spec).out;
  EXPECT_THAT(listed,
              testing::AllOf(HasSubstr("ORDER_p_1=1"), HasSubstr("BLOCK=512"), testing::Not(HasSubstr("ORDER_p_1=2"))));
  EXPECT_EQ(run("space", spec + "[space.dims]\nPEEK = [true]\n").out, "PEEK=true\n");
}

TEST_F(ResidentSpace, SetTakesTheDimensionsAndConstantsThatTheSpecDoesNotList) {
  const std::string spec = lopsided("many(x, y), hub(y, z), few(z, w)") + "[space.dims]\nPEEK = [true]\n";
  EXPECT_EQ(run("space", spec, {"--set", "RENUMBER=sorted", "--set", "ORDER_p_1=3", "--set", "FUSE=false"}).out,
            "FUSE=false ORDER_p_1=3 PEEK=true RENUMBER=sorted\n");
  EXPECT_NE(run("plan", spec, {"--print-schedule", "--set", "ORDER_p_1=3"}).out,
            run("plan", spec, {"--print-schedule"}).out);
  const std::string loop = spec_of("p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, z).",
                                   relation("e", 2, [](u64 i) { return std::pair(i, i + 1); }));
  EXPECT_THAT(run("plan", loop, {"--print-schedule", "--set", "passes=5", "--set", "capacity=100"}).out,
              HasSubstr("limit = \"passes\""));
  EXPECT_THAT(run("space", spec, {"--set", "PEAK=true"}).err, HasSubstr("no constant or dimension 'PEAK'"));
}

TEST(ResidentNumbering, FollowsHowTheValuesLie) {
  const std::string linear = "p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, z).";
  const std::string doubling = "p(x, y) :- e(x, y). p(x, z) :- p(x, y), p(y, z).";
  const auto chosen = [](const std::string& rules, const std::function<u64(u64)>& number) {
    const Schedule schedule =
        schedule_of(spec_of(rules, relation("e", 6000, [&](u64 i) { return std::pair(number(i), number(i + 1)); })));
    const Numberings numberings = choose_numberings(schedule, analyse_loops(schedule));
    return numberings.empty() ? Numbering::kGiven : numberings.begin()->second;
  };
  const auto offset = [](u64 i) { return 4'000'000'000 + i; };
  const auto stray = [](u64 i) { return i == 6000 ? 4'000'000'000 : i; };
  const auto shuffled = [](u64 i) { return i * 2477 % 6007; };
  const auto hashed = [](u64 i) { return u64{static_cast<u32>(i * 2654435761U)}; };
  EXPECT_EQ(chosen(linear, offset), Numbering::kGiven);
  EXPECT_EQ(chosen(doubling, offset), Numbering::kGiven);
  EXPECT_EQ(chosen(linear, stray), Numbering::kSorted);
  EXPECT_EQ(chosen(doubling, stray), Numbering::kSorted);
  EXPECT_EQ(chosen(linear, shuffled), Numbering::kGiven);
  EXPECT_EQ(chosen(doubling, shuffled), Numbering::kRelated);
  EXPECT_EQ(chosen(edited(doubling, "p(y, z)", "p(y, z), x < z"), hashed), Numbering::kSorted);
  EXPECT_EQ(chosen("p(x, z) :- e(x, y), e(y, z).", hashed), Numbering::kGiven);
  EXPECT_EQ(chosen("p(x, y, z) :- e(x, y), e(y, z).", hashed), Numbering::kSorted);
}

}  // namespace
}  // namespace ptxtune::resident
