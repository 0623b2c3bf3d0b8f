#include "search/recorded_table.hpp"

#include <gtest/gtest.h>

namespace ptxtune::search {
namespace {

TEST(RecordedTable, ATitleMayBeAsWideAsTheTable) {
  for (const char* text :
       {"Results, run 3, H100\nB,M,time_ms\n1,a,0.5\n2,a,0.25\n",
        "Results, 2024, H100\nnote\nB,M,time_ms\n1,a,0.5\n2,a,0.25\n", "Run time\nB time_ms\n1 0.5\n2 0.25\n"}) {
    const RecordedTable table = parse_recorded_table(text, "r.csv");
    ASSERT_EQ(table.results.size(), 2U) << text;
    EXPECT_EQ(table.columns[0].name, "B");
    EXPECT_EQ(table.results[1].time_ms, 0.25);
  }
}

TEST(RecordedTable, AResultIsNeverTakenForATitleOrAHeader) {
  for (const char* text : {"M,time_ms\ntime,compile\nspace,1\n", "M,time_ms\na,compile\nM,time_ms\nb,1\n",
                           "M,status,time_ms\ntime,compile,\nspace,ok,1\n"}) {
    EXPECT_EQ(parse_recorded_table(text, "r.csv").results.size(), 2U) << text;
  }
}

}  // namespace
}  // namespace ptxtune::search
