#pragma once

#include <optional>
#include <vector>

#include "formats/families.hpp"

/// Takes a candidate to a problem that was not planned, by its plan's formulas.
namespace ptxtune {

/// Gives a configuration's dimensions, and then a problem's constants.
expr::Lookup lookup_in(const Config& dims, const ProblemValues& problem);

/// The problem with these values, and with its derived constants worked out again. Throws InputError.
ProblemValues moved_to(ProblemValues problem, const ProblemValues& values, const formulas::Formulas& formulas);

/// For each of `launches`, the candidate's launch that came of it at this problem. Null where `when` left it out.
std::vector<const Launch*> launches_from(const std::vector<formulas::Launch>& launches, const Candidate& candidate,
                                         const ProblemValues& problem);

/// Takes over what only the planner could learn, from the code: the PTX's names of the variables, and which textures
/// need an array.
void take_what_the_code_showed(formulas::Launch& launch, const Launch& measured);

/// All the buffers of one of the plan's candidates, at another problem. Nothing where given data has another length,
/// or a formula has no value there.
std::optional<std::vector<Buffer>> buffers_at(const FormulatedPlan& home, const Candidate& candidate,
                                              const ProblemValues& problem);

/// The candidate there, with those buffers as its own. `code` has an entry for each of `launches`, as launches_from()
/// gives it. Nothing also where a constraint that held at home forbids it, or it needs a launch that has no code.
std::optional<Candidate> candidate_at(const FormulatedPlan& home, const Candidate& candidate,
                                      const std::vector<formulas::Launch>& launches,
                                      const std::vector<const Launch*>& code, const ProblemValues& problem);

}  // namespace ptxtune
