#include "compile/knobs.hpp"

#include "base/files.hpp"
#include "formats/c_numbers.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::compile {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class FindingKnobs : public testing::Test {
 protected:
  std::vector<Knob> find(const std::string& text, const std::vector<std::string>& options = {}) {
    const std::vector<fs::path> files{folder_.write("k.cu", text)};
    return find_knobs(files, std::vector<std::string>{"X"}, options);
  }

  std::string with(const std::string& text, DimValue value, const std::vector<std::string>& options = {}) {
    const auto texts = overridden(find(text, options), {{"X", std::move(value)}});
    return texts.empty() ? text : texts.begin()->second;
  }

  std::string written(const std::string& text) { return config_text(written_values(find(text))); }

  test::TempDir folder_;
};

constexpr std::int64_t kOther = 32;

TEST_F(FindingKnobs, OnlyTheValueChangesInEveryFormOfDefinition) {
  for (const std::string text : {
           "#define X 16 // 16\n",
           "  #  define X /* 16 */ (16)\r\n",
           "#define X \\\n  16u",
           "#define X ((size_t)16)\n",
           "\xEF\xBB\xBF#define X 16ULL\n",
           "#ifndef X\n#define X 16\n#endif\n",
           "static constexpr int a = 1, X = 16, b = 2;",
           "constexpr int a = f<1, 2>(), b[2] = {1, 2}, X = 16;",
           "constexpr std::size_t X{16};",
           "const int X(16);",
           "namespace a { inline constexpr auto X = static_cast<short>(16); }",
           "void f(int X = 4) { if (X) { const unsigned X = 16; } }",
           "struct S { public: static int const X = 16; int f() const { return X; } };",
           "[[maybe_unused]] constexpr int X = 16;",
           "enum { A, B = (1, 2), X = 16, C };",
           "enum class E : std::uint8_t { X = 16 };",
           "#if 0\n#define X 8\n#elif 1\n#define X 16\n#endif\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(written(text), "X=16");
    std::string expected = text;
    expected.replace(text.rfind("16", text.find("//")), 2, "32");
    EXPECT_EQ(with(text, kOther), expected);
    EXPECT_EQ(with(text, std::int64_t{16}), text);
  }
}

TEST_F(FindingKnobs, WhatOnlyLooksLikeADefinitionIsNone) {
  for (const char* text : {
           "// #define X 16\n/* const int X = 1;\n#define X 2\n*/",
           "const char* s = \"const int X = 1;\"; auto r = R\"(\n#define X 1\n)\";",
           "#define X(a) 16\n#define XX 1\n#define Y X\n",
           "void f(const int X = 4, const int Y = 5);",
           "void f(int a, const int X = 4) {}",
           "template <const int X = 4, const int Y = 2> void f();",
           "template <class T, const int X = 4> struct S {};",
           "int X = 4; __constant__ int Y = 1;",
           "const int X[2] = {1, 2};",
           "const float* X = nullptr;",
           "constexpr int X() { return 4; }",
           "const int X(int);",
           "void f() { if constexpr (X == 4) {} }",
       }) {
    EXPECT_THAT(find(text), IsEmpty()) << text;
  }
}

TEST_F(FindingKnobs, AValueKeepsItsType) {
  EXPECT_EQ(with("constexpr bool X = true;", std::int64_t{0}), "constexpr bool X = false;");
  EXPECT_EQ(with("#define X 0\n", true), "#define X 1\n");
  EXPECT_EQ(with("#define X 2.0f\n", kOther), "#define X 32.0f\n");
  EXPECT_EQ(with("#define X 0.5f\n", std::string("0.50")), "#define X 0.5f\n");
  EXPECT_EQ(with("#define X (1ull << 4)\n", kOther), "#define X (32ull)\n");
  EXPECT_EQ(with("#define X unsigned int\n", std::string("half")), "#define X half\n");
  EXPECT_EQ(written("#define X unsigned int\n"), "X=unsigned int");
  EXPECT_EQ(written("enum M { kA };\nconst M X = M::kA;"), "X=M::kA");
  EXPECT_EQ(written("constexpr int X = (1 << 0x4) * 2 - 010;"), "X=24");
}

TEST_F(FindingKnobs, LinesKeepTheirNumbers) {
  EXPECT_EQ(with("#define X A + \\\n B\nint y;", kOther), "#define X 32 \\\n\nint y;");
  EXPECT_EQ(find("\n\nconstexpr int X =\n  4;").at(0).line, 4U);
}

TEST_F(FindingKnobs, OnlyBranchesThatMayBeCompiledCount) {
  const auto hooks = [](const char* second, const char* third) {
    return fmt::format(
        "#ifdef RD_0\n#define X RD_0\n#elif defined(RD) && !defined(__NO)\n#define X {}\n#else\n#define X {}\n#endif\n",
        second, third);
  };
  EXPECT_EQ(written(hooks("RD", "16")), "X=16");
  EXPECT_EQ(with(hooks("RD", "16"), kOther), hooks("RD", "32"));
  EXPECT_EQ(with(hooks("RD", "16"), kOther, {"-D", "RD=8"}), hooks("32", "32"));

  const std::string by_architecture = "#if __CUDA_ARCH__ > 800\n#define X 8\n#else\n#define X 16\n#endif\n";
  EXPECT_EQ(written(by_architecture), "");
  EXPECT_EQ(with(by_architecture, std::int64_t{8}),
            "#if __CUDA_ARCH__ > 800\n#define X 8\n#else\n#define X 8\n#endif\n");
  EXPECT_EQ(written("#ifdef FROM_THE_BUILD\n#define X 4\n#endif\n"), "X=4");
  EXPECT_EQ(written("#define X 4\n#if !defined(X)\n#define X 8\n#endif\n"), "X=4");
}

TEST_F(FindingKnobs, ADefaultIsToldFromAnIncludeGuard) {
  using enum Knob::Applies;
  EXPECT_EQ(find("#ifndef G\n#define G\n#define X 1\n#endif").at(0).applies, kAlways);
  EXPECT_EQ(find("#ifndef G\n#define G\n#ifndef X\n#define X 1\n#endif\n#endif").at(0).applies, kByDefault);
  EXPECT_EQ(find("#ifndef OTHER\n#define X 1\n#endif").at(0).applies, kInBranch);
}

TEST_F(FindingKnobs, WhatCannotBeOverriddenIsRefusedOrLeft) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"int main(int, char** v) {\n const int X = atoi(v[1]); }", "k.cu:2: X depends on 'atoi'"},
           {"void f(int n) { const int m = n; const int X = m; }", "depends on 'm'"},
           {"template <int N> struct S { static constexpr int X = N; };", "template parameter N"},
           {"constexpr int X = Traits::X;", "another of that name"},
           {"#define X\n", "has no value"},
           {"enum { W, X };", "has no value"},
           {"const int X =\n#if __A\n1\n#else\n2\n#endif\n;", "a directive"}}) {
    EXPECT_THAT(test::input_error_of([&, &source = text] { find(source); }), HasSubstr(words));
  }
  EXPECT_EQ(with("const int X = 4; void f() { const int X = g(); }", kOther),
            "const int X = 32; void f() { const int X = g(); }");
  EXPECT_EQ(with("#define A 2\nconst int X = A * sizeof(float);", kOther), "#define A 2\nconst int X = 32;");
}

