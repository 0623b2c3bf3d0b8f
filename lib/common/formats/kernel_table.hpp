#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/sweep.hpp"

/// The table of kernels: the few configurations that serve all of a sweep's problems.
namespace ptxtune {

/// By ID, how far above the winner's each score is: 0.05 is 5%.
using LossById = std::map<std::string, double, std::less<>>;

/// Only the winner has a loss of exactly 0. Empty without one.
LossById losses_of(const std::vector<const Verdict*>& candidates, const std::optional<std::string>& winner,
                   std::string_view objective);
LossById losses_of(const Verdicts& run);

/// The rows that `selection` keeps. `max_kernels` lowers the worst loss, counting each problem's by its share of the
/// greatest weight. `within_percent` holds for every problem, whatever its weight.
std::vector<std::size_t> select_rows(stats::Losses losses, const std::vector<double>& weights,
                                     const Selection& selection);

/// For each problem, the fastest member of the table; nothing where it has no winner.
std::vector<std::optional<std::string>> choose_kernels(const std::vector<LossById>& problems,
                                                       const std::vector<double>& weights, const Selection& selection);
/// Sets the sweep's `selection`, and each `chosen` from the verdicts as they stand.
void choose_kernels(Results& results, const Selection& selection);

/// Chooses again, among the candidates that are `allowed` for each problem. False, with nothing changed, where a
/// winner is not.
bool choose_kernels_among(Results& results, const std::function<bool(std::size_t, const std::string&)>& allowed);

/// The distinct chosen IDs, in the order of their first problems.
std::vector<std::string> kernels_of(const Sweep& sweep);

/// For a selection that limits the kernels of a single problem.
void warn_if_no_choice(const Selection& selection, std::size_t problems);

}  // namespace ptxtune
