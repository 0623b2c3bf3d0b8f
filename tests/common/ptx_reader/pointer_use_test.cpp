#include "ptx_reader/pointer_use.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace ptxtune::ptx {
namespace {

using testing::ElementsAre;

/// Of a kernel with the pointers %a and %b, and the number %n.
PointerUse use_of(const std::string& body) {
  const Module module = parse_module(R"(.version 8.0
.target sm_90
.address_size 64
.global .align 16 .b8 table[64];
.entry k(.param .u64 a, .param .u64 b, .param .u64 n) {
  .reg .b64 %a, %b, %n, %p;
  .reg .b32 %s, %v<4>;
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  ld.param.u64 %n, [n];
)" + body + "\n}",
                                     "test");
  return pointer_use(module, *module.find_function("k"), {true, true, false});
}

TEST(PointerUse, AWidthBelongsToTheParameterThatTheAddressComesOf) {
  const PointerUse use = use_of(R"(ld.global.v4.b32 {%v0, %v1, %v2, %v3}, [%p+16];
cvta.to.global.u64 %p, %a; add.s64 %p, %p, %n; and.b64 %n, %n, 7; atom.global.add.u32 %v0, [%b], 1;)");
  EXPECT_THAT(use.widest, ElementsAre(16, 4, 1));
  EXPECT_EQ(use.widest_elsewhere, 1);
  EXPECT_FALSE(use.reads_bits);
}

TEST(PointerUse, CopiesCountOnTheirGlobalSide) {
  const PointerUse use = use_of(R"(cp.async.ca.shared.global [%s], [%a], 8;
cp.async.bulk.global.shared::cta.bulk_group [%b], [%s], 256; ld.shared.v4.b32 {%v0, %v1, %v2, %v3}, [%s];)");
  EXPECT_THAT(use.widest, ElementsAre(8, 16, 1));
  EXPECT_EQ(use.widest_elsewhere, 1);
}

TEST(PointerUse, ALoadedAddressIsUnknownAndAVariableIsNot) {
  EXPECT_EQ(use_of("ld.global.u64 %p, [%a]; st.v2.b32 [%p], {%v0, %v1};").widest_elsewhere, 8);
  EXPECT_EQ(use_of("mov.u64 %p, table; st.global.v2.b32 [%p], {%v0, %v1};").widest_elsewhere, 1);
}

TEST(PointerUse, ATestOfAnAddressIsSeen) { EXPECT_TRUE(use_of("cvt.u32.u64 %s, %b; and.b32 %s, %s, 15;").reads_bits); }

}  // namespace
}  // namespace ptxtune::ptx