TEST_F(FindingKnobs, AFileThatIsCutAnywhereGivesKnobsThatItHolds) {
  const std::string text =
      "#if !defined(A) || (B && \\\n C)\n#define X (4)\n#endif\ntemplate <int N = (1 > 2)> struct S { enum E : int { "
      "X = f<1, 2>::v, Y }; static constexpr a<b> c{1}, X = 2; const int X(3); };";
  for (std::size_t length = 0; length <= text.size(); ++length) {
    const std::string part = text.substr(0, length);
    const std::vector<fs::path> files{folder_.write("k.cu", part)};
    for (const Knob& knob : survey_knobs(files, std::vector<std::string>{"X"}).knobs)
      EXPECT_NE(knob.offset_in(part), std::nullopt) << part;
  }
}

TEST_F(FindingKnobs, AProjectsOwnHeadersAreSearchedAndNoLibrarys) {
  const std::vector<fs::path> sources{
      folder_.write("src/k.cu", "#include \"../a.h\"\n#include <b.h>\n#include <c.h>\n#include <d.h>\n#include <e.h>")};
  folder_.write("a.h", "#include \"a.h\"\n#define X 1\n");
  folder_.write("include/b.h", "const int X = 1;");
  for (const char* name : {"third_party/x/c.h", "system/d.h", "kit/e.h", "kit/cuda_runtime.h"}) folder_.write(name, "");
  const std::vector<std::string> options{"-Iinclude", "-I", "third_party/x", "-isystem", "system", "-Ikit"};
  const std::vector<fs::path> files = project_files(sources, options, folder_.path());
  const fs::path root = fs::canonical(folder_.path());
  ASSERT_THAT(files, ElementsAre(root / "src/k.cu", root / "a.h", root / "include/b.h"));
  EXPECT_THAT(overridden(find_knobs(files, std::vector<std::string>{"X"}), {{"X", kOther}}),
              ElementsAre(testing::Key(files[1]), testing::Pair(files[2], "const int X = 32;")));
}

TEST(CNumbers, WhatIsNoPlainIntegerHasNoValue) {
  EXPECT_EQ(c_integer("-1'024l / (0b11 + 1)"), -256);
  for (const char* text : {"", "u", "1.5", "1 / 0", "1 << 63", "9223372036854775807 + 1", "(1", "1 2", "'1'", "N"})
    EXPECT_EQ(c_integer(text), std::nullopt) << text;
}

}  // namespace
}  // namespace ptxtune::compile
