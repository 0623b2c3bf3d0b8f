#include "workloads/ifds/blueprint.hpp"

#include "problems.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "workloads/ifds/reader.hpp"

namespace ptxtune::ifds {
namespace {

class IfdsInput : public testing::Test {
 protected:
  void SetUp() override { write_problem(example_problem(), dir.path()); }

  void expect_refusal(const std::string& text) {
    EXPECT_THAT(test::input_error_of([&] { make_blueprint(request); }), testing::HasSubstr(text));
  }

  test::TempDir dir;
  WorkloadRequest request{.table = spec::parse_toml("kind = 'ifds'", "spec"), .input = dir.path()};
};

TEST_F(IfdsInput, BuffersAgreeWithTheDispatchPlan) {
  dir.write("kill.facts", "");
  const Plan plan = make_blueprint(request)->shared([](std::string_view name, auto) { return std::string(name); });
  const Json& dispatch = plan.workload["dispatch_plan"];
  std::size_t compared = 0;
  for (const Buffer& buffer : plan.buffers) {
    const bool rules = buffer.role == Role::kIn;
    const std::string field = rules ? buffer.name.substr(0, buffer.name.find('_')) + "_field" : buffer.name;
    if (!dispatch.contains(field + "_words")) continue;
    EXPECT_EQ(dispatch[field + "_words"], std::get<std::int64_t>(buffer.len)) << buffer.name;
    ++compared;
  }
  EXPECT_EQ(compared, 13 + 5);
}

TEST_F(IfdsInput, ReadsATableAsASpreadsheetSavesIt) {
  dir.write("gen.facts",
            "\xEF\xBB\xBF"
            "Fact;Procedure;Block\r\n1;0;0\r\n\r\n");
  EXPECT_EQ(read_problem(dir.path()).gen.columns, example_problem().gen.columns);
}

TEST_F(IfdsInput, NamesTheLineOfARuleOutsideTheShape) {
  dir.write("intra.facts", "# edges\n0 0 1\n0 0 4294967296\n");
  expect_refusal("intra.facts:3: target_block 4294967296 is outside the shape");
}

TEST_F(IfdsInput, RefusesAMissingOrDoubledTable) {
  dir.write("gen.facts.gz", "");
  expect_refusal("both gen.facts and gen.facts.gz");
  fs::remove(dir.path() / "inter.facts");
  expect_refusal("has no inter.facts");
}

TEST_F(IfdsInput, RefusesABadShape) {
  for (const char* facts : {"-1", "1025", "2.5", "\"2\""}) {
    dir.write("shape.json", fmt::format(R"({{"procs": 2, "blocks": 2, "facts": {}}})", facts));
    expect_refusal("\"facts\" must be a whole number from 0 to 1024");
  }
  dir.write("shape.json", "[]");
  expect_refusal("\"procs\" is missing");
}

TEST_F(IfdsInput, RefusesWhatTheWorkloadDoesNotKnow) {
  request.dims = {{"BLOCK", {std::int64_t{48}}}};
  expect_refusal("cannot take BLOCK=48");
  request.dims = {{"ITEM", {std::int64_t{4}}}};
  expect_refusal("did you mean 'ITEMS'");
  request.problem = {{"procs", 3}};
  expect_refusal("no constant 'procs'");
  request.table = spec::parse_toml("kind = 'ifds'\ninptu = 'rules'", "spec");
  expect_refusal("spec:2:1: unknown key 'inptu'");
}

TEST_F(IfdsInput, NeedsAFolder) {
  request.input = dir.path() / "shape.json";
  expect_refusal("is not a folder");
  request.input.reset();
  expect_refusal("--input");
}

}  // namespace
}  // namespace ptxtune::ifds
