#pragma once

#include <cstddef>
#include <limits>
#include <vector>

/// Choosing a few kernels that serve many problems, each problem by the best of the few.
namespace ptxtune::stats {

inline constexpr std::size_t kMostCovered = 512;
/// The loss of a kernel that cannot serve a problem.
inline constexpr double kCannotServe = std::numeric_limits<double>::infinity();

/// By kernel, then by problem. A problem that no kernel can serve is passed over.
using Losses = std::vector<std::vector<double>>;

/// At most `most` kernels with the lowest worst loss, and among such sets a low total. Where so few cannot serve every
/// problem, the fewest that can. The search is exact unless it grows long; then it keeps the best set that it has seen.
std::vector<std::size_t> best_cover(const Losses& losses, std::size_t most);

/// The fewest kernels that keep every loss within `limit`, which each problem's best kernel must meet.
std::vector<std::size_t> smallest_cover(const Losses& losses, double limit);

}  // namespace ptxtune::stats
