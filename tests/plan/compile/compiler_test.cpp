#include "compile/nvrtc_compiler.hpp"

#include <cstdlib>
#include <future>

#include "base/files.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune::compile {
namespace {

using testing::HasSubstr;
using testing::Not;

class Compiling : public testing::Test {
 protected:
  Output compile(const std::string& text, Config macros = {}, std::vector<std::string> names = {},
                 const std::vector<std::string>& options = {}) {
    const Source source = read_source(folder_.write("k.cu", text), options, folder_.path(), "", compiler_.toolkit());
    Variant variant{.macros = std::move(macros), .arch = "sm_80", .names = std::move(names)};
    drop_unused_macros(variant, source);
    return compiler_.compile(source, variant);
  }

  test::TempDir folder_;
  test::TempDir cache_;
  NvrtcCompiler compiler_{find_nvrtc(), test::build_dir() / "ptxtune", cache_.path()};
  Child child_;
};

TEST_F(Compiling, TakesTheCLibraryAndDimensionsWithCommonNames) {
  const Output output = compile(R"(#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdint.h>
struct Pair { char a; std::uint32_t b; };
static_assert(offsetof(Pair, b) == 4 && UINT64_MAX == ULLONG_MAX && INT32_MIN == INT_MIN && INT8_MAX == 127);
namespace space { template <class V, int N> __global__ void scale(V* out) {
  out[0] = std::isnan(NAN) && FLT_MAX < INFINITY ? std::sqrt(out[1]) * size * N : V(M_PI);
} })",
                                {{"T", std::string("float")}, {"size", std::int64_t{4}}}, {"space::scale<T, size>"});
  ASSERT_EQ(output.error, std::nullopt);
  EXPECT_THAT(output.lowered, testing::ElementsAre("_ZN5space5scaleIfLi4EEEvPT_"));
}

TEST_F(Compiling, TakesToolkitHeadersBesideADimensionCalledT) {
  const Output output = compile(R"(#include <cstdint>
#include <cuda.h>
#include <cuda_fp16.h>
#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>
#include <algorithm>
#include <limits>
#include <type_traits>
static_assert(std::is_same_v<std::int64_t, cuda::std::int64_t> && std::max(T, 2) == 64);
__global__ void sum(__half* out) {
  __shared__ cub::BlockReduce<float, T>::TempStorage storage;
  out[size] = cub::BlockReduce<float, T>(storage).Sum(cooperative_groups::this_thread_block().thread_rank());
})",
                                {{"T", std::int64_t{64}}, {"size", std::int64_t{4}}});
  ASSERT_EQ(output.error, std::nullopt);
  EXPECT_THAT(output.ptx, HasSubstr("shfl.sync"));
  EXPECT_THAT(output.ptx_with_lines, Not(HasSubstr("\"/")));
}

TEST_F(Compiling, GivesTheSamePtxWithAPrecompiledHeaderAndInAnotherProcess) {
  const Source source = read_source(folder_.write("k.cu", R"(// Only templates and internal names.
#include <cooperative_groups.h>
#include <cstdint>
namespace { __device__ std::int32_t counter; }
template <int N> __global__ void k(int* o) { *o = counter += cooperative_groups::this_grid().thread_rank() * N * T; })"),
                                    {}, "", "", find_nvrtc());
  const NvrtcCompiler uncached(find_nvrtc(), test::build_dir() / "ptxtune", "");
  const auto ptx = [&](std::int64_t t) {
    return uncached.compile(source, {{{"T", t}}, "", "sm_80", {"k<T>"}}).ptx_with_lines;
  };
  const std::string plain = ptx(3);
  EXPECT_THAT(plain, HasSubstr("kILi3E"));
  std::async(std::launch::async,
             [&] {  // Another thread has another process.
               EXPECT_THAT(ptx(5), HasSubstr("kILi5E"));
               EXPECT_THAT(ptx(7), HasSubstr("kILi7E"));
               EXPECT_EQ(ptx(3), plain);
             })
      .get();
}

