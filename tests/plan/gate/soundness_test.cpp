#include <gtest/gtest.h>

#include <map>

#include "gate/gate.hpp"
#include "random_kernel.hpp"

namespace ptxtune::gate {
namespace {

using Style = RandomKernel::Style;

std::vector<Launch> launches_for(Style style) {
  if (style == Style::kTiled) return {{"k", {2, 1, 1}, {90, 1, 1}}, {"k", {3, 2, 1}, {25, 3, 1}}};
  return {{"k", {2, 1, 1}, {9, 3, 1}}, {"k", {1, 3, 1}, {2, 5, 1}}, {"k", {34, 1, 1}, {3, 1, 1}}};
}

/// Judges random kernels and checks each verdict by running every thread. Returns how often each was given.
std::map<Verdict, int> compare_with_running(Style style) {
  const bool hard = style == Style::kHard;
  const std::uint32_t kernels = style == Style::kTiled ? 2000 : 400;
  const std::vector<std::uint32_t> memories =
      hard ? std::vector<std::uint32_t>{0, 1, 29} : std::vector<std::uint32_t>{0};
  std::map<Verdict, int> counts;
  // --gtest_shuffle --gtest_repeat=N tries new kernels each time.
  const std::uint32_t first = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * kernels : 0;
  for (std::uint32_t seed = first; seed < first + kernels; ++seed) {
    const RandomKernel kernel(seed, style);
    const Judge judge(kernel.ptx());
    const std::uint32_t argument = seed % 11;
    for (Launch launch : launches_for(style)) {
      launch.arguments = {known_argument(argument, 4)};
      launch.pointers = {{.argument = 1}};
      launch.shared_bytes = RandomKernel::kSharedBytes;
      const Finding finding = judge.judge(launch);
      ++counts[finding.verdict];
      if (finding.verdict == Verdict::kCaveat && hard) continue;
      for (const std::uint32_t memory : memories) {
        EXPECT_EQ(finding.verdict, kernel.is_safe(launch, argument, memory) ? Verdict::kClean : Verdict::kRefused)
            << "seed " << seed << ", block " << launch.block[0] << ": " << finding.reason << "\n"
            << kernel.ptx();
      }
    }
  }
  return counts;
}

TEST(Soundness, DecidesEveryKernelThatUsesOnlyIndicesAndArguments) {
  std::map<Verdict, int> counts = compare_with_running(Style::kPlain);
  EXPECT_GT(counts[Verdict::kClean], 200);
  EXPECT_GT(counts[Verdict::kRefused], 200);
}

TEST(Soundness, DecidesQuotientsAndRemaindersOfTheBlockIndex) {
  std::map<Verdict, int> counts = compare_with_running(Style::kTiled);
  for (const Verdict verdict : {Verdict::kClean, Verdict::kRefused}) EXPECT_GT(counts[verdict], 100);
}

TEST(Soundness, NeverGuessesAboutDataOrEarlyReturns) {
  std::map<Verdict, int> counts = compare_with_running(Style::kHard);
  for (const Verdict verdict : {Verdict::kClean, Verdict::kCaveat, Verdict::kRefused}) EXPECT_GT(counts[verdict], 50);
}

}  // namespace
}  // namespace ptxtune::gate
