#pragma once

#include <optional>
#include <vector>

#include "gate/evaluator.hpp"
#include "gate/trouble.hpp"

/// The proof: which values and branches are the same in all threads, on every path at once. It never refuses.
namespace ptxtune::gate {

struct Proof {
  bool meets_barrier = false;
  std::optional<Trouble> doubt;  ///< Empty when every barrier met is reached by all threads together.
  std::vector<Reg> changed;      ///< The registers that may have been assigned.
};

/// Both leave in `registers` all that each may come to hold.
Proof prove_program(const Program& program, Evaluator& evaluator, std::vector<Value>& registers);
/// Covers the paths from the end of node `branch` to its join, for the `active` threads; null stands for all.
Proof prove_region(const Program& program, NodeId branch, Evaluator& evaluator, std::vector<Value>& registers,
                   const ThreadSet* active);

}  // namespace ptxtune::gate
