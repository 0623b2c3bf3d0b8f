#include "input/text_file.hpp"
#include "random_rules.hpp"
#include "schedules.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"
#include "workloads/resident/fusion.hpp"
#include "workloads/resident/reference.hpp"

namespace ptxtune::resident {
namespace {

using testing::HasSubstr;

RandomRules::Facts heads_of(const Schedule& schedule) {
  const ReferenceRun run = run_reference(schedule).value();
  EXPECT_EQ(run.receipt.status.code, Code::kSuccess);
  RandomRules::Facts facts;
  for (const u32 head : schedule.heads) {
    auto& rows = facts[schedule.relations[head].name];
    for (std::size_t row = 0; row < run.slots[head].count; ++row)
      EXPECT_TRUE(rows.emplace(run.slots[head][row].begin(), run.slots[head][row].end()).second);
  }
  return facts;
}

/// The rules start on line 4, after "rules = ".
std::string spec_with_rules(const std::string& value) {
  return "[workload]\nkind = 'resident'\nrelations.e = { columns = ['a', 'b'], rows = [[1, 2], [2, 3], [3, 3]] "
         "}\nrules = " +
         value + "\nrelations.w = { columns = ['a:u64'], rows = [[1]] }\n[problem]\nn = 2\n";
}

std::string refusal_of(const WorkloadRequest& request) {
  return test::input_error_of([&] { read_schedule(request); });
}

TEST(ResidentRules, TheScheduleFindsWhatANaiveEvaluationFinds) {
  std::size_t word_loops = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    const RandomRules random(seed, 5);
    const Schedule schedule = schedule_of(random.text());
    RandomRules::Facts expected = random.evaluate();
    expected.erase("e");
    expected.erase("f");
    ASSERT_EQ(heads_of(schedule), expected) << random.text() << Query(request_of(random.text())).text({});
    for (const LoopAnalysis& loop : analyse_loops(schedule)) word_loops += loop.fusion && loop.fusion->words ? 1 : 0;
  }
  EXPECT_GT(word_loops, 150);
}

TEST(ResidentRules, WithNegationEveryJoinOrderFindsWhatANaiveEvaluationFinds) {
  std::size_t other_orders = 0;
  std::size_t fused_negations = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    const RandomRules random(seed, 5, RandomRules::Kind::kStratified);
    const Query query(request_of(random.text()));
    RandomRules::Facts expected = random.evaluate();
    expected.erase("e");
    expected.erase("f");
    for (std::int64_t order = 0; order < 3; ++order) {
      Config config;
      for (const rules::OrderChoice& choice : query.choices()) config[choice.dimension] = order;
      ASSERT_EQ(heads_of(query.schedule(config)), expected) << random.text() << query.text(config);
      other_orders += query.text(config) != query.text({}) ? 1 : 0;
    }
    for (const LoopAnalysis& loop : analyse_loops(query.schedule())) {
      if (!loop.fusion || loop.fusion->loop.is_plain != 0) continue;
      for (const FusedRule& rule : loop.fusion->loop.rules)
        fused_negations += std::ranges::count(rule.steps, 1U, &FusedStep::negated);
    }
  }
  EXPECT_GT(other_orders, 200);
  EXPECT_GT(fused_negations, 100);
}

TEST(ResidentRules, AJoinTakesEverySharedColumnAndConstantAsAKey) {
  for (const auto& [rule, keys] : std::map<std::string, std::size_t>{{"'p(x, y) :- e(x, y), e(y, x).'", 2},
                                                                     {"'p(x) :- e(x, _), !e(3, x).'", 2},
                                                                     {"'p(x) :- e(x, y), e(y, _).'", 1}}) {
    const Schedule schedule = schedule_of(spec_with_rules(rule));
    EXPECT_EQ(schedule.keys_of(*std::ranges::find_if(schedule.ops, has_keys)).size(), keys) << rule;
    EXPECT_EQ(std::ranges::count(schedule.ops, OpKind::kFilter, &Op::kind), 0) << rule;
    EXPECT_EQ(analyse_loops(schedule).at(0).fusion.value().loop.is_plain, 1) << rule;
  }
}

