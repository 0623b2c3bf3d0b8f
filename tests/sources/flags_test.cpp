#include <elf.h>

#include <cstdlib>

#include "sources/kernel_case.hpp"

namespace ptxtune::test {
namespace {

using testing::SizeIs;
using Words = std::vector<std::string>;

const std::string kStoresValue = "__global__ void k(float* y, const float*) { *(int*)y = VALUE; }\n";

class Flags : public KernelCase {
 protected:
  void use_options(const std::string& source, const std::string& options) {
    write(source, "N = [1]", "k", fmt::format("options = [{}]", options));
  }

  /// Each command is of the file before it, and runs in build/.
  void use_project(const std::string& source, const std::vector<std::pair<std::string, std::string>>& commands) {
    std::string list;
    for (const auto& [file, command] : commands) {
      list += fmt::format(R"({0}{{"directory": ".", "file": "../{1}", "command": "{2} -c ../{1} -o k.o"}})",
                          list.empty() ? "" : ",", file, command);
    }
    folder.write("build/compile_commands.json", "[" + list + "]");
    write(source, "N = [1]", "k", "compile_commands = \"build\"");
  }

  std::string ptx(Words flags = {}, Environment environment = {}) {
    const Plan plan = planned(std::move(flags), std::move(environment));
    return plan.candidates.empty() ? plan.excluded.at(0).detail : ptx_of(plan.candidates[0]);
  }

  /// The section with the kernel's instructions.
  static std::string machine_code(const std::string& cubin) {
    const std::string bytes = read_file(cubin);
    const auto record_at = [&](auto record, std::size_t offset) {
      bytes.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
      return record;
    };
    const Elf64_Ehdr head = record_at(Elf64_Ehdr{}, 0);
    const auto section = [&](std::size_t i) { return record_at(Elf64_Shdr{}, head.e_shoff + i * head.e_shentsize); };
    for (std::size_t i = 0; i < head.e_shnum; ++i) {
      if (bytes.substr(section(head.e_shstrndx).sh_offset + section(i).sh_name).starts_with(".text._Z1k"))
        return bytes.substr(section(i).sh_offset, section(i).sh_size);
    }
    throw InputError("{} has no kernel k", cubin);
  }
};

class PlannedFlags : public Flags {
 protected:
  void SetUp() override {
    if (on_real_gpu()) GTEST_SKIP() << "needs no GPU";
  }
};

TEST_F(PlannedFlags, SystemFoldersComeAfterTheOthersAndTheToolkitsOwn) {
  folder.write("sys/value.h", "#define VALUE (1111 + EXTRA)");
  folder.write("own/value.h", "#define VALUE (2222 + EXTRA)");
  folder.write("sys/cuda_fp16.h", "#error not the toolkit's");
  const std::string source = "#include <cuda_fp16.h>\n#include <extra.h>\n#include <value.h>\n" + kStoresValue;
  int extra = 0;
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    for (const char* options : {R"("-isystem", "sys", "-Iown")", R"("-Isys,own", "-isystem=sys")"}) {
      folder.write("sys/extra.h", fmt::format("#define EXTRA {}", ++extra));
      use_options(source, options);
      EXPECT_THAT(ptx({"--compiler", compiler}), HasSubstr(std::to_string(2222 + extra))) << compiler << options;
    }
  }
  use_project(source, {{"k.cu", "nvcc -isystem ../sys -I../none,../own"}});
  EXPECT_THAT(ptx(), HasSubstr(std::to_string(2222 + extra)));
}

TEST_F(PlannedFlags, AnEditedFileOfOptionsIsCompiledAgain) {
  use_options(kStoresValue, R"("--options-file", "outer.rsp")");
  folder.write("outer.rsp", "-optf inner.rsp");
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    for (const char* value : {"12345", "54321"}) {
      folder.write("inner.rsp", fmt::format("-DVALUE={}", value));
      EXPECT_THAT(ptx({"--compiler", compiler}), HasSubstr(value));
    }
  }
  folder.write("inner.rsp", "@outer.rsp");
  EXPECT_THAT(refusal(), HasSubstr("includes itself"));
}

TEST_F(PlannedFlags, AnotherHostCompilerOrEnvironmentIsCompiledAgain) {
  use_options(kStoresValue, "");
  const std::string path = std::getenv("PATH");
  for (const std::string value : {"12345", "54321"}) {
    const std::string gcc =
        folder.write(value + "/gcc", fmt::format("#!/bin/sh\nPATH='{}' exec gcc -DVALUE={} \"$@\"\n", path, value));
    fs::permissions(gcc, fs::perms::owner_all);
    EXPECT_THAT(ptx({"--compiler", "nvcc"}, {{"PATH", fmt::format("{}:{}", folder / value, path)}}), HasSubstr(value));
  }
  for (const std::string value : {"12345", "54321"}) {
    const std::string file = folder.write("flags.rsp", "-DVALUE=" + value);
    EXPECT_THAT(ptx({"--compiler", "nvcc"}, {{"NVCC_PREPEND_FLAGS", "-optf " + file}}), HasSubstr(value));
  }
}

