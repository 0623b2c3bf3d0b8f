#include "arrays/tolerance.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "formats/data.hpp"
#include "formats/input_sets.hpp"

namespace ptxtune {
namespace {

std::string normal_bytes(ElementType type, std::uint64_t len, double mean, double deviation) {
  return initial_bytes({.type = type, .init = NormalInit{7, mean, deviation}}, len, PlanFolder({}));
}

double atol_of(ElementType type, std::string_view bytes, double noise = 0) {
  return scaled_atol(type, magnitudes_of(type, bytes), noise);
}

TEST(SecondInputs, StayInTheirRangeAndMakeLongSumsDiffer) {
  constexpr std::size_t kWidth = 64;
  constexpr std::size_t kTerms = 4096;
  const auto column_means = [](InputSet inputs, double min) {
    const Buffer buffer = with_inputs({{"x", ElementType::kF64, 0L, Role::kIn, RandomInit{7, min, 1}}}, inputs).at(0);
    std::vector<double> values(kWidth * kTerms);
    initial_bytes(buffer, values.size(), PlanFolder({}))
        .copy(reinterpret_cast<char*>(values.data()), 8 * values.size());
    EXPECT_GE(std::ranges::min(values), min);
    EXPECT_LT(std::ranges::max(values), 1);
    std::vector<double> means(kWidth);
    for (std::size_t i = 0; i < values.size(); ++i) means[i % kWidth] += values[i] / kTerms;
    return means;
  };
  EXPECT_THAT(column_means(InputSet::kPlanned, 0), testing::Each(testing::DoubleNear(0.5, 0.02)));
  const std::vector<double> second = column_means(InputSet::kSecond, 0);
  EXPECT_THAT(second, testing::Each(testing::Lt(0.47)));
  for (std::size_t i = 1; i < kWidth; ++i) EXPECT_GT(std::abs(second[i] / second[i - 1] - 1), 0.1) << i;
  EXPECT_THAT(column_means(InputSet::kSecond, -1), testing::Each(testing::DoubleNear(0, 0.04))) << "sums still cancel";
}

TEST(Normal, HasItsMeanDeviationAndTailsAndAlwaysTheSameBytes) {
  constexpr std::size_t kCount = 200'000;
  std::vector<double> values(kCount);
  normal_bytes(ElementType::kF64, kCount, 3, 2).copy(reinterpret_cast<char*>(values.data()), kCount * sizeof(double));
  double sum = 0, squares = 0, beyond_two = 0;
  for (const double value : values) {
    sum += value;
    squares += (value - 3) * (value - 3);
    beyond_two += std::abs(value - 3) > 4 ? 1 : 0;
  }
  EXPECT_NEAR(sum / kCount, 3, 0.02);
  EXPECT_NEAR(std::sqrt(squares / kCount), 2, 0.02);
  EXPECT_NEAR(beyond_two / kCount, 0.0455, 0.002);
  EXPECT_EQ(hex64(hash64(bytes_of(values))), "b307007ee8e273d5");
  EXPECT_EQ(normal_bytes(ElementType::kI8, 4096, 0, 127).size(), 4096) << "kept inside the type";
  EXPECT_THROW(normal_bytes(ElementType::kF16, 1, 0, 1e6), InputError);
  EXPECT_THROW(normal_bytes(ElementType::kF32, 1, 0, 0), InputError);
}

TEST(ScaledTolerance, FollowsTheMagnitudeInEveryFloatType) {
  for (const ElementType type : {ElementType::kF16, ElementType::kBF16, ElementType::kF32, ElementType::kF64}) {
    const double unit = atol_of(type, normal_bytes(type, 4096, 0, 1));
    EXPECT_GT(unit, default_tolerance(type).rtol / 4);
    EXPECT_LT(unit, default_tolerance(type).rtol * 2);
    for (const double size : type == ElementType::kF16 ? std::array{1e-4, 1e4} : std::array{1e-9, 1e9}) {
      EXPECT_NEAR(atol_of(type, normal_bytes(type, 4096, 0, size)) / size, unit, unit / 8) << name_of(type);
    }
  }
}

TEST(ScaledTolerance, IsNotLoosenedBySentinelsOrOutliersNorTightenedByStrays) {
  const std::string plain = normal_bytes(ElementType::kF32, 256, 0, 1);
  const double atol = atol_of(ElementType::kF32, plain);
  const auto with = [&](const std::vector<float>& more) {
    return atol_of(ElementType::kF32, plain + std::string(bytes_of(more)));
  };
  for (const float sentinel : {FLT_MAX, -FLT_MAX, -1e9F, 999.F, 50.F, HUGE_VALF, 0.F}) {
    EXPECT_NEAR(with(std::vector<float>(100'000, sentinel)), atol, atol / 10) << sentinel;
  }
  EXPECT_NEAR(with({1e4F, 1e7F, 1e12F, 1e30F, 30.F}), atol, atol / 10);
  EXPECT_NEAR(with({1e-12F, 1e-30F}), atol, atol / 10);
  EXPECT_NEAR(atol_of(ElementType::kF32, plain + normal_bytes(ElementType::kF32, 4096, -1e4, 1)), atol, atol / 10)
      << "a mask";
  EXPECT_LT(atol_of(ElementType::kF32, bytes_of(std::array{FLT_MAX, FLT_MAX, 1.F})), 1e-4);
}

TEST(ScaledTolerance, NeverLetsZerosPassHoweverNoisyOrTiny) {
  EXPECT_LT(atol_of(ElementType::kF16, bytes_of(std::array<std::uint16_t, 2>{1, 1})),
            to_double(ElementType::kF16, 1) / 2);
  const std::string values = normal_bytes(ElementType::kF32, 256, 0, 1);
  EXPECT_DOUBLE_EQ(atol_of(ElementType::kF32, values, 1e-3), 4e-3);
  EXPECT_LT(atol_of(ElementType::kF32, values, 100), 0.02);
  EXPECT_EQ(atol_of(ElementType::kF32, std::string(64, '\0')), 0);
}

}  // namespace
}  // namespace ptxtune
