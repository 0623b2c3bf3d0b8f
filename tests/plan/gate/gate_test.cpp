#include "gate/gate.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <string>

namespace ptxtune::gate {
namespace {

using testing::HasSubstr;

/// The body starts on line 10, with the thread index in %r0, and is followed by a store.
std::string module_with(const std::string& body, const std::string& functions = "") {
  return ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"/some/where/k.cu\"\n" + functions + R"(
.entry k(.param .align 8 .b8 s[16]) {
.reg .b32 %r<9>; .reg .b64 %rd<4>; .reg .pred %p<4>;
mov.u32 %r0, %tid.x;

)" + body +
         "\nst.global.u32 [%rd0], %r0;\n}\n";
}

Finding finding_for(const std::string& body, std::uint32_t threads, const std::vector<Argument>& arguments = {}) {
  return Judge(module_with(body)).judge({"k", {threads, 1, 1}, {1, 1, 1}, arguments});
}

TEST(Gate, NamesTheBarrierTheBranchAndTheThreads) {
  const std::string body = "setp.ge.u32 %p0, %r0, 32;\n.loc 1 7 1\n@%p0 bra past;\n.loc 1 8 1\nbar.sync 0;\npast:";
  EXPECT_EQ(finding_for(body, 64), (Finding{Verdict::kRefused,
                                            "the branch at k.cu:7 takes threads 32-63 of block (0,0,0) past the "
                                            "barrier at k.cu:8, where others wait"}));
  EXPECT_THAT(Judge(module_with(body)).judge({"k", {33, 2, 1}}).reason,
              HasSubstr("threads 32, 65 (from threadIdx 32,0,0)"));
}

TEST(Gate, CaveatsNameTheirCause) {
  EXPECT_EQ(finding_for("ld.global.u32 %r1, [%rd0];\nsetp.eq.u32 %p0, %r1, 0;\n@%p0 bar.sync 0;", 64).reason,
            "cannot tell whether all threads reach the barrier at PTX line 12: the branch at PTX line 12 depends on "
            "data loaded at PTX line 10");
  EXPECT_EQ(finding_for("setp.ge.u32 %p0, %r0, 60;\n@%p0 ret;\nbar.sync 0;", 64).reason,
            "the branch at PTX line 11 makes threads 60-63 of block (0,0,0) return before the barrier at PTX line 12");
  EXPECT_THAT(finding_for("new.opcode.u32 %r1, 5; setp.eq.u32 %p0, %r1, 0; @%p0 bar.sync 0;", 64).reason,
              HasSubstr("the result of new.opcode.u32"));
  EXPECT_THAT(finding_for("mov.u32 %r1, %warpid; setp.eq.u32 %p0, %r1, 0; @%p0 bar.sync 0;", 64).reason,
              HasSubstr("%warpid"));
}

TEST(Gate, ReadsKnownFieldsOfAStruct) {
  const std::string body =
      "mov.b64 %rd1, s; ld.param.v2.u32 {%r1, %r2}, [%rd1+8]; setp.lt.u32 %p0, %r0, %r2; @%p0 bar.sync 0;";
  Argument record(12);
  for (const auto byte : known_argument(64, 4)) record.push_back(byte);
  EXPECT_EQ(finding_for(body, 64, {record}).verdict, Verdict::kClean);
  EXPECT_EQ(finding_for(body, 65, {record}).verdict, Verdict::kRefused);
  record.back().reset();
  EXPECT_EQ(finding_for(body, 64, {record}).verdict, Verdict::kCaveat);
}

TEST(Gate, ComparesPointersIntoOneBufferOnly) {
  const Judge judge(module_with(R"(ld.param.v2.u64 {%rd1, %rd2}, [s]; mad.wide.u32 %rd1, %r0, 4, %rd1;
    setp.lt.u64 %p0, %rd1, %rd2; @%p0 bar.sync 0;)"));
  const auto verdict = [&](const Pointer& begin, const Pointer& end) {
    return judge.judge({.entry = "k", .block = {64, 1, 1}, .pointers = {begin, end}}).verdict;
  };
  EXPECT_EQ(verdict({}, {.position = 8, .offset = 256}), Verdict::kClean);
  EXPECT_EQ(verdict({}, {.position = 8, .offset = 252}), Verdict::kRefused);
  EXPECT_EQ(verdict({}, {.position = 8, .buffer = 1, .offset = 256}), Verdict::kCaveat);
  // So far below the buffer, some threads' addresses might wrap.
  EXPECT_EQ(verdict({.offset = ~std::uint64_t{0} << 40U}, {.position = 8}), Verdict::kCaveat);
}

TEST(Gate, KnowsTheDynamicSharedMemoryOfEachLaunch) {
  const Judge judge(module_with("mov.u32 %r1, %dynamic_smem_size; setp.lt.u32 %p0, %r0, %r1; @%p0 bar.sync 0;"));
  EXPECT_EQ(judge.judge({.entry = "k", .block = {64, 1, 1}, .shared_bytes = 64}).verdict, Verdict::kClean);
  EXPECT_EQ(judge.judge({.entry = "k", .block = {64, 1, 1}, .shared_bytes = 63}).verdict, Verdict::kRefused);
  EXPECT_EQ(judge.judge({.entry = "k", .block = {64, 1, 1}}).verdict, Verdict::kCaveat);
}

TEST(Gate, ComputesBitInstructions) {
  const std::pair<const char*, std::uint32_t> cases[] = {{"bfind.s32 %r1, -256", 7},
                                                         {"bfind.u64 %r1, 0x10000000000", 40},
                                                         {"bfind.shiftamt.s64 %r1, -1", 0xFFFF'FFFF},
                                                         {"mul24.hi.u32 %r1, 0x1FFFFFF, 0x20000", 0x1FF'FFFE},
                                                         {"mad24.hi.s32 %r1, 0xFFFFFF, 0x20000, 5", 3},
                                                         {"shf.l.clamp.b32 %r1, 0xF0000000, 1, 4", 0x1F},
                                                         {"shf.r.wrap.b32 %r1, 0x10, 3, 36", 0x3000'0001},
                                                         {"prmt.b32 %r1, 0x03028100, 0x07060504, 0x7591", 0x0705'FF81},
                                                         {"lop3.b32 %r1, 0xF0, 0xCC, 0xAA, 0x1A", 0x1A},
                                                         {"set.gt.f32.f32 %r1, 0f40000000, 0f3F800000", 0x3F80'0000}};
  for (const auto& [instruction, result] : cases) {
    const std::string body = std::string(instruction) + "; setp.eq.u32 %p0, %r1, " + std::to_string(result) +
                             "; setp.eq.or.u32 %p0, %r0, 0, %p0; @%p0 bar.sync 0;";
    EXPECT_EQ(finding_for(body, 2).verdict, Verdict::kClean) << instruction;
  }
}

TEST(Gate, FollowsBranchTables) {
  const std::string body = "shr.u32 %r1, %r0, 5; t: .branchtargets a, a, b; brx.idx %r1, t; a: bar.sync 0; b:";
  EXPECT_EQ(finding_for(body, 64).verdict, Verdict::kClean);
  EXPECT_EQ(finding_for(body, 96).verdict, Verdict::kRefused);
}

TEST(Gate, ThreadsThatAreOnlyLateAreNotRefused) {
  const std::string body = R"(mov.u32 %r1, 0; mov.u32 %r2, 0;
    head: add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, %r0; @%p0 bra head;
    bar.sync 0; add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 3; @%p1 bra head;
    setp.lt.u32 %p2, %r1, 1000; @%p2 bar.sync 0;)";
  EXPECT_NE(finding_for(body, 64).verdict, Verdict::kRefused);
}

TEST(Gate, JudgesLoopsThatNeverEnd) {
  const std::string body = "setp.lt.u32 %p0, %r0, 32; again: @%p0 bar.sync 0; st.global.u32 [%rd0], 1; bra again;";
  EXPECT_EQ(finding_for(body, 32).verdict, Verdict::kClean);
  EXPECT_EQ(finding_for(body, 64).verdict, Verdict::kRefused);
}

TEST(Gate, GivesUpOnALoopTooLongToFollow) {
  const Finding finding =
      finding_for("again: bar.sync 0; add.u32 %r0, %r0, 64; setp.lt.u32 %p0, %r0, 2000000001; @%p0 bra again;", 64);
  EXPECT_EQ(finding.verdict, Verdict::kCaveat);
  EXPECT_THAT(finding.reason, HasSubstr("too many iterations"));
}

TEST(Gate, ChecksBarrierOperands) {
  EXPECT_EQ(finding_for("bar.sync 15, 64;", 48).verdict, Verdict::kClean);
  EXPECT_EQ(finding_for("bar.sync 1, 48;", 48).verdict, Verdict::kRefused);
  EXPECT_EQ(finding_for("shr.u32 %r1, %r0, 5; bar.sync %r1, 32;", 512).verdict, Verdict::kClean);
  EXPECT_EQ(finding_for("shr.u32 %r1, %r0, 5; bar.sync %r1, 32;", 544).verdict, Verdict::kRefused);
  EXPECT_EQ(finding_for("shr.u32 %r1, %r0, 5; bar.sync %r1;", 64).verdict, Verdict::kRefused);
  EXPECT_THAT(finding_for("bar.sync 1, 128;", 64).reason, HasSubstr("waits for 128 threads"));
}

TEST(Gate, AProducerThatCanRunAheadIsARace) {
  const std::string body = "setp.lt.u32 %p0, %r0, 32; @%p0 bar.arrive 1, 64; @!%p0 bar.sync 1, 64;";
  EXPECT_EQ(finding_for(body, 64).verdict, Verdict::kClean);
  EXPECT_THAT(finding_for(body + body, 64).reason, HasSubstr("depends on their timing"));
}

TEST(Gate, AClusterBarrierForSomeThreadsIsACaveat) {
  const std::string body = "setp.lt.u32 %p0, %r0, 32; @%p0 barrier.cluster.arrive; @%p0 barrier.cluster.wait;";
  EXPECT_EQ(finding_for(body, 32).verdict, Verdict::kClean);
  EXPECT_EQ(finding_for(body, 64).verdict, Verdict::kCaveat);
}

TEST(Gate, ACallThroughAPointerMattersOnlyIfAFunctionHasABarrier) {
  const std::string body = "form: .callprototype _ (); call %rd1, (), form; bar.sync 0;";
  EXPECT_EQ(Judge(module_with(body, ".func f() { ret; }")).judge({"k"}).verdict, Verdict::kClean);
  EXPECT_THAT(Judge(module_with(body, ".func f() { bar.sync 0; }")).judge({"k"}).reason,
              HasSubstr("cannot follow the call"));
}

TEST(Gate, WhatItCannotReadIsACaveat) {
  for (const char* body : {"bar.sync 0; bra %r0;", "bar.sync;", "bar.sync 0; add.u32 %r0;", "bar.sync 0 0;"}) {
    EXPECT_EQ(finding_for(body, 32).verdict, Verdict::kCaveat) << body;
  }
  EXPECT_THAT(Judge(module_with("bar.sync 0;")).judge({"other"}).reason, HasSubstr("no entry other"));
  EXPECT_EQ(finding_for("setp.lt.u32 %p0, %r0, 32; @%p0 bar.sync 0;", 4096).verdict, Verdict::kCaveat);
  EXPECT_EQ(finding_for("membar.gl;", 32), (Finding{Verdict::kClean, "no block barriers"}));
}

TEST(Gate, ReadsAnElementOfAnArgumentUnlessARegisterChoosesIt) {
  const auto verdict = [](const std::string& index, std::uint32_t threads) {
    Argument record = known_argument(0, 4);
    for (const auto byte : known_argument(64, 4)) record.push_back(byte);
    return finding_for("ld.param.u32 %r1, s[" + index + "]; setp.lt.u32 %p0, %r0, %r1; @%p0 bar.sync 0;", threads,
                       {record})
        .verdict;
  };
  EXPECT_EQ(verdict("4", 64), Verdict::kClean);
  EXPECT_EQ(verdict("4", 65), Verdict::kRefused);
  EXPECT_EQ(verdict("%r0 + 4", 64), Verdict::kCaveat);
}

TEST(Gate, AGridOfClustersHasAllTheirBlocks) {
  const auto verdict = [](const std::string& directive) {
    std::string text =
        module_with("mov.u32 %r1, %ctaid.x; mad.lo.u32 %r1, %r1, 64, %r0; setp.lt.u32 %p0, %r1, 160; @%p0 bar.sync 0;");
    text.insert(text.find('{'), ".reqntid 64 .reqnctapercluster 2 " + directive);
    return Judge(text).judge({"k", {64, 1, 1}, {2, 1, 1}}).verdict;
  };
  EXPECT_EQ(verdict(""), Verdict::kClean);
  EXPECT_EQ(verdict(".blocksareclusters"), Verdict::kRefused);
}

/// {0} in `pattern` counts from 0, and {1} from 1.
std::string repeated(std::string_view pattern, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += fmt::format(fmt::runtime(pattern), i, i + 1);
  return text;
}

long peak_kib() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST(Gate, ALongKernelKeepsItsVerdictInLittleMemory) {
  const std::string body =
      repeated("setp.lt.u32 %p0, %r0, {0}; @%p0 bra L{0}; add.s32 %r1, %r1, %r0; L{0}: bar.sync 0;\n", 14'000);
  const long before = peak_kib();
  EXPECT_EQ(finding_for(body, 256).verdict, Verdict::kClean);
  EXPECT_EQ(finding_for(body + "setp.lt.u32 %p0, %r0, 32; @%p0 bar.sync 0;", 256).verdict, Verdict::kRefused);
  EXPECT_LT(peak_kib() - before, 1L << 20U);
}

TEST(Gate, WorkThatGrowsWithTheSquareEndsInACaveat) {
  const auto crossed_loops = [](int count) {
    return repeated("L{0}: bar.sync 0;\n", count) + repeated("@%p0 bra L{0};\n", count);
  };
  // The proof learns of one more register in each turn.
  const auto bucket_line = [](int count) {
    return fmt::format(
        ".reg .b32 %q<{0}>; {1} again: {2} mov.u32 %q{3}, %r0; bar.sync 0; setp.eq.u32 %p0, %q0, 0; @%p0 bra again;",
        count + 1, repeated("mov.u32 %q{1}, 0;\n", count), repeated("mov.u32 %q{0}, %q{1};\n", count), count);
  };
  const std::string switches = "list: .branchtargets " + repeated("end, ", 2'000) + "end;\n" +
                               repeated("brx.idx %r0, list;\n", 2'000) + "end: bar.sync 0;";
  for (const std::string& body :
       {crossed_loops(12'000), bucket_line(12'000), switches, "bar.sync 0" + std::string(4'000'000, ';')}) {
    const Finding finding = finding_for(body, 64);
    EXPECT_EQ(finding.verdict, Verdict::kCaveat);
    EXPECT_THAT(finding.reason, HasSubstr("limit on work")) << body.substr(0, 40);
  }
  for (const std::string& body : {crossed_loops(20), bucket_line(20)})
    EXPECT_THAT(finding_for(body, 64).reason, testing::Not(HasSubstr("limit on work")));
}

}  // namespace
}  // namespace ptxtune::gate
