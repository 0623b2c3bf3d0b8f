#include <fmt/ranges.h>

#include <sstream>

#include "schedules.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "workloads/resident/listing.hpp"
#include "workloads/resident/reference.hpp"

namespace ptxtune::resident {
namespace {

using testing::HasSubstr;

class SouffleProgram : public testing::Test {
 protected:
  /// Each output's rows, with commas between cells and spaces between rows.
  using Outputs = std::map<std::string, std::string>;

  Schedule read(const std::string& program) {
    dir_.write("p.dl", program);
    WorkloadRequest request = request_of("[workload]\nkind = 'resident'\nrules = 'p.dl'", dir_.path() / "spec.toml");
    request.input = dir_.path();
    return read_schedule(request);
  }

  Outputs outputs_of(const std::string& program) {
    const Schedule schedule = read(program);
    const ReferenceRun run = run_reference(schedule).value();
    Outputs outputs;
    for (const u32 head : schedule.heads) {
      const Listing& listing = *schedule.relations[head].listing;
      std::vector<std::string> rows;
      rows.reserve(run.slots[head].count);
      for (std::size_t row = 0; row < run.slots[head].count; ++row)
        rows.push_back(text_of(run.slots[head][row], listing));
      outputs[listing.name] = fmt::to_string(fmt::join(rows, " "));
    }
    return outputs;
  }

  /// Without the folder.
  std::string refusal_of(const std::string& program) {
    std::string message = test::input_error_of([&] { read(program); });
    const std::string folder = dir_.path().string() + "/";
    while (message.find(folder) != std::string::npos) message = edited(message, folder, "");
    return message;
  }

  test::TempDir dir_;

