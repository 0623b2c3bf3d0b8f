#include "support/paths.hpp"
#include "support/programs.hpp"
#include "workloads/ifds/reader.hpp"

namespace ptxtune::ifds {
namespace {

Captured convert_ir(const test::TempDir& dir, std::string_view ir) {
  const std::string script = (test::source_dir() / "scripts/ifds_from_llvm.py").string();
  return run_captured({.argv = {"python3", script, dir.write("program.ll", ir), "-o", dir / "rules"}});
}

TEST(IfdsFromLlvm, DerivesRulesFromTypedAndOpaquePointers) {
  const test::TempDir dir;
  const Captured run = convert_ir(dir, R"ir(
define internal i32 @"pick one"(i32 %0) {
  %2 = alloca i32, align 4
  %3 = alloca i32*, align 8
  store i32* %2, i32** %3, align 8
  switch i32 %0, label %4 [
    i32 1, label %5
  ]
4:                                ; preds = %1, label %5
  ret i32 0
5:
  ret i32 1
}
declare i32 @puts(ptr)
define i32 @main() {
entry:
  %x = alloca i32, align 4
  br label %body
body:
  %v = call i32 @"pick one"(i32 1)
  %w = call i32 (ptr) @puts(ptr @main)
  store i32 %v, ptr %x, align 4
  ret i32 0
}
)ir");
  ASSERT_EQ(run.status.code, 0) << run.err;
  const Problem problem = read_problem(dir.path() / "rules");
  using Columns = std::vector<Column>;
  EXPECT_EQ(problem.shape, (Shape{2, 3, 3}));
  EXPECT_EQ(problem.intra.columns, (Columns{{0, 1, 1}, {0, 0, 0}, {1, 1, 2}}));
  EXPECT_EQ(problem.inter.columns, (Columns{{0, 1, 1}, {1, 1, 2}, {1, 0, 0}, {0, 1, 1}}));
  EXPECT_EQ(problem.gen.columns, (Columns{{0, 1}, {0, 0}, {1, 1}}));
  EXPECT_EQ(problem.kill.columns, (Columns{{0, 1}, {1, 0}, {1, 2}}));
}

TEST(IfdsFromLlvm, AStoreKillsOnlyItsDestination) {
  const test::TempDir dir;
  const Captured run = convert_ir(dir, R"ir(
define void @main() {
  %x = alloca i32
  %"a,b" = alloca { i32, i32 }
  %f = alloca void (i32, i8)*
  %n = alloca i32
  store i32* %x, i32** @g, align 8
  store i32* %x, i32** getelementptr inbounds (%struct.s, %struct.s* @s, i32 0, i32 1), align 8
  store ptr %x, ptr null
  store { i32, i32 } { i32 1, i32 2 }, ptr %"a,b"
  store volatile void (i32, i8)* @h, void (i32, i8)** %f, align 8
  store atomic i32 1, ptr addrspace(5) %n syncscope("agent") seq_cst, align 4
  ret void
}
)ir");
  ASSERT_EQ(run.status.code, 0) << run.err;
  EXPECT_EQ(read_problem(dir.path() / "rules").kill.columns[2], (Column{2, 3, 4}));
}

TEST(IfdsFromLlvm, ASlotThatItsOwnBlockSetsIsNotUninitialised) {
  const test::TempDir dir;
  for (const bool is_set_at_once : {true, false}) {
    const Captured run = convert_ir(dir, std::string("define i32 @main(i1 %c) {\n  %x = alloca i32\n") +
                                             (is_set_at_once ? "  store i32 1, ptr %x\n" : "") + R"ir(
  br i1 %c, label %then, label %end
then:
  store i32 2, ptr %x
  br label %end
end:
  ret i32 0
}
)ir");
    ASSERT_EQ(run.status.code, 0) << run.err;
    EXPECT_EQ(read_problem(dir.path() / "rules").gen.columns[2], is_set_at_once ? Column{} : Column{1});
  }
}

TEST(IfdsFromLlvm, SaysWhatIsWrongWithItsInput) {
  const test::TempDir dir;
  for (const auto& [ir, message] : {std::pair{"BC\xc0\xde", "llvm-dis"},
                                    {"int main() {}", "no function is defined"},
                                    {"define void @f() {\n  ret void\n", "program.ll:1: the file ends inside f"}}) {
    const Captured run = convert_ir(dir, ir);
    EXPECT_EQ(run.status.code, 2);
    EXPECT_THAT(run.err, testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace ptxtune::ifds
