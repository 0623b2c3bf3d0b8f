#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/error.hpp"
#include "ptx_reader/module.hpp"
#include "ptx_reader/signature.hpp"

namespace ptxtune::ptx {
namespace {

using Kind = Operand::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Module module_of(const std::string& declarations) {
  return parse_module(".version 8.0\n.target sm_90a, debug\n.address_size 64\n" + declarations, "k.ptx");
}

Module kernel_of(const std::string& body) {
  return module_of(".entry k(.param .u64 a) { .reg .b32 %r<9>; .reg .pred %p<3>;\n" + body + "}");
}

TEST(Parser, ReadsVariablesWithSizesAndInitialisers) {
  const Module module = module_of(R"(
    .const .align 8 .s16 table[2][3] = {{1, -2}, {0x10, 010, 2 * (1 + 2)}};
    .global .f32 open[] = {1.0, 0f40000000}, plain;
    .global .u64 pointer = generic(table) + 4;
    .global .u8 packed[2] = {0xFF(plain), 0xFF00(plain)};
    .extern .shared .align 16 .b8 dynamic[];)");
  EXPECT_EQ(module.target, "sm_90a");
  ASSERT_EQ(module.variables.size(), 6U);
  EXPECT_EQ(module.variables[0].align, 8U);
  EXPECT_THAT(module.variables[0].initial, ElementsAre(1, 0, 0xFE, 0xFF, 0, 0, 16, 0, 8, 0, 6, 0));
  EXPECT_EQ(module.variables[1].bytes, 8U);
  EXPECT_THAT(module.variables[1].initial, ElementsAre(0, 0, 0x80, 0x3F, 0, 0, 0, 0x40));
  EXPECT_TRUE(module.variables[3].relocations.at(0).generic);
  EXPECT_EQ(module.variables[3].relocations.at(0).target.value, 4);
  EXPECT_EQ(module.variables[4].relocations.at(1).shift, 8U);
  EXPECT_EQ(module.variables[4].relocations.at(1).target.index, 2U);
  EXPECT_TRUE(module.variables[5].is_extern);
  EXPECT_EQ(module.variables[5].bytes, 0U);
}

TEST(Parser, ReadsEveryFormOfOperand) {
  const Module module = kernel_of(R"(
    @!%p1 ld.shared::cta.v2.u32 {%r1, _}, [%r2+-8];
    setp.lt.and.s32 %p1|%p2, %tid.x, -WARP_SZ, !%p1;
    ld.param.u32 %r1, [a+4];
    .reg .v2 .f32 v; mov.f32 v.y, -1.5e-1; st.v2.f32 [64], v;)");
  const auto& code = module.functions.at(0).instructions;
  EXPECT_TRUE(code[0].guard->negated);
  EXPECT_THAT(code[0].modifiers, ElementsAre("shared::cta", "v2", "u32"));
  EXPECT_EQ(code[0].operands[0].items.at(1).kind, Kind::kSink);
  EXPECT_EQ(code[0].operands[1].value, -8);
  EXPECT_EQ(code[1].operands[0].kind, Kind::kPair);
  EXPECT_EQ(code[1].operands[1].kind, Kind::kSpecial);
  EXPECT_EQ(code[1].operands[2].value, -32);
  EXPECT_TRUE(code[1].operands[3].negated);
  EXPECT_EQ(code[2].operands[1].items.at(0).kind, Kind::kParameter);
  EXPECT_EQ(code[3].operands[1].kind, Kind::kFloat64);
  EXPECT_EQ(code[4].operands[0].value, 64);
  EXPECT_EQ(code[4].operands[1].items.at(1).index, code[3].operands[0].index);
}

TEST(Parser, InnerScopesShadowRegistersAndLabels) {
  const Module module = kernel_of(R"(
    again: mov.u32 %r1, 0;
    { .reg .b32 %r1; bra again; again: mov.u32 %r1, 1; bra done; }
    mov.u32 %r1, 2; bra again; done:)");
  const auto& code = module.functions.at(0).instructions;
  EXPECT_NE(code[0].operands[0].index, code[2].operands[0].index);
  EXPECT_EQ(code[0].operands[0].index, code[4].operands[0].index);
  EXPECT_EQ(code[1].operands[0].index, 2U);
  EXPECT_EQ(code[3].operands[0].index, 6U);
  EXPECT_EQ(code[5].operands[0].index, 0U);
}

TEST(Parser, CallsReachAFunctionDefinedLater) {
  const Module module = module_of(R"(
    .func (.param .b32 out) f(.param .b32 in);
    .entry k() { .reg .b32 i;
      { .param .b32 x; .param .b32 y; call.uni (y), f, (x); }
      list: .branchtargets one, two; brx.idx i, list; one: ret; two: ret; }
    .func (.param .b32 out) f(.param .b32 in) { ret; })");
  const Function& kernel = *module.find_function("k");
  EXPECT_TRUE(module.functions.at(kernel.instructions[0].operands.at(1).index).has_body);
  EXPECT_EQ(kernel.instructions[0].operands[2].items.at(0).kind, Kind::kLocal);
  EXPECT_EQ(kernel.instructions[1].operands[1].kind, Kind::kTargetList);
  EXPECT_EQ(kernel.target_lists.at(0).at(1).index, 3U);
}

TEST(Parser, InlinedCodeBelongsToTheOutermostLine) {
  const Module module = kernel_of(R"(
    .loc 1 20 3
    .loc 2 7 1, function_name $a, inlined_at 1 20 3
    .loc 3 90 5, function_name $b+4, inlined_at 2 7 1
    bar.sync 0;)");
  EXPECT_EQ(module.functions[0].instructions.at(0).source.file, 1U);
  EXPECT_EQ(module.functions[0].instructions.at(0).source.line, 20U);
}

TEST(Parser, ErrorsNameTheLineAndTheCause) {
  const auto fails = [](const char* message) { return ThrowsMessage<InputError>(HasSubstr(message)); };
  EXPECT_THAT([] { kernel_of("\nbra nowhere;"); }, fails("k.ptx:6: nowhere is not declared"));
  EXPECT_THAT([] { kernel_of("mov.u32 %r1, 1 / 0;"); }, fails("division by zero"));
  EXPECT_THAT([] { kernel_of("x: x: ret;"); }, fails("defined twice"));
  EXPECT_THAT([] { kernel_of(std::string(5000, '{')); }, fails("nested too deeply"));
  EXPECT_THAT([] { kernel_of("mov.u32 %r1, " + std::string(5000, '(')); }, fails("nested too deeply"));
  EXPECT_THAT([] { module_of(".global .u8 a[1] = {1, 2};"); }, fails("too many values for a"));
  EXPECT_THAT([] { parse_module("__global__ void k() {}", "k.cu"); }, fails("k.cu:1: this is not PTX"));
  EXPECT_THAT([] { parse_module("\177ELF", "k.cubin"); }, fails("not a cubin"));
}

constexpr std::string_view kTwoEntries = R"(// .entry fake() {
.version 8.7
.target sm_80
.shared .align 4 .b8 common[100];
.shared .align 4 .b8 common_not[1000];
.global .u32 numbers[2] = {1, 2};
.func helper() { .shared .u32 own[5]; .reg .b32 r; mov.u32 r, common; }
.visible .entry first(.param .u64 .ptr .global .align 1 p, .param .align 8 .b8 s[24]) .maxntid 64, 2 {
  .shared .f64 tile[4][8]; /* } */ .pragma "}";
  .reg .b32 r; ld.shared.u32 r, [tile]; call helper;
}
.entry second .reqntid 128 { ret; }
.section .debug_info { .b8 1 }
)";

TEST(Signatures, GiveParametersSharedBytesAndLimits) {
  const Signatures signatures = read_signatures(kTwoEntries, "k.ptx");
  ASSERT_EQ(signatures.entries.size(), 2U);
  EXPECT_EQ(signatures.find("helper"), nullptr);
  const EntrySignature& first = *signatures.find("first");
  EXPECT_THAT(first.parameter_bytes, ElementsAre(8, 24));
  EXPECT_EQ(first.static_shared_bytes, 256U + 20U + 100U);
  EXPECT_EQ(first.block_mismatch({128, 1, 1}), std::nullopt);
  EXPECT_THAT(first.block_mismatch({129, 1, 1}).value_or(""), HasSubstr("at most 128"));
  EXPECT_EQ(signatures.find("second")->static_shared_bytes, 0U);
  EXPECT_THAT(signatures.find("second")->block_mismatch({64, 2, 1}).value_or(""), HasSubstr("128x1x1"));
  EXPECT_EQ(oldest_driver(signatures.version_major, signatures.version_minor), 570U);
  EXPECT_EQ(oldest_driver(9, 0), 580U);
  EXPECT_EQ(oldest_cuda(8, 0), 12000U);
  EXPECT_EQ(oldest_cuda(9, 4), 13040U);
}

TEST(Signatures, BothReadersRefuseAFileCutInsideAKernel) {
  for (std::size_t size = kTwoEntries.find(".visible") + 1; size < kTwoEntries.find("}\n.entry second"); ++size) {
    const std::string cut(kTwoEntries.substr(0, size));
    EXPECT_THROW(read_signatures(cut, "k.ptx"), InputError) << size;
    EXPECT_THROW(parse_module(cut, "k.ptx"), InputError) << size;
  }
}

TEST(Signatures, NameTheDriverOrPastTheTableTheCudaVersion) {
  EXPECT_THAT((std::array{oldest_driver(9, 1), oldest_driver(9, 2), oldest_driver(9, 3), oldest_driver(9, 4),
                          oldest_driver(9, 5)}),
              ElementsAre(590, 595, 610, 615, 620));
  EXPECT_EQ(driver_needed(9, 2), "driver 595 or newer");
  EXPECT_EQ(driver_needed(9, 9), "a driver for CUDA 13.9");
  EXPECT_EQ(driver_needed(10, 0), "a driver for CUDA 14.0");
  EXPECT_EQ(oldest_driver(9, 9), 0U);
}

TEST(Signatures, BothReadersPassOverDirectivesThatTheyDoNotNeed) {
  const std::string text = R"(.version 9.4
.target sm_90
.extern .func declared() .language "nvvm", 3
.global .u32 kept;
@@DWARF .byte 0x01, 0x02
.nv_intermediate_source_section { .code_block { .ir_name: "TileIR" .sourceFileName: 2 .source_begin
  #map = { "unpaired \ .entry ghost
.source_end } }
.entry k() .language "cuda c++", 0x7 .minperctamemory 2048 .notinventedyet 1, 2 .maxntid 64 {
  .loc 1 5 1
  .loc_intermediate 2 9 1
  ret;
})";
  const Signatures signatures = read_signatures(text, "k.ptx");
  ASSERT_EQ(signatures.entries.size(), 1U);
  EXPECT_EQ(signatures.entries[0].directives.max_threads, (Extent{64, 1, 1}));
  EXPECT_THAT(signatures.global_variables, ElementsAre("kept"));
  const Module module = parse_module(text, "k.ptx");
  const Instruction& only = module.functions.at(1).instructions.at(0);
  EXPECT_EQ(only.line, 12U);
  EXPECT_EQ(only.source.line, 5U);
  EXPECT_THAT([&] { read_signatures(text.substr(0, text.find("ghost")), "k.ptx"); },
              ThrowsMessage<InputError>(HasSubstr("k.ptx:6: no .source_end follows")));
}

