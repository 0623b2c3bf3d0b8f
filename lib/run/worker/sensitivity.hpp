#pragma once

#include <vector>

#include "worker/examiner.hpp"

/// How a kernel's outputs answer to changes of its inputs.
namespace ptxtune::worker {

/// A checking run on inputs that the user never saw. Those may make some outputs ill-conditioned, as a quotient is
/// whose divisor cancels, and two right kernels then differ by any amount. So an element that mismatches is excused
/// where changing the last bits of the inputs moves this kernel's own result about as far.
void check_allowing_for_rounding(Examiner& examiner, const Subject& subject, Poisons poisons);

/// After a run that mismatched: whether it is excused so.
bool rounding_explains(Examiner& examiner, const Subject& subject);

/// The same for the planned inputs. It must have repeated its outputs exactly, or a race could excuse itself.
bool cancelling_explains(Examiner& examiner, const Subject& subject);

/// Changes single elements of the plan's inputs in turn, up and down, starting with each buffer's last and first. The
/// examiner's basis must hold the subject's own outputs.
std::vector<Response> perturb(Examiner& examiner, const Subject& subject, const Plan& plan);

}  // namespace ptxtune::worker
