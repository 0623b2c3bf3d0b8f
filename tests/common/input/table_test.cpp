#include "input/table.hpp"

#include "support/paths.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"
#include "support/tables.hpp"
#include "warnings.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

using testing::ElementsAre;

TextTable table_of(std::string_view text) { return test::parse_any_table(text, "t.csv"); }
UnsignedTable edges_of(std::string_view text) { return parse_unsigned_table(text, "e.tsv", {"src", "dst"}); }

TEST(Table, EveryWayOfSavingGivesTheSameCells) {
  for (const char* text : {
           "tile,mode,ms\n1,a,0.5\n2,b,1.25\n",
           "tile;mode;ms\n1;a;0,5\n2;b;1,25",
           "tile\tmode\tms\n1\ta\t0,5\n2\tb\t1,25\n",
           "  tile  mode ms\n  1     a    0,5\n  2     b    1,25\n",
           "\"tile\", \"mode\", \"ms\"\n\"1\", \"a\", \"0,5\"\n2, b, +1.25e0\n",
           "Times of a kernel\nSaved on 3 May, at noon\n\ntile,mode,ms\n# note\n1,a,0.5\n\n2,b,1.25\n",
           "Times;;\n;;\ntile;mode;ms\n1;a;0,5\n2;b;1,25\n;;\n",
           "sep=;\ntile;mode;ms;\n1;a;0,5;\n2;b;1,25;\n",
           "tile,mode,ms\n1,a,0.5\ntile,mode,ms\n2,b,1.25\n",
       }) {
    SCOPED_TRACE(text);
    const TextTable table = table_of(text);
    ASSERT_THAT(table.header, ElementsAre("tile", "mode", "ms"));
    ASSERT_THAT(table.rows, ElementsAre(ElementsAre("1", "a", testing::_), ElementsAre("2", "b", testing::_)));
    EXPECT_EQ(cell_number(table, 0, 2, "t.csv"), 0.5);
    EXPECT_EQ(cell_number(table, 1, 2, "t.csv"), 1.25);
  }
}

TEST(Table, QuotedCellsHoldSeparatorsQuotesAndLineBreaks) {
  const TextTable table = table_of("n,note\n1,\"a, \"\"b\"\"\nc\"\n2,\n");
  EXPECT_THAT(table.rows, ElementsAre(ElementsAre("1", "a, \"b\"\nc"), ElementsAre("2", "")));
  EXPECT_THAT(table.lines, ElementsAre(2, 4));
}

TEST(Table, FaultsNameTheirLine) {
  const auto error = [](const char* text) {
    return input_error_of([&] { cell_number(table_of(text), 0, 1, "t.csv"); });
  };
  EXPECT_THAT(error("a,b\n1,2\n3,4\n5\n"), HasSubstr("t.csv:4: 1 cells"));
  EXPECT_THAT(error("a,b\n1,2\n3,0,5\n4,5\n"), HasSubstr("t.csv:3: 3 cells"));
  EXPECT_THAT(error("a,b\n1,0,5\n3,0,5\n"), HasSubstr("t.csv:2"));
  EXPECT_THAT(error("a,b\n1,2\n3,\"4\n"), HasSubstr("t.csv:3: a quote"));
  EXPECT_THAT(error("1,2\n3,4\n"), HasSubstr("t.csv:1: expected a header"));
  EXPECT_THAT(error("a,b\n1,fast\n"), HasSubstr("t.csv:2: 'fast' in column 'b' is not a number"));
  EXPECT_THAT(error("a\tb\n1\t1,234\n2\t7.5\n"), HasSubstr("t.csv:2: '1,234' in column 'b' is ambiguous"));
}

TEST(UnsignedTable, AFirstRowThatCouldBePandasHeaderIsRefusedAmongCommas) {
  for (const char* text : {"0,1\n5,6\n", "My graph\n0,1\n5,6\n"})
    EXPECT_THAT(input_error_of([&] { edges_of(text); }), HasSubstr("the header that pandas writes")) << text;
  for (const char* text : {"0\t1\n5\t6\n", "0;1\n5;6\n", "src,dst\n0,1\n5,6\n", "u,v\n0,1\n5,6\n"})
    EXPECT_THAT(edges_of(text).columns[0], ElementsAre(0, 5)) << text;
}

TEST(UnsignedTable, AnExtraColumnIsPassedOverWhereItsNameTells) {
  for (const char* text : {"from,to,weight\n1,2,0.5\n3,4,7\n", "id\tTarget\tSource\n0\t2\t1\n1\t4\t3\n",
                           ",a,b\n0,1,2\n1,3,4\n", "Edges from A to B\n1 2\n3 4\n"})
    EXPECT_THAT(edges_of(text).columns, ElementsAre(ElementsAre(1, 3), ElementsAre(2, 4))) << text;
  EXPECT_THAT(input_error_of([&] { edges_of("from,to,weight\nNaN,2,3\n"); }), HasSubstr("e.tsv:2: 'NaN'"));
  EXPECT_THAT(input_error_of([&] { edges_of("a,b,c\n1,2,3\n"); }), HasSubstr("these names in a header"));
}

