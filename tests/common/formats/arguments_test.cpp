#include "formats/arguments.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace ptxtune {
namespace {

ptx::EntrySignature entry_taking(const std::string& name, const std::string& parameter) {
  const std::string text =
      fmt::format(".version 8.0\n.target sm_90\n.address_size 64\n.entry {}(.param {}) {{ ret; }}", name, parameter);
  return ptx::read_signatures(text, "k.ptx").entries.at(0);
}

bool takes(const std::string& name, const std::string& parameter, const Arg& arg) {
  return !argument_mismatch({.args = {arg}}, entry_taking(name, parameter));
}

TEST(Arguments, AnIntegerAndAFloatNeverStandForEachOther) {
  using enum ElementType;
  EXPECT_FALSE(takes("k", ".f32 p", ScalarArg{kI32}));
  EXPECT_FALSE(takes("k", ".f32 p", SizeArg{kU32}));
  EXPECT_FALSE(takes("k", ".s32 p", ScalarArg{kF32}));
  EXPECT_FALSE(takes("k", ".f64 p", BufferArg{"x"}));
  EXPECT_FALSE(takes("_Z1kf", ".b32 p", ScalarArg{kU32})) << "only the name shows it";
  EXPECT_FALSE(takes("_Z1kPKf", ".b64 p", ScalarArg{kF64}));
  EXPECT_FALSE(takes("_ZN2ns1kIdLi4EEEvT_", ".b64 p", ScalarArg{kI64})) << "ns::k<double, 4>(double)";
  EXPECT_FALSE(takes("_Z1k6__half", ".align 2 .b8 p[2]", ScalarArg{kBF16}));
}

TEST(Arguments, WhatOnlyLooksDifferentStaysAccepted) {
  using enum ElementType;
  EXPECT_TRUE(takes("_Z1ki", ".u32 p", ScalarArg{kU32}));
  EXPECT_TRUE(takes("k", ".u32 p", ScalarArg{kI32}));
  EXPECT_TRUE(takes("k", ".b32 p", ScalarArg{kF32}));
  EXPECT_TRUE(takes("_Z1k6__half", ".align 2 .b8 p[2]", ScalarArg{kU16}));
  EXPECT_TRUE(takes("_Z1k6__half", ".align 2 .b8 p[2]", ScalarArg{kF16}));
  EXPECT_TRUE(takes("_Z1kt", ".u16 p", ScalarArg{kBF16}));
  EXPECT_TRUE(takes("_Z1kPf", ".u64 p", ScalarArg{kU64}));
  EXPECT_TRUE(takes("_Z1k5Empty", ".align 1 .b8 p[1]", ScalarArg{kU8}));
  EXPECT_TRUE(takes("_Z1k3BoxIfiE", ".align 4 .b8 p[4]", ScalarArg{kF32})) << "Box<float, int>";
  EXPECT_TRUE(takes("_Z1kf", ".f32 p", Record{"abcd"}));
}

TEST(Arguments, ABufferOfAnotherTypeThanItsPointerIsDoubted) {
  const auto doubted = [](const std::string& name, ElementType type) {
    return !pointer_doubts({.args = {BufferArg{"x"}}}, entry_taking(name, ".u64 p"), {{"x", type}}).empty();
  };
  EXPECT_TRUE(doubted("_Z1kPKf", ElementType::kF64));
  EXPECT_TRUE(doubted("_Z1kP6float4", ElementType::kI32));
  EXPECT_TRUE(doubted("_Z1kP6__half", ElementType::kBF16));
  EXPECT_FALSE(doubted("_Z1kP6float4", ElementType::kF32));
  EXPECT_FALSE(doubted("_Z1kP4int4", ElementType::kF16));
  EXPECT_FALSE(doubted("_Z1kPf", ElementType::kU8));
  EXPECT_FALSE(doubted("_Z1kPv", ElementType::kF32));
  EXPECT_FALSE(doubted("_Z1kPj", ElementType::kI32));
}

}  // namespace
}  // namespace ptxtune