TEST(ResidentRules, ANegatedAtomMayAskForAnyRowOrForOneThatCannotBe) {
  const RandomRules::Facts expected = {{"none", {}}, {"p", {}}, {"q", {{1}, {2}, {3}}}, {"r", {{1}, {2}, {3}}}};
  EXPECT_EQ(
      heads_of(schedule_of(spec_with_rules("'none() :- e(9, _). p(x) :- e(x, _), !e(_, _). q(x) :- e(x, _), !none(). "
                                           "r(x) :- e(x, _), !e(x, 4294967299).'"))),
      expected);
}

TEST(ResidentRules, TakesTheUsualSpellings) {
  const RandomRules::Facts expected = {{"p", {{1, 2}, {1, 3}, {2, 3}, {3, 3}}}};
  for (const char* text : {"['p(x, y) :- e(x, y)', 'p(x, z) :- p(x, y), p(y, z).']",
                           "'''\n% one\np(X,Y):-e(X,Y). // two\n/* three\n*/ p(X,Z):-e(A,Z),p(X,B),A=B. # four'''",
                           "'p(x, y) :- e(x, y); (e(x, z), e(z, y)).'", "'p(x, y) :- e(x, z), y = z. p(1, 0x3).'",
                           "'p(x, y) :- e(x, y). p(x, 3) :- e(x, _), x < n.'"})
    EXPECT_EQ(heads_of(schedule_of(spec_with_rules(text))), expected) << text;
}

TEST(ResidentRules, AnUndeclaredRelationTakesItsTypesFromTheRules) {
  const Schedule schedule = schedule_of(spec_with_rules("'q(x, 7) :- p(x). p(4294967296). p(x) :- w(x).'"));
  EXPECT_EQ(schema_text(schedule.relations.at(schedule.heads.at(0)).schema), "(u64, u32)");
  EXPECT_EQ(heads_of(schedule).at("q"), (std::set<std::vector<u64>>{{1, 7}, {4294967296, 7}}));
}

TEST(ResidentRules, RulesShareAJoinOnlyWhereThatKeepsTheirRows) {
  const std::string host = "'p(x, y) :- e(x, y). q(x, x) :- p(x, _). p(x, y) :- p(z, x), q(z, w), p(w, y). ";
  const auto joins_in = [&](const std::string& guest) {
    const Schedule schedule = schedule_of(spec_with_rules(host + guest + "'"));
    return std::ranges::count(schedule.ops, OpKind::kJoin, &Op::kind);
  };
  EXPECT_EQ(joins_in("p(a, b) :- p(c, b), p(c, a)."), joins_in(""));
  EXPECT_GT(joins_in("p(a, b) :- p(c, a), p(a, b)."), joins_in(""));
  EXPECT_GT(joins_in("p(a, b) :- p(c, a), p(c, b), a != b."), joins_in(""));
}

