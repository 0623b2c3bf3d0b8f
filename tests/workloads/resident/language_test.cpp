#include <set>

#include "schedules.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::resident {
namespace {

TEST(ResidentLanguage, LowersTheWorkedExample) {
  const Schedule schedule = schedule_of(worked_example());
  ASSERT_EQ(schedule.regions.size(), 3);
  const auto summary = [](const Region& region) {
    return std::vector{region.flags, region.iteration_limit, region.op_id};
  };
  EXPECT_THAT(summary(schedule.regions[0]), testing::ElementsAre(3, 10, 100));
  EXPECT_THAT(summary(schedule.regions[1]), testing::ElementsAre(4, 10, 100));
  EXPECT_THAT(summary(schedule.regions[2]), testing::ElementsAre(8, 1, 101));
  EXPECT_THAT(schedule.default_winners, testing::ElementsAre(7));
  const Header header = header_of(schedule);
  EXPECT_EQ(header.receipt_byte_count, 68);
  EXPECT_EQ(header.generation_metadata_count, 2 * header.slot_count + 1);
}

TEST(ResidentLanguage, IntermediatesShareSlotsUnderNewGenerations) {
  const Schedule schedule = schedule_of(worked_example());
  EXPECT_EQ(schedule.relations.size(), 3 + 3);
  std::set<std::pair<u32, u32>> versions;
  for (const Op& op : schedule.ops_in(schedule.regions[1])) {
    EXPECT_TRUE(!writes_output(op) || versions.emplace(op.out, op.out_generation).second) << op.op_id;
  }
}

TEST(ResidentLanguage, TagsASchemaByItsTypes) {
  EXPECT_EQ(schema_tag({}), 0x050c5d1fU);
  EXPECT_EQ(schema_tag({ColumnType::kSymbol, ColumnType::kU64}), 0xa57be89dU);
}

struct Mistake {
  const char* right;
  const char* wrong;
  const char* message;
};

TEST(ResidentLanguage, NamesThePlaceAndTheCauseOfAMistake) {
  const std::vector<Mistake> mistakes = {
      {R"(["delta", "edge"])", R"(["delta", "egde"])", "test.toml:26:36: 'egde' is neither under"},
      {R"(["y", "from"])", R"(["y", "form"])", "test.toml:26:56: 'edge' has no column 'form' (it has from, to)"},
      {R"(["y", "from"])", R"(["y"])", "expected a list of 2, not of 1"},
      {R"(, on = ["y", "from"])", "", "test.toml:26:3: 'ops' lacks 'on'"},
      {R"(["delta", "edge"], on = ["y", "from"])", R"(["delta", "path"], on = ["y", "x"])",
       "'x' could be more than one"},
      {R"("from", "to"])", R"("from:u16", "to"])", "unknown column type 'u16'"},
      {R"("from", "to"])", R"("from", "from"])", "column 'from' is repeated"},
      {R"("from", "to"])", R"("from:symbol", "to"])", "the result has types (symbol, u32), but 'path' has (u32, u32)"},
      {"[4, 5]]", "[4, 4294967296]]", "test.toml:9:72: 4294967296 is too large"},
      {"[4, 5]]", "[4, -5]]", "-5 is negative"},
      {"[4, 5]]", "[4, 5]], capacity = 3", "a source's capacity is its row count"},
      {"[4, 5]]", "[4, 5]], input = true", "give only one of input, file and rows"},
      {R"(out = "path", union)", R"(out = "edge", union)", "'edge' is a source, which cannot be written"},
      {R"(out = "path", union)", R"(out = "path", scan = "edge", union)", "an op has exactly one of the keys"},
      {R"(columns = ["x", "to"])", R"(colums = ["x", "to"])", "did you mean 'columns'?"},
      {R"(columns = ["x", "to"])", R"(columns = ["x"])",
       "the inputs must have the same types, not (u32) and (u32, u32)"},
      {R"(columns = ["x", "to"])", R"(columns = ["x", 4294967296])", "does not fit 32 bits"},
      {R"(project = "all")", R"(filter = "all", where = ["x = y"])", "\"x = y\" is not a comparison"},
      {R"(project = "all")", R"(filter = "all", where = ["1 < limit < 3"])", "is not a comparison"},
      {R"(project = "all")", R"(filter = "all", where = ["x == 1 or 2"])", "is not a comparison"},
      {R"(project = "all")", R"(filter = "all", where = ["x < y + 1"])", "computes with the column 'y'"},
      {R"(project = "all")", R"(filter = "all", where = ["x < 1 - limit"])", "'1 - limit' is -9"},
      {R"(project = "all")", R"(filter = "all", where = ["x < limti + 1"])", "did you mean 'limit'?"},
      {R"(["delta", "edge"], on = ["y", "from"])", R"(["delta", "delta"], on = ["y", "x"])",
       "delta.y); rename them with as = [...] on the op that writes 'step'"},
      {", novelty = true", "", "test.toml:19:1: this loop cannot tell when to go on"},
      {R"(limit = "limit")", "", "novelty belongs in a loop"},
      {R"(limit = "limit")", R"(limit = "limti")", "test.toml:20:9: unknown name 'limti'"},
      {R"({ scan = "delta" })", R"({ scan = "step" })", "nor written earlier in this region"},
      {R"({ scan = "delta" })", "{ status = { code = 0 } }", "a forced status has code 1 to 4"},
      {R"(heads = ["path"])", R"(heads = ["edge"])", "'edge' is a source, so it cannot be a head"},
      {R"(heads = ["path"])", R"(heads = ["delta"])", "'path' is not one of the heads"},
      {"capacity = 16", "capacity = -1", "capacity is -1"}};
  for (const Mistake& mistake : mistakes) {
    const std::string text = edited(worked_example(), mistake.right, mistake.wrong);
    EXPECT_THAT(test::input_error_of([&] { schedule_of(text); }), testing::HasSubstr(mistake.message));
  }
}

TEST(ResidentLanguage, AHeadWrittenUnderAnothersMarkNeedsAScan) {
  std::string text = edited(worked_example(), R"(heads = ["path"])", R"(heads = ["path", "delta"])");
  const auto marked = [](const std::string& op) { return op + R"(, winner = { head = "path", id = 1 })"; };
  for (const char* op : {R"(project = "path")", R"(project = "new")"}) text = edited(text, op, marked(op));
  const std::string scan = R"({ scan = "delta", winner = { head = "delta", id = 0 } })";
  EXPECT_THAT(test::input_error_of([&] { schedule_of(text); }),
              testing::HasSubstr("carries another head's mark; add the op " + scan));
  EXPECT_THAT(schedule_of(edited(text, R"({ scan = "delta" })", scan)).default_winners, testing::ElementsAre(7, 0));
}

TEST(ResidentLanguage, ReadsSourcesFromFilesByTheirHeaders) {
  const test::TempDir dir;
  const std::string text = edited(worked_example(), "rows = [[1, 2], [2, 3], [3, 4], [4, 5]]", "file = 'edges.csv'");
  const auto read = [&] { return read_schedule(request_of(text, dir.path() / "spec.toml")); };
  dir.write("edges.csv", "to,from\r\n2,1\r\n4,3\r\n");
  EXPECT_THAT(read().relations[1].rows.cells, testing::ElementsAre(1, 2, 3, 4));
  dir.write("edges.csv", "1 2\n3 5000000000\n");
  EXPECT_THAT(test::input_error_of(read),
              testing::HasSubstr("edges.csv:2: 5000000000 does not fit the 32 bits of edge.to"));
}

TEST(ResidentLanguage, RefusesAnInputThatNothingReads) {
  WorkloadRequest request = request_of(worked_example());
  request.input = "edges.tsv";
  EXPECT_THAT(test::input_error_of([&] { read_schedule(request); }), testing::HasSubstr("no relation reads edges.tsv"));
}

}  // namespace
}  // namespace ptxtune::resident
