#pragma once

#include <string>
#include <vector>

#include "formats/answer.hpp"

namespace ptxtune::report {

/// In words, each output that is gone or has changed by more than rounding. Two right results may each be a whole
/// tolerance from the truth, so they may differ by both runs' tolerances together.
std::vector<std::string> changed_answers(const std::vector<Answer>& before, const std::vector<Answer>& after);

}  // namespace ptxtune::report