TEST(ResidentRules, RefusesAnythingElseAtItsLineAndColumn) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"'p(x) :- e(x, _), !e(y, x).'", "4:30", "'y' has no value"},
      {"'p(x) :- e(x, _), not p(x).'", "4:31", "through p -> !p;"},
      {"'p(x) :- e(x, _), !q(x). q(x) :- r(x). r(x) :- p(x).'", "4:28", "through p -> !q -> r -> p;"},
      {"'p(x + 1) :- e(x, _).'", "4:14", "no arithmetic"},
      {"'p(x) :- e(x, \"a\").'", "4:23", "give each string a number"},
      {"'p(x) :- e(x, 1.5).'", "4:24", "fractions"},
      {"'p(x) :- e(x, _) | e(_, x).'", "4:26", "put ; between alternatives"},
      {"'p(c) :- c = count : { e(_, _) }.'", "4:22", "aggregates"},
      {"'.decl p(x: number)'", "4:10", "directives"},
      {"'p(x, z) :- e(x, y).'", "4:15", "'z' has no value"},
      {"'p(_) :- e(x, y).'", "4:12", "_ has no value"},
      {"'p(x) :- e(x).'", "4:18", "'e' has 1 columns here, but 2 at test.toml:3:11"},
      {"'p(x) :- e(x, y), w(y).'", "4:29", "the types must be the same"},
      {"'p(4294967296) :- e(_, _).'", "4:12", "does not fit 32 bits"},
      {"'e(y, x) :- e(x, y).'", "4:10", "is a source"},
      {"'path(x) :- e(x, _), paht(x).'", "4:30", "did you mean 'path'"},
      {"'p(x) :- e(x, y) /* no end'", "4:26", "no */"},
      {"'p(x) :- e(x,'", "4:22", "the rules end here"},
      {"'p(x, r) :- e(x, _), r = x % 2.'", "4:36", "could be a remainder"},
      {"'''\np(x, r) :- e(x, _), r = x\n% 2.'''", "6:1", "could be a remainder"},
      {"'#include \"more.dl\"'", "4:10", "'#include' could be a directive"},
      {"'p(x) :- e(x, _). # if 0'", "4:27", "'#if' could be a directive"},
      {"'%* p(x) :- e(x, _). *%'", "4:10", "a comment of several lines"},
      {"'p(y) :- e(n, y).'", "4:20", "'n' could be a variable or the constant"},
      {"'p(x, z) :- p(x, y), e(Y, z).'", "4:32", "'y' and 'Y' differ only in case"},
      {"'p(x) :- e(x, _). P(x) :- p(x).'", "4:10", "'p' differs only in case from 'P'"},
      {"' '", "4:9", "there are no rules"},
      {"'''\np(x) :- e(x, y)\n  q(x) :- p(x).'''", "6:3", "the '.' that ends the rule"},
      {"\"\"\"/* é\\u00e9 */\\tp(x) :- \\\n   e(x, y),\\n?\"\"\"", "5:14", "not '?'"},
      {"['p(x) :- e(x, y)',\n 'p(x) :- x <> 1']", "5:14", "not '>'"}};
  for (const auto& [text, place, cause] : cases) {
    EXPECT_THAT(refusal_of(request_of(spec_with_rules(text))),
                testing::AllOf(testing::StartsWith(fmt::format("test.toml:{}: ", place)), HasSubstr(cause)));
  }
}

