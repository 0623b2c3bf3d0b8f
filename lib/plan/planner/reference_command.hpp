#pragma once

#include <vector>

#include "base/clock.hpp"
#include "formats/plan.hpp"
#include "planner/caller.hpp"
#include "planner/output_folder.hpp"
#include "spec/kernel_spec.hpp"

namespace ptxtune::planner {

struct ReferenceProgram {
  const spec::CommandSpec& command;
  const Caller& caller;
};

/// Gives each check that lacks expected values those of the user's program, and stores them in the plan's folder.
///
/// The program gets two more arguments: a folder with NAME.npy for each buffer that has an `init` and with
/// problem.json, and a folder in which to write NAME.npy for each output. Where inputs are drawn from a seed it runs a
/// second time, so that finalists can be audited on a second set. `buffers` are those of one candidate.
void take_expected_values(const ReferenceProgram& program, const std::vector<Buffer>& buffers, Plan& plan,
                          OutputFolder& folder);

/// Also asks it about the problems that most kernels are probed at, as far as it answers. `candidate` is one of the
/// plan's, whose checks must have their files. `usual` is no less than what one run takes.
void take_expected_for_probes(const ReferenceProgram& program, const Candidate& candidate, Seconds usual, Plan& plan,
                              OutputFolder& folder);

}  // namespace ptxtune::planner
