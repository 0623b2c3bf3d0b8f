#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compile/directives.hpp"
#include "compile/line_info.hpp"

namespace ptxtune::compile {
namespace {

TEST(Directives, FindsEveryKindOfInclude) {
  EXPECT_THAT(
      find_includes(
          "\xEF\xBB\xBF#include <a>\r\n  # /* c */ include \\\n \"b.h\"\n// #include <no>\n/*\n*/ #include <c>\n"
          "#include NAME\n#if __has_include( <d>)\n#endif"),
      testing::ElementsAre(Include{"a"}, Include{"b.h", true}, Include{"c"}, Include{}, Include{"d"}));
}

TEST(Directives, LeadingIncludesEndAtAnythingElse) {
  EXPECT_THAT(
      leading_includes("// c\n\n#include <a> /* c\n#include <no> */\n#include <b> // c\n#define X\n#include <c>"),
      testing::ElementsAre("a", "b"));
}

TEST(LineInfo, LosesThePathsOfThisMachine) {
  EXPECT_EQ(with_relative_files(
                "\t.file\t1 \"/p/src/k.cu\", 17, 4\n.file 2 \"/cuda/include/a/b.h\"\n.file 3 \"/p/c.h\"\nret;",
                {"/p/src", "/cuda/include"}),
            "\t.file\t1 \"k.cu\"\n.file 2 \"a/b.h\"\n.file 3 \"../c.h\"\nret;");
}

TEST(LineInfo, ComesOffWithoutTheCode) {
  EXPECT_EQ(without_line_info(
                ".local .b8 x[4];\n\t.loc\t1 2 3\nret;\n.file 1 \"k\"\n\t.section\t.debug_str\n{\n.b8 1\n}\n\n"),
            ".local .b8 x[4];\nret;\n\n");
}

}  // namespace
}  // namespace ptxtune::compile