TEST(UnsignedTable, EveryWayOfSavingGivesTheSameColumns) {
  for (const char* text :
       {"1\t2\n3\t4\n", "1 2\n  3   4 ", "1,2\n3, 4,\n", "\"1\";\"2\"\n;\n3,0;4\n", "% graph\n1 2 # first\n\n+3\t4.0\n",
        "An edge list\nfrom,to\n1,2\nfrom,to\n3,4\n", "DST;Src\n2;1\n4;3\n", ",src,dst,note\n0,1,2,first\n1,3,4,\n",
        "1e+00 2.000000e+00\n3 4\n", "# dst src\n2 1\n4 3\n"}) {
    EXPECT_THAT(edges_of(text).columns, ElementsAre(ElementsAre(1, 3), ElementsAre(2, 4))) << text;
  }
  EXPECT_THAT(edges_of("src dst\n\n1 18446744073709551615\n").lines, ElementsAre(3));
  EXPECT_THAT(edges_of("src dst\n").columns, ElementsAre(ElementsAre(), ElementsAre()));
}

TEST(UnsignedTable, AHeaderOrTitleMayHaveAnotherSeparatorThanTheRows) {
  for (const char* text : {"dst,src\n2\t1\n4\t3\n", "# dst src\n2,1\n4,3\n", "Edges of run 3, part 4\n1 2\n3 4\n",
                           "dst src\nnode node\n2 1\n4 3\n", "\tsrc\tdst\n0\t1\t2\n1\t3\t4\n"}) {
    EXPECT_THAT(edges_of(text).columns, ElementsAre(ElementsAre(1, 3), ElementsAre(2, 4))) << text;
  }
  EXPECT_THAT(input_error_of([] { parse_unsigned_table("1,0\n2,0\n", "n", {"node"}); }),
              HasSubstr("n:1: expected 1 columns"));
}

TEST(UnsignedTable, NoRowIsDroppedOrMisreadInSilence) {
  const auto error = [](const char* text) { return input_error_of([&] { edges_of(text); }); };
  EXPECT_THAT(error("1 2\n3\n"), HasSubstr("e.tsv:2: expected 2 columns (src, dst), found 1"));
  EXPECT_THAT(error("1 2 3\n"), HasSubstr("e.tsv:1: expected 2 columns"));
  EXPECT_THAT(error("x1 2\n3 4\n"), HasSubstr("e.tsv:1: 'x1' in column 'src'"));
  EXPECT_THAT(error("about 1\t2\n3\t4\n"), HasSubstr("e.tsv:1: 'about 1' in column 'src'"));
  EXPECT_THAT(error("1 2\n#REF! 4\n"), HasSubstr("e.tsv:2: '#REF!'"));
  EXPECT_THAT(error("a b\nc d\n"),
              HasSubstr("e.tsv:1: 'a' in column 'src' is not an unsigned 64-bit integer; give each name a number"));
  for (const char* cell : {"-2", "2.5", "1.000", "1,000", "1.23457E+11", "18446744073709551616"}) {
    EXPECT_THAT(error(fmt::format("0\t0\n1\t{}\n", cell).c_str()), HasSubstr(fmt::format("e.tsv:2: '{}'", cell)));
  }
}

TEST(UnsignedTable, ASkippedFirstLineIsNamed) {
  for (const char* first : {"12x 5", "0x10", "0x10 0x11"}) {
    EXPECT_THAT(input_error_of([&] { edges_of(fmt::format("{}\n3 4\n", first)); }), HasSubstr("e.tsv:1: "));
  }
  const auto warnings = [](const std::string& text) { return test::warnings_of([&] { edges_of(text); }); };
  for (const char* first : {"l2", "x1 x2", "NaN NaN"}) {
    EXPECT_THAT(warnings(fmt::format("{}\n3 4\n", first)),
                ElementsAre(HasSubstr(fmt::format("e.tsv:1: '{}' is skipped", first))));
  }
  EXPECT_THAT(warnings("# note\nsrc dst\n3 4\n"), ElementsAre());
  EXPECT_THAT(warnings("src dst\nsrc dst\n3 4\n"), ElementsAre());
}

TEST(UnsignedTable, AnyRowsReadBackWithAnySeparator) {
  test::expect_property([](const std::vector<std::pair<std::uint64_t, std::uint64_t>>& rows) {
    const auto separator = *rc::gen::element<std::string>("\t", " ", ",", ";", ", ", "  ");
    std::string text;
    std::vector<std::vector<std::uint64_t>> columns(2);
    for (const auto& [source, target] : rows) {
      text += fmt::format("{}{}{}\n", source, separator, target);
      columns[0].push_back(source);
      columns[1].push_back(target);
    }
    RC_ASSERT(edges_of(text).columns == columns);
  });
}

TEST(Table, TheLogShowsATitleThatIsTakenForARow) {
  const test::TempDir folder;
  testing::internal::CaptureStderr();
  read_declared_table(folder.write("names.csv", "# saved today\nOur students\nann\nbo\n"), {{"name", nullptr}});
  read_declared_table(folder.write("none.csv", "name\n"), {{"name", nullptr}});
  table_of("tile,ms\n4,0.5\n");
  EXPECT_THAT(
      testing::internal::GetCapturedStderr(),
      testing::AllOf(HasSubstr("names.csv: 3 rows; the first, on line 2, is: Our students"),
                     HasSubstr("none.csv: no rows"), HasSubstr("t.csv: 1 row; the first, on line 2, is: 4, 0.5")));
}

}  // namespace
}  // namespace ptxtune
