#include <cmath>

#include "arrays/digest.hpp"
#include "arrays/element_type.hpp"
#include "base/hash.hpp"
#include "support/programs.hpp"
#include "support/properties.hpp"

namespace ptxtune {
namespace {

using test::input_error_of;
using testing::HasSubstr;

using enum ElementType;

TEST(Element, HalfFloatsRoundToNearestEven) {
  EXPECT_EQ(to_bits(kF16, 1.0), 0x3C00);
  EXPECT_EQ(to_bits(kF16, 1 + 0x1p-11), 0x3C00);
  EXPECT_EQ(to_bits(kF16, 1 + 0x3p-11), 0x3C02);
  EXPECT_EQ(to_bits(kF16, 65519.0), 0x7BFF);
  EXPECT_EQ(to_bits(kF16, 65520.0), 0x7C00);
  EXPECT_EQ(to_bits(kF16, 1e300), 0x7C00);
  EXPECT_EQ(to_bits(kF16, -0x1p-24), 0x8001);
  EXPECT_EQ(to_bits(kF16, 0x1p-25), 0);
  EXPECT_EQ(to_bits(kBF16, 3.14159), 0x4049);
}

TEST(Element, EveryHalfFloatSurvivesADouble) {
  for (Bits bits = 0; bits <= 0xFFFF; ++bits) {
    for (const ElementType type : {kF16, kBF16}) {
      const double value = to_double(type, bits);
      ASSERT_TRUE(std::isnan(value) || to_bits(type, value) == bits) << bits;
    }
    const double widened = to_double(kF32, bits << 16U);
    ASSERT_TRUE(std::isnan(widened) ? std::isnan(to_double(kBF16, bits)) : widened == to_double(kBF16, bits)) << bits;
  }
}

TEST(Element, EightBitFloatsHaveTheirRangesAndSurviveADouble) {
  EXPECT_EQ(to_double(kF8E4M3, 0x7E), 448);
  EXPECT_EQ(to_double(kF8E4M3, 0x81), -0x1p-9);
  EXPECT_TRUE(std::isnan(to_double(kF8E4M3, 0x7F)));
  EXPECT_EQ(to_bits(kF8E4M3, 1.0625), 0x38);
  EXPECT_EQ(to_bits(kF8E4M3, 1.1875), 0x3A);
  EXPECT_EQ(to_double(kF8E5M2, 0x7B), 57344);
  EXPECT_EQ(to_bits(kF8E5M2, 1e6), 0x7C);
  for (Bits bits = 0; bits <= 0xFF; ++bits) {
    for (const ElementType type : {kF8E4M3, kF8E5M2}) {
      ASSERT_TRUE(std::isnan(to_double(type, bits)) || to_bits(type, to_double(type, bits)) == bits) << bits;
    }
  }
}

TEST(Element, IntegersMustFit) {
  EXPECT_THROW(to_bits(kBool, std::int64_t{2}), InputError);
  EXPECT_EQ(to_bits(kI8, std::int64_t{-128}), 0x80);
  EXPECT_EQ(element_text(kI8, 0x80), "-128");
  EXPECT_EQ(to_bits(kU64, 0x1p63), Bits{1} << 63U);
  EXPECT_THAT(input_error_of([] { to_bits(kI8, std::int64_t{128}); }), HasSubstr("128 does not fit the type i8"));
  EXPECT_THROW(to_bits(kU64, std::int64_t{-1}), InputError);
  EXPECT_THROW(to_bits(kU32, 1.5), InputError);
  EXPECT_THROW(to_bits(kI64, std::nan("")), InputError);
}

TEST(Digest, FollowsItsDefinition) {
  EXPECT_EQ(byte_digest("12345678\x05"), mix64(0x3837363534333231 + kGolden64) + mix64(5 + 2 * kGolden64) + mix64(9));
  const std::vector<std::uint64_t> cells{1, 2, 3};
  const auto chain = [](std::uint64_t first, std::uint64_t second) {
    return mix64((mix64(first) + kGolden64) ^ second);
  };
  EXPECT_EQ(row_hash(cells, std::vector<std::size_t>{4, 1, 4}), chain(0x100000002, 3));
  EXPECT_EQ(row_hash(cells, std::vector<std::size_t>{8, 4, 2}), chain(1, 0x200000003));
  EXPECT_EQ(row_hash({}, {}), 0);
}

TEST(Digest, DoesNotDependOnThePieces) {
  test::expect_property([](const std::vector<std::string>& pieces) {
    ByteDigest digest;
    std::string whole;
    for (const std::string& piece : pieces) {
      digest.add(piece);
      whole += piece;
    }
    RC_ASSERT(digest.value() == byte_digest(whole));
  });
}

}  // namespace
}  // namespace ptxtune
