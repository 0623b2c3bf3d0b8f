#include "base/config.hpp"
#include "base/hash.hpp"
#include "support/paths.hpp"
#include "support/programs.hpp"

namespace ptxtune {
namespace {

TEST(Hash, MatchesPublishedValues) {
  EXPECT_EQ(sha256_hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(fingerprint(""), "99aa06d3014798d86001c324468d497f");
  EXPECT_EQ(hex64(hash64("")), "2d06800538d394c2");
  EXPECT_EQ(mix64(kGolden64), 0xe220a8397b1dcdaf);  // splitmix64's first output from seed 0.
}

TEST(Hash, AFileHasTheFingerprintOfItsBytes) {
  const test::TempDir folder;
  const std::string bytes = std::string(200'000, 'x') + "end";
  EXPECT_EQ(fingerprint_file(folder.write("file", bytes)), fingerprint(bytes));
}

TEST(ConfigId, CoversTheKernelAndTheSortedPairs) {
  const Config config{{"TILE", 256}, {"BLOCK_X", 128}, {"fast", true}, {"mode", "a b"}};
  EXPECT_EQ(config_text(config), "BLOCK_X=128 TILE=256 fast=true mode=a b");
  // printf 'launchbound.config.v1\0k\0BLOCK_X=128\nTILE=256\nfast=true\nmode=a b\n' | sha256sum
  EXPECT_EQ(config_id("k", config), "c1-3cc6a361a8ebd424");
  EXPECT_NE(config_id("other", config), config_id("k", config));
}

TEST(ConfigId, AWholeFloatIsNotAnInteger) { EXPECT_EQ(to_string(DimValue(1.0)), "1.0"); }

}  // namespace
}  // namespace ptxtune
