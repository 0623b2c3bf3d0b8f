#include "workloads/epistemic/reader.hpp"

#include "problems.hpp"
#include "support/programs.hpp"
#include "support/schemas.hpp"
#include "workloads/epistemic/blueprint.hpp"

namespace ptxtune::epistemic {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The example with one more relation, read from `table`.
Problem with_table(const std::vector<std::string>& types, std::string_view table) {
  const test::TempDir dir;
  Json json = example_json();
  Json& relation = json["relations"]["extra"] = {{"file", dir.write("extra.csv", table)}};
  for (const std::string& type : types) relation["columns"].push_back({{"name", "a_" + type}, {"type", type}});
  return read_problem(dir.write("problem.json", json.dump()));
}

TEST(EpistemicReader, TheSchemaDescribesTheExample) {
  const fs::path schema = test::source_dir() / "schemas/epistemic.v1.schema.json";
  Json json = example_json();
  EXPECT_EQ(test::schema_violations(schema, json.dump()), "");
  json["literals"][0]["keys"][1] = "any";
  EXPECT_NE(test::schema_violations(schema, json.dump()), "");
}

TEST(EpistemicReader, KeepsTheBitsOfEveryType) {
  const Problem problem = with_table({"u32", "u64", "i32", "i64", "f32", "f64", "bool", "symbol"},
                                     "4294967295;18446744073709551615;-1;-2;-0.0;1,5;TRUE;\"two words\"\n");
  std::vector<Bits> row;
  for (const Column& column : problem.relations.back().columns) row.push_back(column.cells.at(0));
  EXPECT_THAT(row,
              ElementsAre(UINT32_MAX, UINT64_MAX, UINT32_MAX, UINT64_MAX - 1, 0x80000000, 0x3FF8000000000000, 1, 0));
  EXPECT_THAT(problem.symbols, ElementsAre("two words"));
}

TEST(EpistemicReader, TellsAHeaderFromWordsThatAreData) {
  EXPECT_THAT(with_table({"symbol"}, "A_SYMBOL\nann\n").symbols, ElementsAre("ann"));
  EXPECT_THAT(with_table({"symbol"}, "ann\n7\n").symbols, ElementsAre("ann", "7"));
  EXPECT_THAT(with_table({"symbol", "u32"}, "a_u32,a_symbol\n7,ann\n").symbols, ElementsAre("ann"));
  EXPECT_THAT(with_table({"symbol", "u32"}, "who,age\nann,7\n").symbols, ElementsAre("ann"));
}

TEST(EpistemicReader, NamesTheLineOfABadCell) {
  EXPECT_THAT(test::input_error_of([] { with_table({"u32"}, "1\n\n-4\n"); }),
              HasSubstr("extra.csv:3: column 'a_u32': '-4'"));
  EXPECT_THAT(test::input_error_of([] { with_table({"u32"}, "1,2\n3,4\n"); }),
              HasSubstr("extra.csv:1: column 'a_u32': '1,2'"));
  EXPECT_THAT(test::input_error_of([] {
                with_table({"symbol", "u32"}, "ann\t12x\nbob\t3\n");
              }),
              HasSubstr("extra.csv:1: column 'a_u32': '12x'"));
  for (const char* cell : {"0x10", "1O", "+-5"}) {
    EXPECT_THAT(test::input_error_of([&] { with_table({"i32"}, fmt::format("{}\n3\n", cell)); }),
                HasSubstr(fmt::format("extra.csv:1: column 'a_i32': '{}'", cell)));
  }
}

TEST(EpistemicReader, KeepsSymbolsAsTheyAreWritten) {
  EXPECT_THAT(with_table({"symbol"}, "New York\nf(a,b)\n%tmp\n\" a\"\n\"\"\n").symbols,
              ElementsAre("New York", "f(a,b)", "%tmp", " a", ""));
  EXPECT_THAT(with_table({"symbol", "f32"}, "f(a,b) 1,5\n").symbols, ElementsAre("f(a,b)"));
}

TEST(EpistemicReader, RefusesMalformedProblems) {
  const test::TempDir dir;
  dir.write("short.bin", "123");
  const std::vector<std::array<const char*, 3>> cases{
      {"/schema", R"("ptxtune.epistemic.v2")", "ptxtune.epistemic.v1"},
      {"/modles", "2", "did you mean 'models'"},
      {"/models", "0", "resource exhausted"},
      {"/models", "4000000000", "resource exhausted"},
      {"/reductions", "0", "resource exhausted"},
      {"/max_worlds", "0", "resource exhausted"},
      {"/max_candidates", "7", "resource exhausted"},
      {"/literals", "[]", "resource exhausted"},
      {"/membership", R"("short.bin")", "has 3 bytes"},
      {"/literals/0/operator", R"("believe")", "literals[0].operator"},
      {"/literals/0/reduction", "1", "there is no reduction 1"},
      {"/literals/0/source", R"("edges")", "did you mean 'edge'"},
      {"/literals/0/keys", R"(["_"])", "one key for each of the 2 columns"},
      {"/literals/0/keys/0", R"({"bound": "y"})", "no output column 'y'"},
      {"/literals/0/keys/1", "3", "literals[0].keys[1]"},
      {"/literals/1/keys/0/ground", "4294967296", "does not fit the column's type, u32"},
      {"/relations/node/columns/0/type", R"("i32")", "the output column 'x' is i32"},
      {"/relations/node/columns/0/name", R"("../x")", "cannot be a name"},
      {"/relations/edge/columns/1/name", R"("from")", "another column has this name"},
      {"/relations/node/rows", "[]", R"(either "file" or "rows")"},
      {"/relations/blocked/rows/0", "[1, 2]", "2 cells"},
      {"/constraints/0", "[]", "at least one literal"},
      {"/constraints/0", "[0]", "row-bound"},
      {"/constraints/0", "[3]", "there is no literal 3"},
      {"/heads/0/projection", R"(["x", "x"])", "listed twice"},
      {"/heads/0/reductions", "[]", "no head lists reduction 0"},
      {"/heads/1", R"({"relation": "edge"})", "each must list"},
      {"/heads", "[]", R"(only in a problem with "heads")"},
  };
  for (const auto& [pointer, value, message] : cases) {
    Json json = example_json();
    json[Json::json_pointer(pointer)] = Json::parse(value);
    const std::string path = dir.write("problem.json", json.dump());
    EXPECT_THAT(test::input_error_of([&] { read_problem(path); }), testing::AllOf(HasSubstr(path), HasSubstr(message)));
  }
}

TEST(EpistemicReader, RefusesConstantsThatCannotApply) {
  WorkloadRequest request{.table = spec::parse_toml("kind = 'epistemic'", "spec")};
  const auto refusal = [&](const char* name, std::int64_t value) {
    request.problem = {{name, value}};
    return test::input_error_of([&] { make_blueprint(request); });
  };
  EXPECT_THAT(refusal("literals", 32), HasSubstr("unsupported"));
  EXPECT_THAT(refusal("literals", 24), HasSubstr("resource exhausted"));
  EXPECT_THAT(refusal("bound", 17), HasSubstr("bound=17 is out of range"));
  EXPECT_THAT(refusal("last_stage", 3), HasSubstr("last_stage=3"));
  request.input = "problem.json";
  EXPECT_THAT(refusal("rows", 5), HasSubstr("sizes a generated problem"));
}

}  // namespace
}  // namespace ptxtune::epistemic
