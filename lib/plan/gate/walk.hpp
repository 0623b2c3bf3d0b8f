#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gate/evaluator.hpp"
#include "gate/trouble.hpp"

namespace ptxtune::gate {

/// Runs the threads of the evaluator's blocks through the program, for at most `steps`. A refusal from here is a
/// witness: it lies on a path that those threads take whatever the data. Where a branch is unknown, the proof
/// covers the paths up to its join.
std::optional<Trouble> walk(const Program& program, Evaluator& evaluator, std::vector<Value> registers,
                            std::uint64_t steps);

}  // namespace ptxtune::gate
