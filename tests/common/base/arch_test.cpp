#include "base/arch.hpp"

#include "support/programs.hpp"

namespace ptxtune {
namespace {

TEST(Arch, HasThreeSpellings) {
  EXPECT_EQ(Arch("9.0").name(), "sm_90");
  EXPECT_EQ(Arch(12, 1).name(), "sm_121");
  EXPECT_EQ(Arch::parse("compute_100f").name(), "sm_100f");
  EXPECT_EQ(Arch::parse("sm_90a").virtual_name(), "compute_90a");
  EXPECT_EQ(Arch("sm_100a").capability(), "10.0");
  EXPECT_EQ(Arch("").name(), "");
  for (const char* wrong : {"", "90", "9.0", "sm_9", "sm90", "sm_90b", "sm_9000", "SM_90"})
    EXPECT_THROW(Arch::parse(wrong), InputError) << wrong;
}

}  // namespace
}  // namespace ptxtune
