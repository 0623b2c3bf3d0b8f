#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/sweep.hpp"
#include "report/export/winners.hpp"
#include "spec/formulas.hpp"

/// Turns results into something that a program calls: a table of kernels, and a launcher.
namespace ptxtune::ship {

/// A sweep's results. A single run is a sweep of one problem.
struct Tuning {
  std::string name;  ///< As the user gave it.
  bool is_sweep = false;
  SweepResults results;
  std::filesystem::path plan;  ///< The plan, or the sweep plan. It may not exist.

  [[nodiscard]] std::filesystem::path verdicts_file(std::size_t problem) const;
  /// That problem's run, with this candidate in the winner's place.
  [[nodiscard]] report::ExportSource source(std::size_t problem, const std::optional<std::string>& id) const;
  /// Each problem's run, with its chosen candidate in the winner's place.
  [[nodiscard]] std::vector<report::ExportSource> sources() const;
  /// False for a candidate that lacks its audit for that problem.
  [[nodiscard]] bool may_ship(std::size_t problem, const std::string& id) const;
};

/// Takes whatever interchange::read_results() does, and a sweep. `plan` replaces the one beside the results.
/// A `selection` that limits anything replaces the sweep's own.
Tuning read_tuning(const std::filesystem::path& path, const std::optional<std::filesystem::path>& plan,
                   const Selection& selection);

struct ProblemPlan {
  std::filesystem::path file;
  Plan plan;
  std::optional<formulas::Formulas> formulas;
};

/// By problem; empty where the plan does not exist. Throws InputError for a plan of another kernel or problem.
std::vector<ProblemPlan> read_plans(const Tuning& tuning);

/// Why these plans do not say how to launch the kernel, and what to do about it. Nothing where they do.
std::optional<std::string> why_no_formulas(const Tuning& tuning, const std::vector<ProblemPlan>& plans);

/// All the problems as one run, for formats that hold only one. The constants that vary become dimensions.
Verdicts as_one_run(const Tuning& tuning);

}  // namespace ptxtune::ship
