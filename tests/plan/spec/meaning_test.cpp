#include "base/files.hpp"
#include "formats/data.hpp"
#include "small_spec.hpp"

namespace ptxtune::spec {
namespace {

using namespace std::string_literals;

Config point(std::int64_t a, std::int64_t b) { return {{"A", a}, {"B", b}}; }

TEST(Spec, ReadsTheShippedKernels) {
  const auto count = [](const char* name) {
    return settle(read_toml_spec(test::source_dir() / "plans" / name), {}).front().space.count();
  };
  EXPECT_EQ(count("sgemm.toml"), 427U);
  EXPECT_EQ(count("jacobi.toml"), 76U);
}

TEST(Spec, KeepsDimensionsInTheOrderWritten) {
  EXPECT_THAT(SmallSpec().settled().space.configs(),
              testing::ElementsAre(point(1, 32), point(2, 32), point(1, 16), point(2, 16)));
}

TEST(Spec, ExpandsProgressions) {
  const auto values = [](const char* text) {
    return SmallSpec("[32, 16]", text).settled().space.dimensions()[0].values;
  };
  EXPECT_EQ(values("{ from = 16, to = \"n\", times = 2 }"), (std::vector<DimValue>{16L, 32L, 64L}));
  EXPECT_EQ(values("{ from = 1, to = 8, step = 3 }"), (std::vector<DimValue>{1L, 4L, 7L}));
}

TEST(Spec, SettingsReachDerivedConstantsAndTheStart) {
  const Settled settled =
      SmallSpec("n = 64", "n = 64\nm = \"2 * n\"\n[space]\nstart = { A = 2, B = 16 }").settled({"n=8", "B=8"});
  EXPECT_EQ(settled.spec.space.constants, (Constants{{"m", 16}, {"n", 8}}));
  EXPECT_EQ(settled.space.count(), 2U);
  EXPECT_EQ(settled.spec.start, point(2, 8));
}

TEST(Spec, TakesAByteOrderMarkAndCrlf) {
  std::string text = "\xEF\xBB\xBF# café\r\n";
  for (const char c : kSmallSpec) text += c == '\n' ? "\r\n"s : std::string{c};
  const test::TempDir folder;
  EXPECT_EQ(read_toml_spec(folder.write("é s.toml", text)).front().space.dimensions,
            SmallSpec().settled().space.dimensions());
}

TEST(Spec, EncodesScalars) {
  const char* args =
      R"([{ i8 = -1 }, { u64 = "0xffffffffffffffff" }, { f16 = 1.5 }, { f32 = "A" }, { bool = true }, { buffer = "x", offset = "A" }])";
  EXPECT_EQ(SmallSpec(R"(["y", "x"])", args).recipe().candidate.launches[0].args,
            (std::vector<Arg>{ScalarArg{ElementType::kI8, 0xff}, ScalarArg{ElementType::kU64, UINT64_MAX},
                              ScalarArg{ElementType::kF16, 0x3e00}, ScalarArg{ElementType::kF32, 0x40000000},
                              ScalarArg{ElementType::kU8, 1}, BufferArg{"x", 8}}));
}

TEST(Spec, LaysOutStructsAsCDoes) {
  const char* args =
      R"([{ struct = [{ u8 = 1 }, "x", { struct = [{ u16 = [2, 3] }, { u8 = 4 }] }, { u8 = 5 }], align = 16 }])";
  const auto record = std::get<Record>(SmallSpec(R"(["y", "x"])", args).recipe().candidate.launches[0].args[0]);
  EXPECT_EQ(record.bytes, "\1"s + std::string(15, '\0') + "\2\0\3\0\4\0\5"s + std::string(9, '\0'));
  EXPECT_EQ(record.patches, (std::vector<Patch>{{.offset = 8, .buffer = "x"}}));
}

TEST(Spec, GivesCandidatesWhatVaries) {
  const SmallSpec spec("[[launch]]",
                       "t = { type = \"u32\", len = \"n / B\", role = \"scratch\" }\n[work]\nbytes = \"8 * n\"\nflops "
                       "= \"A\"\n[[launch]]");
  EXPECT_EQ(spec.plan().buffers.size(), 2U);
  EXPECT_EQ(spec.plan().work, (Work{.bytes = 512}));
  EXPECT_EQ(spec.recipe(16).candidate.buffers, (std::vector<Buffer>{{"t", ElementType::kU32, 4L, Role::kScratch}}));
  EXPECT_EQ(spec.recipe().candidate.work, (Work{.flops = 2}));
}

TEST(Spec, BuildsPipelines) {
  const SmallSpec spec("",
                       "[[launch]]\nentry = \"tail\"\nwhen = \"B == 32\"\nblocks_per_sm = 2\nblock = [4, "
                       "2]\ncooperative = true\nfills = [{ buffer = \"y\", byte = 255 }]");
  EXPECT_EQ(spec.recipe(16).candidate.launches.size(), 1U);
  EXPECT_EQ(spec.recipe().units.size(), 1U);
  EXPECT_EQ(
      spec.recipe().candidate.launches.at(1),
      (Launch{.entry = "tail", .block = {4, 2, 1}, .blocks_per_sm = 2, .cooperative = true, .fills = {{"y", 255}}}));
}

TEST(Spec, AnEmptyGridCostsOneConfiguration) {
  EXPECT_EQ(SmallSpec().recipe(128).over_limit, "grid x is 0; the least is 1");
}

TEST(Spec, TakesALengthFromAFile) {
  const SmallSpec spec(R"(len = "n", role = "in", init = "random")", R"(role = "in", init = { file = "x.npy" })");
  const std::string elements(bytes_of(std::array{1.0F, 2.0F, 3.0F}));
  spec.folder.write("x.npy", npy_header(ElementType::kF32, {3}) + elements);
  EXPECT_EQ(spec.plan().buffers[0], (Buffer{"x", ElementType::kF32, 3L, Role::kIn, FileInit{elements}}));
}

TEST(Spec, KeepsIntegersExactUnderAToleranceForFloats) {
  const Plan plan =
      SmallSpec("[[launch]]", "i = { type = \"i32\", len = 1, role = \"out\" }\n[check]\nrtol = 0.5\n[[launch]]")
          .plan();
  EXPECT_EQ(std::get<ValuesCheck>(plan.checks.at(0)).tolerance, (Tolerance{.rtol = 0.5}));
  EXPECT_EQ(std::get<ValuesCheck>(plan.checks.at(1)).tolerance, Tolerance{});
  EXPECT_EQ(std::get<ValuesCheck>(SmallSpec().plan().checks.at(0)).tolerance, default_tolerance(ElementType::kF32));
}

TEST(Spec, AReferenceKernelInheritsTheLaunch) {
  const SmallSpec spec("", "[check]\nreference = { entry = \"plain\", block = 1 }");
  const auto reference = std::get<KernelSpec>(spec.settled().spec.subject).check.reference;
  EXPECT_EQ(spec.blueprint().reference_recipe(reference.value()).candidate.launches,
            (std::vector<Launch>{{.entry = "plain", .grid = {2, 1, 1}, .args = {BufferArg{"y"}, BufferArg{"x"}}}}));
}

TEST(Spec, AWorkloadNeedsNoKernel) {
  const Spec spec =
      parse_toml_spec("[workload]\nkind = \"ifds\"\ninput = \"in\"\nrows = [1, 2]", "there/s.toml").front();
  const auto& workload = std::get<WorkloadSpec>(spec.subject);
  EXPECT_EQ(spec.kernel, "ifds");
  EXPECT_EQ(workload.input, "there/in");
  EXPECT_EQ(workload.table.at("rows").items().at(1).place.name(), "there/s.toml:4:12");
}

}  // namespace
}  // namespace ptxtune::spec
