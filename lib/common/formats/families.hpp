#pragma once

#include <string>
#include <vector>

#include "formats/plan.hpp"
#include "launch/formulas.hpp"

namespace ptxtune {

/// Sorts a sweep's problems into those that the same code and formulas serve.
struct Families {
  std::vector<std::string> free_constants;  ///< They differ within a family.
  /// By family, the values of the other constants. Floats and derived constants are left out, as they tell none apart.
  std::vector<ProblemValues> exact;
  std::vector<std::size_t> of_problem;
};

struct FormulatedPlan {
  const Plan& plan;
  const formulas::Formulas& formulas;
};

Families families_of(const std::vector<FormulatedPlan>& plans);

/// By family, its problems in the order in which they suit as the home of probes. The planner asks a reference command
/// around the first, so it and the runner must agree.
std::vector<std::vector<std::size_t>> homes_by_family(const Families& families,
                                                      const std::vector<FormulatedPlan>& plans);

/// For problems without formulas, each of which is a family of its own.
Families lone_families(const std::vector<ProblemValues>& problems);

Constants integers_of(const ProblemValues& problem);
/// The constants that are floats.
ProblemValues floats_of(ProblemValues problem);

}  // namespace ptxtune