TEST_F(Compiling, LetsAFileBesideTheIncluderWinOverAStandIn) {
  folder_.write("own/all.h", "#include \"math.h\"");
  folder_.write("own/math.h", "constexpr int kMine = 1;");
  EXPECT_EQ(compile("#include <math.h>\n#include \"own/all.h\"\nstatic_assert(M_PI > kMine);").error, std::nullopt);
}

TEST_F(Compiling, FallsBackForCodeThatNeedsTheWholeLanguage) {
  EXPECT_THAT(compile("__global__ void k(float* o, cudaTextureObject_t t) { *o = tex1Dfetch<float>(t, 0); }").ptx,
              HasSubstr("tex.1d"));
}

TEST_F(Compiling, KeepsTheUsersLineNumbers) {
  EXPECT_THAT(compile("\n\nint broken = A B;", {{"A", true}, {"B", false}}).error.value_or(""),
              testing::StartsWith("k.cu(3): error"));
  const Output output = compile("\n\n__global__ void k(int* o) { *o = A; }", {{"A", true}});
  EXPECT_THAT(output.ptx_with_lines, testing::AllOf(HasSubstr(".loc\t1 3 "), HasSubstr("\"k.cu\"")));
  EXPECT_THAT(output.ptx, Not(HasSubstr(".loc")));
}

TEST_F(Compiling, CachesByEverythingThatCounts) {
  const std::string text = "#include \"a.h\"\n__global__ void k(int* o) { *o = kValue + N; }";
  const auto from_cache = [&](std::int64_t n, std::int64_t unused, const char* option) {
    const Output output = compile(text, {{"N", n}, {"UNUSED", unused}}, {}, {"-Iinc", option});
    EXPECT_EQ(output.error, std::nullopt);
    return output.from_cache;
  };
  folder_.write("a.h", "#include <b.h>");
  folder_.write("inc/b.h", "constexpr int kValue = 1;");
  EXPECT_FALSE(from_cache(1, 1, "-DX"));
  EXPECT_TRUE(from_cache(1, 2, "-DX"));
  EXPECT_FALSE(from_cache(2, 1, "-DX"));
  EXPECT_FALSE(from_cache(1, 1, "-DY"));
  folder_.write("inc/b.h", "constexpr int kValue = 2;");
  EXPECT_FALSE(from_cache(1, 1, "-DX"));

  for (const auto& entry : fs::directory_iterator(cache_.path())) fs::resize_file(entry, fs::file_size(entry) / 2);
  EXPECT_FALSE(from_cache(1, 1, "-DX"));
  EXPECT_TRUE(from_cache(1, 1, "-DX"));
}

TEST_F(Compiling, CachesAnIncludeThatAMacroNamesByTheFilesThatWereRead) {
  const std::string text = "#include HEADER\n__global__ void k(int* o) { *o = kValue; }";
  folder_.write("a.h", "#include \"b.h\"");
  for (const char* value : {"12345", "54321"}) {
    folder_.write("b.h", fmt::format("constexpr int kValue = {};", value));
    for (const bool again : {false, true}) {
      const Output output = compile(text, {{"HEADER", std::string("\"a.h\"")}});
      EXPECT_THAT(output.ptx, HasSubstr(value));
      EXPECT_EQ(output.from_cache, again);
    }
  }
}

TEST_F(Compiling, CachesAFailureUntilItsCauseIsGone) {
  const Config named{{"HEADER", std::string("\"late.h\"")}};
  for (const bool again : {false, true}) {
    EXPECT_EQ(compile("static_assert(false);").from_cache, again);
    EXPECT_EQ(compile("#include \"late.h\"").from_cache, again);
    EXPECT_FALSE(compile("#include HEADER", named).from_cache);
  }
  folder_.write("late.h", "");
  EXPECT_EQ(compile("#include \"late.h\"").error, std::nullopt);
  EXPECT_EQ(compile("#include HEADER", named).error, std::nullopt);
}