TEST_F(PlannedFlags, NothingIsWrittenIntoTheProject) {
  const std::string outputs = "--generate-dependencies-with-compile --dependency-output k.d --keep --time times.csv";
  use_project(kCopy, {{"k.cu", "nvcc " + outputs}});
  EXPECT_THAT(planned().candidates, SizeIs(1));
  use_options(kCopy, R"("-MD", "-MF", "k.d", "-save-temps")");
  EXPECT_THAT(planned({"--compiler", "nvcc"}).candidates, SizeIs(1));
  Words names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path()))
    names.push_back(entry.path().filename());
  EXPECT_THAT(names, testing::UnorderedElementsAre("build", "cache", "out", "k.cu", "spec.toml"));
}

TEST_F(PlannedFlags, DebugCodeIsTunedOnlyOnRequest) {
  use_project(kStoresValue, {{"k.cu", "nvcc -g -DVALUE=1111"},
                             {"k.cu", "nvcc -O3 -DNDEBUG -DVALUE=2222"},
                             {"k.cu", "nvcc -O2 -g -DNDEBUG -DVALUE=3333"}});
  EXPECT_THAT(ptx(), HasSubstr("2222"));
  use_project(kCopy, {{"k.cu", "nvcc -g -G"}});
  EXPECT_THAT(refusal(), AllOf(HasSubstr("only with -G"), HasSubstr("--buildtype=release")));
  replace("[space.dims]", "options = [\"-G\"]\n[space.dims]");
  EXPECT_THAT(ptx(), HasSubstr(", debug"));
}

TEST_F(PlannedFlags, TheMachineCodeIsNvccs) {
  const std::string source = R"(__device__ __noinline__ float mixed(float v) { return v * v + 1; }
__global__ void k(float* y, const float* x) {
  float held[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) held[i] = x[(threadIdx.x + i) % 32];
#pragma unroll 1
  for (int turn = 0; turn < x[0]; ++turn) {
#pragma unroll
    for (int i = 0; i < 40; ++i) held[i] += held[(i + 1) % 40];
  }
  y[threadIdx.x] = mixed(held[0]);
})";
  if (run_captured({.argv = {"sh", "-c", "command -v nvcc"}}).status.code != 0) GTEST_SKIP() << "needs nvcc on PATH";
  std::set<std::string> seen;
  for (const auto& [flags, appended] : {std::pair{"-maxrregcount=0", ""},
                                        {"-maxrregcount=40", "-maxrregcount=24"},
                                        {"-G", ""},
                                        {"-G -dopt=on", ""},
                                        {"-rdc=true", ""}}) {
    const Environment environment{{"NVCC_APPEND_FLAGS", appended}};
    use_project(source, {{"k.cu", "nvcc"}});
    folder.write("flags.rsp", flags);
    replace("[space.dims]", "options = [\"@flags.rsp\"]\n[space.dims]");
    const std::string cubin = folder / ("out/" + planned({}, environment).candidates.at(0).launches.at(0).cubin);
    const std::string build = fmt::format("nvcc -arch=sm_90 -cubin {} {} k.cu -o nvcc.cubin", flags,
                                          std::string_view(flags).starts_with("-rdc") ? "-dlink" : "");
    ASSERT_EQ(
        run_captured({.argv = {"sh", "-c", build}, .environment = environment, .folder = folder.path()}).status.code,
        0);
    EXPECT_TRUE(machine_code(cubin) == *seen.insert(machine_code(folder / "nvcc.cubin")).first) << flags;
  }
  EXPECT_GE(seen.size(), 4);
}

class RelocatableCode : public Flags {
 protected:
  RelocatableCode() {
    folder.write("scale.cu",
                 "extern __constant__ float gains[2];\nnamespace lib { __device__ float scaled(float v) { return v * "
                 "gains[1]; } }");
    folder.write("gains.cu", "__constant__ float gains[2] = {1, GAIN};");
    folder.write("other.cu", "// It calls scaled, and does not compile.\n#error");
  }

