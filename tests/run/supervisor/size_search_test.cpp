#include "supervisor/size_search.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace ptxtune::supervisor {
namespace {

using Rule = std::function<bool(std::int64_t)>;

struct Searched {
  Span span;
  int failures = 0;
};

/// For a kernel that is right where `is_right` says, and whose constraints are `is_allowed`.
Searched search(const std::vector<std::int64_t>& tuned, const Rule& is_right, bool is_start = false,
                const Rule& is_allowed = nullptr) {
  Searched found;
  SizeSearch::Subject subject{.is_start = is_start, .can_go_beyond = true, .knows_end = true};
  subject.try_at = [&](std::int64_t value) {
    if (is_allowed && !is_allowed(value)) return Trials::Result::kUnfit;
    found.failures += is_right(value) ? 0 : 1;
    return is_right(value) ? Trials::Result::kPassed : Trials::Result::kFailed;
  };
  std::ranges::copy_if(tuned, std::back_inserter(subject.right), is_right);
  subject.own = subject.right.front();
  const ProbedRange range = range_to_probe("n", tuned, 1, 1);
  found.span = SizeSearch(range, subject).find();
  return found;
}

TEST(SizeSearch, AKernelThatIsAlwaysRightGetsTheWholeRange) {
  EXPECT_EQ(search({256, 4096}, [](auto) { return true; }).span, (Span{1, 4096, 1}));
  EXPECT_EQ(search(
                {256, 4096}, [](auto) { return true; }, true)
                .span,
            Span{});
}

TEST(SizeSearch, EachTileIsFoundWithAFewFailures) {
  for (std::int64_t tile = 2; tile <= 8192; tile *= 2) {
    const Searched found = search({16384, 65536}, [&](std::int64_t n) { return n % tile == 0; });
    EXPECT_EQ(found.span, (Span{tile, 65536, tile}));
    EXPECT_LE(found.failures, tile <= kUsualStep ? 1 : 4) << tile;
  }
  EXPECT_EQ(search({960, 3840}, [](std::int64_t n) { return n % 96 == 0; }).span, (Span{480, 3840, 480}));
}

TEST(SizeSearch, ConstraintsBoundItWithoutAFailure) {
  const auto is_allowed = [](std::int64_t n) { return n % 8 == 0 && n >= 1000 && n <= 3000; };
  const Searched found = search({2048, 8192}, is_allowed, false, is_allowed);
  EXPECT_EQ(found.failures, 0);
  EXPECT_EQ(found.span.multiple, 8);
  EXPECT_TRUE(found.span.holds(2040));
}

TEST(SizeSearch, NoSpanHoldsAWrongSize) {
  const std::vector<Rule> rules{[](std::int64_t n) { return n >= 100; },
                                [](std::int64_t n) { return n >= 1000; },
                                [](std::int64_t n) { return n <= 3000; },
                                [](std::int64_t n) { return n % 3 == 0 || n % 1024 == 0; },
                                [](std::int64_t n) { return n < 1024 || n % 1024 == 0; },
                                [](std::int64_t n) { return n < 2000 || n % 4 == 0; },
                                [](std::int64_t n) { return n % 64 < 48; },
                                [](std::int64_t n) { return n % 2 == 0 && n > 20; },
                                [](std::int64_t n) { return n % 32 != 1; },
                                [](std::int64_t n) { return std::has_single_bit(static_cast<std::uint64_t>(n)); }};
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    for (const bool is_start : {false, true}) {
      const Span span = search({1024, 2048, 16384}, rules[rule], is_start).span;
      std::int64_t wrong = 0;
      for (std::int64_t n = 1; n <= 32768 && wrong == 0; ++n) wrong = span.holds(n) && !rules[rule](n) ? n : 0;
      EXPECT_EQ(wrong, 0) << "rule " << rule << (is_start ? " as start" : "");
    }
  }
}

}  // namespace
}  // namespace ptxtune::supervisor