 private:
  static std::string text_of(std::span<const u64> row, const Listing& listing) {
    std::vector<std::string> symbols;
    std::istringstream legend(listing.legend->symbols);
    for (std::string symbol; std::getline(legend, symbol, '\0');) symbols.push_back(symbol);
    std::vector<std::string> cells;
    for (const ValueKind kind : listing.columns) {
      const u64 value = row[cells.size()];
      const std::int64_t least = kind == ValueKind::kNumber ? listing.legend->least_number : 0;
      cells.push_back(kind == ValueKind::kSymbol ? symbols.at(value)
                                                 : std::to_string(static_cast<std::int64_t>(value) + least));
    }
    return cells.empty() ? "()" : fmt::to_string(fmt::join(cells, ","));
  }
};

TEST_F(SouffleProgram, ReadsSymbolsFromFilesAndFacts) {
  dir_.write("road.facts", "Oslo\tLos Angeles\nLos Angeles\tÅre\n");
  EXPECT_EQ(outputs_of(R"(
    .type City <: symbol
    .type Stop = City
    .decl road(from: City, to: Stop)
    .input road
    road("Åre", "a \"b\"").
    .decl reach(to: City) btree
    .output reach
    reach(?to) :- road("Oslo", ?to).
    reach(b) :- reach(a), road(a, b).
    .plan 0:(2,1))"),
            (Outputs{{"reach", R"(Los Angeles a "b" Åre)"}}));
}

TEST_F(SouffleProgram, ComparesSignedNumbersUnsignedOnesAndSymbolsInTheirOwnOrders) {
  dir_.write("n.facts", "-2147483648\n-1\n0\n2147483647\n");
  EXPECT_EQ(
      outputs_of(R"(
    .decl n, below, above(x: number)
    .decl u, big(x: unsigned)
    .decl s, early(x: symbol)
    .input n
    .output below, above, big, early
    u(1). u(4294967295). s("pear"). s("apple"). s("fig").
    below(x) :- n(x), x < 0.
    above(x) :- n(x), x >= -7.
    big(x) :- u(x), x > 0x80000000.
    early(x) :- s(x), x < "grape".)"),
      (Outputs{
          {"below", "-2147483648 -1"}, {"above", "-1 0 2147483647"}, {"big", "4294967295"}, {"early", "apple fig"}}));
}

TEST_F(SouffleProgram, TakesNegationAlternativesAndSeveralHeads) {
  EXPECT_EQ(
      outputs_of(R"(
    .decl e(x: number, y: number)
    .decl node, twin, inner, neither(x: number)
    .decl yes, no()
    .output node, twin, inner, neither, yes, no
    e(1, 2). e(2, 3). e(3, 4).
    node(x), twin(x) :- e(x, _); e(_, x).
    inner(x) :- node(x), !(!e(x, _); !e(_, x)).
    neither(x) :- node(x), !(x = 1; inner(x)).
    yes() :- !no(), 1 < 2, true.
    no() :- e(x, x).)"),
      (Outputs{
          {"node", "1 2 3 4"}, {"twin", "1 2 3 4"}, {"inner", "2 3"}, {"neither", "4"}, {"yes", "()"}, {"no", ""}}));
}

TEST_F(SouffleProgram, AnEquivalenceIsClosed) {
  EXPECT_EQ(outputs_of(".decl same(x: number, y: number) eqrel\n.output same\nsame(1, 2). same(5, 5)."),
            (Outputs{{"same", "1,1 1,2 2,1 2,2 5,5"}}));
}

TEST_F(SouffleProgram, IncludesFilesAndFollowsTheParametersOfAnInput) {
  dir_.write("lib/types.dl", "#pragma once\n.decl t(n: number, s: symbol)\n");
  dir_.write("table.csv", "name;skipped;number\r\nx;0;-3\r\n");
  EXPECT_EQ(outputs_of(R"(#include "lib/types.dl"
    .include "lib/types.dl"
    .input t(IO=file, filename="table.csv", delimiter=";", headers=true, columns="2:0")
    .output t)"),
            (Outputs{{"t", "-3,x"}}));
}

TEST_F(SouffleProgram, RefusesWhatItCannotRunByNameLineAndColumn) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"p(x + 1) :- p(x).", "5", "arithmetic"},
      {"p(-x) :- p(x).", "3", "arithmetic"},
      {"p(x) :- p(y), x = y band 1.", "21", "arithmetic"},
      {"p(n) :- n = count : { p(_) }.", "13", "aggregates"},
      {"p(ord(\"a\")).", "3", "functors"},
      {"p(1.5).", "3", "floats"},
      {".decl f(x: float)", "12", "floats"},
      {".type Pair = [a: number, b: number]", "14", "records"},
      {".type Tree = Leaf {} | Node {}", "14", "algebraic data types"},
      {".comp Graph {}", "1", "components"},
      {".decl c(x: number) choice-domain x", "20", "choice-domain"},
      {"p(x) <= p(y) :- x < y.", "6", "subsumption"},
      {".limitsize p(n=3)", "1", "limits on a relation's size"},
      {"#define N 3", "1", "cpp -P"},
      {".input p(IO=sqlite)", "13", "IO=sqlite"},
      {"p(x) :- p(x), !p(x).", "16", "p -> !p"},
      {"p(\"a\").", "3", "of type number"},
      {"p(2147483648).", "3", "does not fit"},
      {"p(x) :- pp(x).", "9", "did you mean 'p'"},
      {".input p", "8", "p.facts, which does not exist"}};
  for (const auto& [line, column, cause] : cases) {
    EXPECT_THAT(refusal_of(fmt::format(".decl p(x: number)\n.output p\n{}\n", line)),
                testing::AllOf(testing::StartsWith(fmt::format("p.dl:3:{}: ", column)), HasSubstr(cause)));
  }
  EXPECT_THAT(refusal_of(".decl p(x: number)\np(1)."), HasSubstr("has no results"));
}

TEST_F(SouffleProgram, ALineOfEmptySymbolsIsARow) {
  dir_.write("e.facts", "a\tb\n\n\t\n");
  EXPECT_EQ(outputs_of(".decl e(x: symbol, y: symbol)\n.input e\n.output e\n"), (Outputs{{"e", ", a,b"}}));
}

TEST_F(SouffleProgram, AFactFileGivesItsRowsOrTheLineAndCause) {
  const std::string program = ".decl e(x: number, y: symbol)\n.input e\n.output e\n";
  for (const char* facts : {"1\ta\n2\tb\n", "1\ta\r\n2\tb",
                            "\xEF\xBB\xBF"
                            "1\ta\n2\tb\n",
                            "1\ta\n\n2\tb\n \n\t\n"}) {
    dir_.write("e.facts", facts);
    EXPECT_EQ(outputs_of(program), (Outputs{{"e", "1,a 2,b"}})) << facts;
  }
  for (const auto& [facts, message] : std::map<std::string, std::string>{{"x\ty\n1\ta\n", "headers=true"},
                                                                         {"1,a\n", "give its .input a delimiter"},
                                                                         {"1\ta\n3000000000\tb\n", "e.facts:2: "}}) {
    dir_.write("e.facts", facts);
    EXPECT_THAT(refusal_of(program), HasSubstr(message));
  }
}

}  // namespace
}  // namespace ptxtune::resident