  /// With the other files named in the options, and then found in a project.
  template <typename Expect>
  void either_way(const Expect& expect) {
    use_options(source, R"("-rdc=true", "-DGAIN=3", "scale.cu", "gains.cu")");
    expect();
    use_project(source, {{"k.cu", "nvcc -dc"},
                         {"other.cu", "nvcc -dc"},
                         {"scale.cu", "nvcc -rdc=true"},
                         {"gains.cu", "nvcc -dc -DGAIN=3"}});
    expect();
  }

  const std::string source = R"(namespace lib { extern __device__ float scaled(float); }
__global__ void k(float* y, const float* x) { y[threadIdx.x] = lib::scaled(x[threadIdx.x]); }
__global__ void plain(float* y, const float* x) { y[threadIdx.x] = 3 * x[threadIdx.x]; })";
};

TEST_F(RelocatableCode, RunsRight) {
  if (!on_real_gpu()) GTEST_SKIP() << "the fake driver takes no real cubin";
  either_way([&] {
    append("[check]\nreference = { entry = \"plain\", grid = 1, block = 32, args = [\"y\", \"x\"] }");
    EXPECT_THAT(tune(), ElementsAre(kOk)) << run.out;
  });
}

TEST_F(RelocatableCode, IsLinkedWithTheFilesThatDefineWhatItUses) {
  either_way([&] {
    const Plan plan = planned();
    ASSERT_THAT(plan.candidates, SizeIs(1)) << run.err;
    EXPECT_THAT(read_file(folder / ("out/" + plan.candidates[0].launches[0].cubin)), HasSubstr("gains"));
    fs::remove_all(folder / "cache");
    EXPECT_TRUE(planned() == plan);
  });

  use_options(source, R"("-rdc=true")");
  EXPECT_THAT(ptx(), HasSubstr("'lib::scaled(float)' is declared but not defined; name the .cu file"));
  fs::copy(folder / "scale.cu", folder / "copy.cu");
  use_options(source, R"("-rdc=true", "-DGAIN=3", "scale.cu", "copy.cu", "gains.cu")");
  EXPECT_THAT(ptx(), HasSubstr("copy.cu define 'lib::scaled(float)'"));
}

TEST_F(PlannedFlags, AProjectForAFamilyKeepsIt) {
  for (const auto& [built, expected] :
       {std::pair{"-arch=sm_120f", "sm_120f"},
        {"-arch=sm_120a", "sm_121"},
        {"-gencode arch=compute_120f,code=sm_120f -gencode arch=compute_121,code=sm_121", "sm_121"}}) {
    use_project(kCopy, {{"k.cu", fmt::format("nvcc {}", built)}});
    run = run_ptxtune({"plan", folder / "spec.toml", "-o", folder / "out"}, {{"FAKE_CUDA_CAPABILITY", "121"}});
    if (run.err.find("Unsupported gpu architecture") != std::string::npos) GTEST_SKIP() << "needs CUDA 12.9";
    ASSERT_EQ(run.status.code, 0) << run.err;
    EXPECT_EQ(read_plan(folder / "out/plan.json").arch, expected);
  }
}

TEST_F(PlannedFlags, ConstantsStandInOptionsButNotInAProjects) {
  for (const auto& [option, value] : {std::pair{R"("-DVALUE=n")", "7007;"},
                                      {R"x("-DVALUE=(2*n)")x", "14014;"},
                                      {R"("-DVALUE={n}")", "7007;"},
                                      {R"("-D", "VALUE={ceil_div(n, 2)}+N")", "3505;"}}) {
    use_options(kStoresValue, option);
    append("[problem]\nn = 7007");
    EXPECT_THAT(ptx(), HasSubstr(value)) << option;
  }
  use_project("constexpr int n = 4321;\n" + kStoresValue, {{"k.cu", "nvcc -DVALUE=n"}});
  append("[problem]\nn = 7007");
  EXPECT_THAT(ptx(), HasSubstr("4321;"));
}

TEST_F(PlannedFlags, WhatBuildSystemsWriteIsTaken) {
  const std::string source = "static_assert(__cplusplus > 201703L);\n" + kCopy;
  for (const char* command : {"nvcc --compiler-options -Werror -std=c++20 -maxrregcount=0", "clang++ -std=gnu++20",
                              "nvcc -Xcompiler -I/none -std=gnu++2a"}) {
    use_project(source, {{"k.cu", command}});
    EXPECT_THAT(ptx(), AllOf(HasSubstr(".entry"), Not(HasSubstr(".maxnreg")))) << command;
  }
  use_options(source, R"("-std=gnu++20", "-maxrregcount=0")");
  EXPECT_THAT(planned().compiler, HasSubstr("NVRTC"));
}

}  // namespace
}  // namespace ptxtune::test