TEST_F(Compiling, TellsApartTwoHeadersOfOneNameWithByteOrderMarks) {
  for (const std::string name : {"a", "b"}) {
    folder_.write(name + "/all.h", fmt::format("#include \"config.h\"\nconstexpr char {0} = V;", name));
    folder_.write(name + "/config.h", fmt::format("\xef\xbb\xbf#undef V\n#define V '{}'\n", name));
  }
  EXPECT_EQ(compile("#include \"a/all.h\"\n#include \"b/all.h\"\nstatic_assert(a == 'a' && b == 'b');").error,
            std::nullopt);
}

TEST_F(Compiling, RefusesABadOption) {
  EXPECT_THAT(test::input_error_of([&] { return compile("", {}, {}, {"--no-such-option"}); }),
              HasSubstr("--no-such-option"));
}

TEST_F(Compiling, OutlivesACompilerThatCrashesOrHangs) {
  const auto stand_in = [&](const char* name, const char* body) {
    std::string script = folder_.write(name, fmt::format("#!/bin/sh\n{}\n", body));
    fs::permissions(script, fs::perms::owner_all);
    return script;
  };
  const Request request{.folder = "/", .name = "k.cu", .text = "__global__ void k() {}"};
  const std::chrono::minutes patient(5);
  EXPECT_THAT(child_.compile(request, {stand_in("crash", "kill -KILL $$"), "", {patient}}).log, HasSubstr("signal 9"));
  EXPECT_THAT(child_.compile(request, {stand_in("hang", "exec sleep 30"), "", {std::chrono::milliseconds(50)}}).log,
              HasSubstr("stopped after 0.05 s"));
  EXPECT_EQ(compile(request.text).error, std::nullopt);
}

TEST_F(Compiling, WritesARegisterLimitIntoEntriesWithoutBounds) {
  const std::string ptx = compile(R"(extern "C" __global__ void free_one(int* p) { *p = 1; }
extern "C" __global__ void __launch_bounds__(64) bounded(int* p) { *p = 2; })",
                                  {}, {}, {"--maxrregcount=40"})
                              .ptx;
  const std::size_t limit = ptx.find(".maxnreg 40\n{");
  ASSERT_NE(limit, ptx.npos) << ptx;
  EXPECT_EQ(ptx.rfind(".entry ", limit), ptx.find(".entry free_one"));
  EXPECT_EQ(ptx.rfind(".maxnreg"), limit);
  EXPECT_THROW(compile("", {}, {}, {"-maxrregcount", "many"}), InputError);
}

TEST_F(Compiling, OptionsDoNotOverrideTheArchitecture) {
  EXPECT_THAT(compile("__global__ void k() {}", {}, {}, {"-arch=sm_90", "-Xptxas", "-v"}).ptx,
              HasSubstr(".target sm_80"));
}

TEST_F(Compiling, TakesAHeaderWithAByteOrderMark) {
  folder_.write("sub/marked.h", "\xef\xbb\xbf#pragma once\r\n#include \"beside.h\"\r\n");
  folder_.write("sub/beside.h", "#define ANSWER 4711\n");
  const Output output = compile("#include \"sub/marked.h\"\n__global__ void k(int* p) { *p = ANSWER; }");
  EXPECT_EQ(output.error, std::nullopt);
  EXPECT_THAT(output.ptx, HasSubstr("4711"));
}

TEST_F(Compiling, SeesASourcesOwnBytesAndFollowsItsIncludesWhateverItsLineEnds) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    for (const char* value : {"12345", "54321"}) {
      folder_.write("a.h", fmt::format("constexpr int kValue = {};", value));
      const Output output =
          compile(fmt::format("// caf\xe9{0}#include \"a.h\"{0}static_assert(sizeof(\"\xe9\") == 2);{0}"
                              "__global__ void k(int* o) {{ *o = kValue; }}{0}",
                              end));
      EXPECT_EQ(output.error, std::nullopt);
      EXPECT_THAT(output.ptx, HasSubstr(value));
    }
  }
}

}  // namespace
}  // namespace ptxtune::compile
