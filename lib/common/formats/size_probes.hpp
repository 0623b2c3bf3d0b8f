#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/config.hpp"

/// Where a plan has the kernels that may ship checked, besides at the tuned problems. Nothing is timed there.
/// supervisor/coverage.hpp says how the runner goes through it.
namespace ptxtune {

/// The values of one constant.
struct ProbedRange {
  std::string constant;
  bool start_only = false;  ///< It was not swept, and no range was stated.
  std::int64_t from = 1;
  std::int64_t to = 1;
  std::int64_t around = 1;          ///< A round size, one tile or several, on whose two sides the steps are tried.
  std::vector<std::int64_t> steps;  ///< The divisibilities to try, in this order.
  bool operator==(const ProbedRange&) const = default;
};

/// What a reference command gave for a problem that is probed.
struct ExpectedAt {
  ProblemValues problem;
  std::map<std::string, std::string> files;  ///< By buffer, inside the plan's folder.
  bool operator==(const ExpectedAt&) const = default;
};

struct SizeProbes {
  std::vector<ProbedRange> ranges;
  std::vector<ExpectedAt> expected;
  bool operator==(const SizeProbes&) const = default;
};

/// The steps that every range starts with end here. The larger ones are only for a kernel that fails these.
inline constexpr std::int64_t kUsualStep = 64;
/// So many values must pass for a step to. Two neighbouring odd multiples have no other factor in common.
inline constexpr std::size_t kValuesOfAStep = 2;

/// For a constant with these tuned values, which is to be served from `from` to `to`, and at those.
ProbedRange range_to_probe(std::string constant, const std::vector<std::int64_t>& tuned, std::int64_t from,
                           std::int64_t to);

/// A few odd multiples of `step` up to `most`, the nearest to `around` first.
std::vector<std::int64_t> awkward_values(std::int64_t around, std::int64_t step, std::int64_t most);

/// One step more than a tile that is larger than `around`, where the range has room for a few of those.
std::int64_t past_a_large_tile(const ProbedRange& range, std::int64_t step);

/// The greatest odd multiple of `step` up to `most`; below 1 where there is none.
std::int64_t odd_multiple_up_to(std::int64_t most, std::int64_t step);

/// The problem's floats at other values. A kernel may pass over a term whose factor is 0 or 1. A little less keeps a
/// share or a rate what it is.
ProblemValues other_floats(const ProblemValues& problem);

/// How badly a tuned problem suits as the one whose constants are varied. Small sizes hide faults, large ones are slow,
/// and odd ones are too much for some kernels.
double cost_as_home(const ProblemValues& problem, const std::vector<ProbedRange>& ranges);

}  // namespace ptxtune
