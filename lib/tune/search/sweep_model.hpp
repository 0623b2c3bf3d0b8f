#pragma once

#include "search/sweep_search.hpp"

namespace ptxtune::search {

/// The model search of a sweep. A configuration that is compiled costs little to try at another problem, so it keeps
/// the compilers busy with new ones, and the GPU with known ones. It proposes, in this order:
///
/// - the cells of an earlier run, `start` at every problem, and the favourites of `--from`;
/// - a problem's new best at the neighbouring problems;
/// - what the table of kernels lacks: it picks the table from results and hopeful forecasts, and tries the members
///   where they would serve and next to there;
/// - for each problem in turn, the configuration that is likeliest to win there, and first among those that are one
///   step from its best; see sweep_forecast.hpp.
///
/// A problem rests once a number of tries have brought it no gain, or nothing is left that could. The search ends when
/// all rest and the table lacks nothing.
std::unique_ptr<SweepSearch> make_sweep_model(std::vector<SweptSpace> spaces, const Options& options,
                                              const Selection& selection, unsigned compilers);

}  // namespace ptxtune::search
