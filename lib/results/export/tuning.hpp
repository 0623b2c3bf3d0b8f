#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "export/winners.hpp"
#include "formats/sweep.hpp"
#include "launch/formulas.hpp"

namespace ptxtune::exporter {

/// The results of one problem or many, and where their plan is.
struct Tuning {
  std::string name;  ///< As the user gave it.
  Results results;
  std::filesystem::path plan;  ///< The plan, or the sweep plan. It may not exist.

  /// That problem's run, with this candidate in the winner's place.
  [[nodiscard]] ExportSource source(std::size_t problem, const std::optional<std::string>& id) const;
  /// Each problem's run, with its chosen candidate in the winner's place.
  [[nodiscard]] std::vector<ExportSource> sources() const;
  /// False for a candidate that lacks its audit for that problem.
  [[nodiscard]] bool may_ship(std::size_t problem, const std::string& id) const;
};

/// Takes whatever interchange::read_any_results() does. `plan` replaces the one beside the results.
/// A `selection` that limits anything replaces the sweep's own.
Tuning read_tuning(const std::filesystem::path& path, const std::optional<std::filesystem::path>& plan,
                   const Selection& selection);

struct ProblemPlan {
  std::filesystem::path file;
  Plan plan;
  std::optional<formulas::Formulas> formulas;

  /// Null where the plan lacks it.
  [[nodiscard]] const Candidate* candidate(const std::string& id) const;
};

/// By problem; empty where the plan does not exist. Throws InputError for a plan of another kernel or problem.
std::vector<ProblemPlan> read_plans(const Tuning& tuning);

/// Why these plans do not say how to launch the kernel, and what to do about it. Nothing where they do.
std::optional<std::string> why_no_formulas(const Tuning& tuning, const std::vector<ProblemPlan>& plans);

void warn_without_formulas(const Tuning& tuning, const std::vector<ProblemPlan>& plans);

/// All the problems as one run, for formats that hold only one. The constants that vary become dimensions.
Verdicts as_one_run(const Tuning& tuning);

}  // namespace ptxtune::exporter
