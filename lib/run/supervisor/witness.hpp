#pragma once

#include <optional>
#include <string>

#include "formats/verdicts.hpp"
#include "supervisor/candidate_table.hpp"

/// Who bears out a candidate's outputs, in a plan with a plain reference (Reference::Kind::kPlain).
///
/// Agreeing with oneself shows nothing. So a candidate that ran the code which gave the expected values is not
/// `checked`, until one with other code agrees. The trace's `checked_against` is left as the plan has it only where the
/// plain reference was the witness, and otherwise says "other configurations" or "nothing".
namespace ptxtune::supervisor {

/// Completes a verdict from the worker. `stand_in` has taken the plain reference's place, or is null.
void name_witness(Verdict& verdict, const Candidate& candidate, const Candidate* stand_in);

/// Once any right candidate is checked, it is the witness of those that had none.
void corroborate(CandidateTable& table);

/// Corrects `check` and `reference` where the plain reference was nobody's witness. A resumed run may not know the ID
/// of the `stand_in`.
void describe_witnesses(Verdicts& verdicts, const std::optional<std::string>& stand_in);

/// The note for a plain reference that could not run.
std::string plain_failure_text(const Verdict& failure);

}  // namespace ptxtune::supervisor