TEST(ResidentRules, APrintedScheduleStandsInForTheRules) {
  const std::filesystem::path path = test::source_dir() / "plans/resident-cspa.toml";
  const Captured printed = test::run_ptxtune({"plan", path, "--print-schedule"});
  ASSERT_EQ(printed.status.code, 0) << printed.err;
  const std::string heads = R"(heads = ["value_flow", "memory_alias", "value_alias"])";
  EXPECT_THAT(printed.out, HasSubstr(heads));
  std::string text = read_text(path, kMaxSpecBytes);
  const Schedule from_rules = read_schedule(request_of(text, path));
  const std::size_t begin = text.find("rules = ");
  text.replace(begin, text.rfind(R"(""")") + 3 - begin, heads);
  EXPECT_EQ(heads_of(read_schedule(request_of(text + printed.out, path))), heads_of(from_rules));
  EXPECT_TRUE(analyse_loops(from_rules).at(0).fusion.value().words);
  EXPECT_EQ(test::run_ptxtune({"plan", path}).status.code, 2);
  EXPECT_THAT(test::run_ptxtune({"plan", test::source_dir() / "plans/resident-tc.toml", "--print-schedule"}).err,
              HasSubstr("has no rules"));
}

TEST(ResidentRules, ALinearRuleBecomesALinearLoop) {
  const Schedule schedule = schedule_of(spec_with_rules("'p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, z), e(z, 3).'"));
  EXPECT_FALSE(analyse_loops(schedule).at(0).fusion.value().words);
}

TEST(ResidentRules, DuplicatesAreRemovedBetweenJoinsWhereTheSourceMakesMany) {
  for (const u32 parents : {2U, 12U}) {
    std::string rows;
    for (u32 parent = 0; parent < parents; ++parent) rows += fmt::format("[100, {0}], [{0}, 50], [{0}, 51], ", parent);
    const Schedule schedule = schedule_of(
        edited(spec_with_rules("'s(x, y) :- e(p, x), e(p, y), x != y. s(x, y) :- e(a, x), s(a, b), e(b, y).'"),
               "[1, 2], [2, 3], [3, 3]", rows));
    EXPECT_EQ(analyse_loops(schedule).back().fusion.value().loop.set_count, parents == 2 ? 1 : 2);
    EXPECT_EQ(heads_of(schedule).at("s").size(), parents * (parents - 1) + 4);
  }
}

TEST(ResidentRules, ANameThatIsUsedOnceDrawsAWarning) {
  const test::TempDir dir;
  const auto warnings_of = [&](const std::string& rule) {
    return test::run_ptxtune({"plan", dir.write("s.toml", spec_with_rules(rule)), "--print-schedule"}).err;
  };
  EXPECT_THAT(warnings_of("'p(x, z) :- e(x, y), e(u, z).'"),
              testing::AllOf(HasSubstr("s.toml:4:26: 'y' is used only once"), HasSubstr("'u' is used only once")));
  EXPECT_EQ(warnings_of("'p(x) :- e(x, _other), x < n. % a note'"), "");
}

TEST(ResidentRules, OneRecursionHasALimitOfAtoms) {
  std::string rule = "p(x0, x30) :- p(x0, x1)";
  for (int atom = 1; atom < 30; ++atom) rule += fmt::format(", p(x{}, x{})", atom, atom + 1);
  std::string rules = "p(x, y) :- e(x, y).";
  for (int copy = 0; copy < 35; ++copy) rules += rule + ".";
  EXPECT_THAT(refusal_of(request_of(spec_with_rules("'" + rules + "'"))), HasSubstr("at most 1024 recursive atoms"));
}

TEST(ResidentInput, ADerivedRelationStartsWithItsTable) {
  const test::TempDir dir;
  const std::string head = "[workload]\nkind = 'resident'\n";
  WorkloadRequest request = request_of(head + "rules = 'marked(y) :- marked(x), edge(x, y).'");
  request.input = dir.path();
  dir.write("marked.facts", "1\n");
  dir.write("marked.npy", "saved by an earlier run");
  ASSERT_EQ(run_captured({.argv = {"gzip", dir.write("edge.facts", "1\t2\n2\t3\n7\t8\n")}}).status.code, 0);
  const RandomRules::Facts expected{{"marked", {{1}, {2}, {3}}}};
  EXPECT_EQ(heads_of(read_schedule(request)), expected);
  WorkloadRequest printed = request_of(head + "heads = ['marked']\n" + Query(request).text({}));
  printed.input = dir.path();
  EXPECT_EQ(heads_of(read_schedule(printed)), expected);
}

TEST(ResidentInput, ATableOfNamesIsRefused) {
  const test::TempDir dir;
  WorkloadRequest request = request_of(
      "[workload]\nkind = 'resident'\nrules = 'out(x, y) :- edge(x, y).'\n"
      "relations.edge = { columns = ['a:symbol', 'b:symbol'], input = true }");
  for (const char* names : {"a\tb\nb\tc\n", "b\tc\n", "b\tc\nc\td\nd\te\n"}) {
    request.input = dir.write("edge.facts", names);
    EXPECT_THAT(refusal_of(request), HasSubstr("give each name a number")) << names;
  }
}

TEST(ResidentInput, AFolderHasATableForEachInputRelation) {
  const test::TempDir dir;
  WorkloadRequest request = request_of("[workload]\nkind = 'resident'\nrules = 'p(x, z) :- left(x, y), right(y, z)'");
  request.input = dir.write("Left.facts", "1\t2\n");
  EXPECT_THAT(refusal_of(request), HasSubstr("is not a folder"));
  request.input = dir.path();
  dir.write("rihgt.csv", "2,4\n");
  EXPECT_THAT(refusal_of(request),
              testing::AllOf(HasSubstr("test.toml:3:33"), HasSubstr("no table for the input relation 'right'"),
                             HasSubstr("'rihgt'")));
  dir.write("right.csv", "2,3\n");
  dir.write("right.csv~", "2,5\n");
  EXPECT_EQ(heads_of(read_schedule(request)), (RandomRules::Facts{{"p", {{1, 3}}}}));
  dir.write("right.tsv", "2\t6\n");
  EXPECT_THAT(refusal_of(request), HasSubstr("more than one table for 'right' (right.csv, right.tsv)"));
}

TEST(ResidentInput, AFolderStandsInForTheFilesOfASpecWithoutInputRelations) {
  const test::TempDir dir;
  dir.write("edge.tsv", "7\t8\n");
  WorkloadRequest request =
      request_of(edited(worked_example(), "rows = [[1, 2], [2, 3], [3, 4], [4, 5]]", "file = 'absent.tsv'"));
  request.input = dir.path();
  EXPECT_EQ(heads_of(read_schedule(request)), (RandomRules::Facts{{"path", {{7, 8}}}}));
}

}  // namespace
}  // namespace ptxtune::resident
