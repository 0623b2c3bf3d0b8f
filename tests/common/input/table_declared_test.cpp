#include "input/table.hpp"
#include "input/table_lines.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"
#include "warnings.hpp"

namespace ptxtune {
namespace {

using DeclaredRows = std::vector<std::vector<std::string>>;

/// `types` has a letter for each of the columns c0, c1 and so on: `s` for any text and `n` for a number.
TextTable declared_table(std::string_view types, std::string_view text) {
  std::vector<DeclaredColumn> columns;
  for (const char type : types) {
    columns.push_back({fmt::format("c{}", columns.size()), nullptr});
    if (type == 'n')
      columns.back().fits = [](std::string_view cell) { return table_lines::parse_number(cell).has_value(); };
  }
  return parse_declared_table(text, "t", columns);
}

void expect_declared(std::string_view types, std::string_view text, const DeclaredRows& rows,
                     const char* warning = nullptr) {
  SCOPED_TRACE(text);
  const auto warnings = test::warnings_of([&] { EXPECT_EQ(declared_table(types, text).rows, rows); });
  if (warning == nullptr) {
    EXPECT_THAT(warnings, testing::IsEmpty());
  } else {
    EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr(warning)));
  }
}

TEST(DeclaredTable, EveryWayOfSavingGivesTheSameCells) {
  for (const char* text : {"a\t1\nb\t2", "a, 1\n\n# note\nb, 2\n", "  a  1\n \t\n  b  2\n", "sep=;\na;1;\n;;\nb;2;\n",
                           "\"C1\"|\"c0\"\n1|a\n2|b\n", "c0,c1\na,1\nc0,c1\nb,2\n"}) {
    expect_declared("sn", text, {{"a", "1"}, {"b", "2"}});
  }
  expect_declared("sn", "c0 c1\n", {});
  expect_declared("sn", "", {});
}

TEST(DeclaredTable, KeepsEveryRowAsItIsWritten) {
  expect_declared("s", "New York\nf(a,b)\n%t\n//s\n\",\"\n;\n\"\"\n\" a \"\n\"#a\"\n",
                  {{"New York"}, {"f(a,b)"}, {"%t"}, {"//s"}, {","}, {";"}, {""}, {" a "}, {"#a"}});
  expect_declared("ss", "a\t\nb\t\"\"\n\tx y\n", {{"a", ""}, {"b", ""}, {"", "x y"}});
  expect_declared("ss", "a\tb\n1\t2\na\tb\n", {{"a", "b"}, {"1", "2"}, {"a", "b"}});
  expect_declared("sn", "f(a,b) 1\nf(c,d) 2\n", {{"f(a,b)", "1"}, {"f(c,d)", "2"}});
  expect_declared("sn", "a\t12x\nb\t3\n", {{"a", "12x"}, {"b", "3"}});
}

TEST(DeclaredTable, WarnsOfWhatCouldBeReadAnotherWay) {
  expect_declared("sn", "alice\nb\t3\n", {{"b", "3"}}, "t:1: 'alice' is skipped as a title");
  expect_declared("sn", "who,age\nb,3\n", {{"b", "3"}}, "t:1: 'who,age' is skipped as a title");
  expect_declared("sn", "Ages,3rd run\nc1,c0\n3,b\n", {{"b", "3"}}, "t:1: 'Ages,3rd run' is skipped as a title");
  expect_declared("sn", "b,3\n#a,4\n", {{"b", "3"}}, "t:2: '#a,4' is skipped as a comment");
  expect_declared("s", "Names\nc0\n", {{"Names"}, {"c0"}}, "t:2: 'c0' names the columns");
  expect_declared("ss", "a,b\n,\n", {{"a", "b"}, {"", ""}}, "t:2: ',' is read as a row of empty cells");
  expect_declared("ss", "a;b,c\n", {{"a", "b,c"}}, "both ';' and ','");
  expect_declared("ss", "f(a,b) c\n", {{"f(a", "b) c"}}, "both ',' and ' '");
  expect_declared("ss", "sep= \nf(a,b) c\n", {{"f(a,b)", "c"}});
}

TEST(DeclaredTable, FaultsNameTheirLine) {
  const auto error = [](const char* text) { return test::input_error_of([&] { declared_table("sn", text); }); };
  EXPECT_THAT(error("a,1\n\nb\n"), testing::HasSubstr("t:3: 1 cells, but there are 2 columns (c0, c1)"));
  EXPECT_THAT(error("7\na,1\n"), testing::HasSubstr("t:1: 1 cells"));
  EXPECT_THAT(error("a,1,2\nb,3,4\n"), testing::HasSubstr("t:1: 3 cells"));
  EXPECT_THAT(error("a,1\n\"b,2\n"), testing::HasSubstr("t:2: a quote"));
  EXPECT_THAT(error("a,1\n\"b\"c,2\n"), testing::HasSubstr("t:2: a quote"));
}

TEST(DeclaredTable, AnyQuotedCellsReadBack) {
  test::expect_property([] {
    const auto width = *rc::gen::inRange<std::size_t>(1, 4);
    const auto separator = *rc::gen::element<std::string>("\t", " ", ",", ";", "|", ", ");
    const auto cell = rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1 \t,;|\"#%/")));
    const auto rows = *rc::gen::container<DeclaredRows>(rc::gen::container<std::vector<std::string>>(width, cell));
    std::string text;
    for (const auto& row : rows) {
      for (std::size_t i = 0; i < width; ++i) {
        text += '"';
        for (const char c : row[i]) text.append(c == '"' ? 2 : 1, c);
        text += '"' + (i + 1 < width ? separator : "\n");
      }
    }
    RC_ASSERT(declared_table(std::string(width, 's'), text).rows == rows);
  });
}

}  // namespace
}  // namespace ptxtune
