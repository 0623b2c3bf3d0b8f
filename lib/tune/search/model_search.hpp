#pragma once

#include <memory>
#include <vector>

#include "search/search.hpp"

namespace ptxtune::search {

/// The search that learns from outcomes. It proposes, in this order:
///
/// - SweptSpace::first at every problem;
/// - a problem's new best at the neighbouring problems;
/// - what the table of kernels lacks: its members where they would serve, and next to there;
/// - the openers of a warm start;
/// - for each problem in turn, the configuration that is likeliest to win there; see forecast.hpp. One that was
/// compiled
///   ahead comes before a new one that is barely more promising.
///
/// A single problem has no neighbours, and its table is its best, so the second and third never find anything.
/// Several problems compete for the GPU: each rests once a number of tries have brought it no gain, or nothing is left
/// that could. The search ends when all rest and the table lacks nothing.
std::unique_ptr<Search> make_model_search(std::vector<SweptSpace> spaces, const Options& options,
                                          const Selection& selection, unsigned compilers);

}  // namespace ptxtune::search
