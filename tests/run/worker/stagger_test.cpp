#include "worker/stagger.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "ptx_reader/signature.hpp"

namespace ptxtune::worker {
namespace {

constexpr const char* kModule = R"(// .version 1.0
.version 5.0
.target sm_60, texmode_unified
.address_size 64
.func helper() { bar.sync 1; ret; }
.entry plain() { ret; }
.entry looping() .maxntid 64 {
again: .reg .pred p;
  bar.warp.sync -1;
  @p bar.sync /* ; */ 0;
next: { bar.arrive 2, 64; }
  @p bra again;
}
.entry unused() { bar.sync 0; { ret; } })";

std::vector<std::string_view> sleeps_and_barriers(const ptx::Module& module, const char* name) {
  std::vector<std::string_view> found;
  for (const ptx::Instruction& one : module.find_function(name)->instructions) {
    if (one.opcode == "bar" || one.opcode == "nanosleep") found.push_back(one.mnemonic);
  }
  return found;
}

TEST(Stagger, PutsASleepAtTheStartAndAfterEachBarrierOfABlock) {
  const ptx::Module copy = ptx::parse_module(staggered(kModule, {"looping"}, 40), "copy");
  const char* sleep = "nanosleep.u32";
  EXPECT_THAT(sleeps_and_barriers(copy, "looping"),
              testing::ElementsAre(sleep, "bar.warp.sync", "bar.sync", sleep, "bar.arrive", sleep));
  EXPECT_THAT(sleeps_and_barriers(copy, "helper"), testing::ElementsAre("bar.sync", sleep));
  EXPECT_THAT(sleeps_and_barriers(copy, "unused"), testing::IsEmpty());
  const ptx::Function& looping = *copy.find_function("looping");
  EXPECT_EQ(looping.instructions.at(looping.instructions.back().operands.at(0).index).mnemonic, "bar.warp.sync");
  EXPECT_EQ(looping.directives.max_registers, 40);
  EXPECT_EQ(copy.target, "sm_70");
  EXPECT_EQ(std::pair(copy.version_major, copy.version_minor), std::pair(6, 3));
}

TEST(Stagger, IsOnlyForKernelsWhoseWarpsMeet) {
  const std::string alone =
      ".version 8.0\n.target sm_90\n.entry plain() { ret; }\n.entry meets() { bar.sync 0; griddepcontrol.wait; }";
  EXPECT_FALSE(may_race(alone, {"plain"}));
  EXPECT_TRUE(may_race(alone, {"plain", "meets"}));
  EXPECT_FALSE(may_wait_for_primary(alone, "plain"));
  EXPECT_TRUE(may_wait_for_primary(alone, "meets"));
}

TEST(Stagger, ACopyCanClaimTheNewestVersionThatADriverTakes) {
  EXPECT_EQ(ptx::newest_version(12040), "8.4");
  EXPECT_EQ(ptx::newest_version(12060), "8.5");
  EXPECT_EQ(ptx::read_signatures(ptx::with_version(kModule, "8.4"), "copy").version_minor, 4);
}

}  // namespace
}  // namespace ptxtune::worker
