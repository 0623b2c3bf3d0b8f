#include "arrays/variations.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <set>

#include "arrays/generators.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"

namespace ptxtune {
namespace {

using Kind = Variation::Kind;

std::vector<float> floats_of(const std::string& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

TEST(Variations, TheGentleOneKeepsOrderSignsAndSentinels) {
  const std::vector<float> given{-INFINITY, -FLT_MAX, -9, -2, -0.5F, 0, 0.25F, 1, 1.5F, 8, FLT_MAX};
  const std::vector<float> got = floats_of(varied(std::string(bytes_of(given)), ElementType::kF32, {Kind::kGentle}));
  EXPECT_TRUE(std::ranges::adjacent_find(got, std::greater_equal<>()) == got.end());
  for (const std::size_t same : {0, 1, 5, 10}) EXPECT_EQ(got[same], given[same]);
  EXPECT_LT(got[9], 0.75 * given[9]);
  EXPECT_NE(got[9] / given[9], got[7] / given[7]) << "or a normalisation would give the same answer";
}

TEST(Variations, UnevenOnesStayInTheirRange) {
  const std::string drawn = generated(RandomInit{1, 2, 3}, ElementType::kF32, 5000);
  for (const Kind kind : {Kind::kSloped, Kind::kSpiky}) {
    const std::vector<float> got = floats_of(varied(drawn, ElementType::kF32, {kind, 7, 1, 2}));
    EXPECT_GE(std::ranges::min(got), 2);
    EXPECT_LT(std::ranges::max(got), 3);
    EXPECT_GT(std::ranges::count_if(got, [](float value) { return value < 2.25; }), 3000);
  }
}

TEST(Variations, AnyByteIsEveryFiniteValue) {
  const auto distinct = [](ElementType type) {
    const std::string bytes = varied(std::string(10000, '\0'), type, {Kind::kAnyByte, 1});
    return std::set(bytes.begin(), bytes.end()).size();
  };
  EXPECT_EQ(distinct(ElementType::kI8), 256);
  EXPECT_EQ(distinct(ElementType::kF8E4M3), 254);
}

TEST(Variations, KeepTheirBytesForTheSakeOfStoredPlans) {
  std::string all;
  for (const ElementType type : {ElementType::kF32, ElementType::kBF16, ElementType::kF16}) {
    for (const Kind kind : {Kind::kSloped, Kind::kSpiky, Kind::kGentle, Kind::kStirred})
      all += varied(generated(NormalInit{3}, type, 1000), type, {kind, 5, 4});
  }
  all += varied(std::string(400, '\0'), ElementType::kF32, {Kind::kFilled, 5});
  all += varied(std::string(400, '\0'), ElementType::kF8E5M2, {Kind::kAnyByte, 5});
  all += varied(std::string(400, '\0'), ElementType::kI32, {Kind::kStirred, 5});
  EXPECT_EQ(hex64(hash64(all)), "4654c2100c0c0792");
}

}  // namespace
}  // namespace ptxtune
