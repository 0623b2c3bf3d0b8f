#include "arrays/likeness.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "base/files.hpp"

namespace ptxtune {
namespace {

constexpr std::size_t kRows = 12;

/// The sums of 48 terms in each row, in so many parts.
std::vector<float> parts_of_rows(std::size_t parts, bool rows_lead) {
  std::vector<float> sums(kRows * parts);
  for (std::size_t row = 0; row < kRows; ++row) {
    for (std::size_t term = 0; term < 48; ++term)
      sums[rows_lead ? row * parts + term % parts : term % parts * kRows + row] +=
          static_cast<float>(row * row + term + 1);
  }
  return sums;
}

bool are_kin(const std::vector<float>& got, const std::vector<float>& expected) {
  return are_partial_sums({ElementType::kF32, bytes_of(got), bytes_of(expected), {.rtol = 1e-4}});
}

TEST(PartialSums, MayDifferInLengthAlongEitherAxis) {
  for (const bool rows_lead : {true, false}) {
    for (const std::size_t parts : {1, 3, 8})
      EXPECT_TRUE(are_kin(parts_of_rows(parts, rows_lead), parts_of_rows(4, rows_lead)));
  }
}

TEST(PartialSums, OfAnotherLengthMustStayInTheirRows) {
  std::vector<float> swapped = parts_of_rows(3, true);
  std::swap_ranges(swapped.begin(), swapped.begin() + 3, swapped.end() - 3);
  EXPECT_FALSE(are_kin(swapped, parts_of_rows(4, true)));
}

TEST(PartialSums, AreNotAnArrayThatIsCutShort) {
  const std::vector<float> whole = parts_of_rows(4, true);
  EXPECT_FALSE(are_kin({whole.begin(), whole.end() - 4}, whole));
  EXPECT_FALSE(are_kin({}, whole));
}

}  // namespace
}  // namespace ptxtune