TEST(Parser, ReadsElementsOfArrays) {
  const Module module = kernel_of(R"(.shared .u32 s[4][4]; .shared .v2.u16 v[8];
    ld.shared.u32 %r1, s[1 + 1]; mov.u32 %r1, v[3]; st.shared.u32 s[%r2 + 1], %r1;)");
  const std::vector<Instruction>& code = module.functions.at(0).instructions;
  const Operand& loaded = code.at(0).operands.at(1);
  EXPECT_EQ(loaded.kind, Kind::kAddress);
  EXPECT_EQ(loaded.items.at(0).name, "s");
  EXPECT_EQ(loaded.value, 8);
  const Operand& taken = code.at(1).operands.at(1);
  EXPECT_EQ(taken.kind, Kind::kLocal);
  EXPECT_EQ(taken.value, 6);
  const Operand& stored = code.at(2).operands.at(0);
  EXPECT_EQ(stored.items.at(1).name, "%r2");
  EXPECT_EQ(stored.value, 4);
  EXPECT_THAT([] { kernel_of("mov.u32 %r1, %r2[1];"); }, ThrowsMessage<InputError>(HasSubstr("%r2 is not an array")));
}

TEST(Parser, ReadsNumberedVariables) {
  const Module module = module_of(".global .u32 g<3>; .global .u64 p = g2; .entry k() { st.global.u32 [g0], 1; }");
  EXPECT_EQ(module.variables.at(module.variables.at(0).relocations.at(0).target.index).name, "g2");
  EXPECT_EQ(module.variables.at(module.functions.at(0).instructions.at(0).operands.at(0).items.at(0).index).name, "g0");
  EXPECT_THROW(module_of(".global .u32 g<3>; .entry k() { st.global.u32 [g3], 1; }"), InputError);
}

}  // namespace
}  // namespace ptxtune::ptx
