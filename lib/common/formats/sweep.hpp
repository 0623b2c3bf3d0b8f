#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/verdicts.hpp"
#include "stats/cover.hpp"

/// A sweep tunes one kernel for several problems. Each problem has an ordinary plan and ordinary verdicts; the two
/// files here list those.
namespace ptxtune {

inline constexpr std::string_view kSweepPlanSchema = "ptxtune.sweep-plan.v1";
inline constexpr std::string_view kSweepSchema = "ptxtune.sweep.v1";
inline constexpr std::size_t kMaxProblems = stats::kMostCovered;
inline constexpr std::uint64_t kMaxSweepBytes = 4U << 20U;

struct PlannedProblem {
  ProblemValues problem;
  double weight = 1;
  std::string name;  ///< "m=16,n=32": the constants that vary, fit to be part of a file's name. A single one has none.

  /// In the sweep plan's folder, so that all share their code and data files.
  [[nodiscard]] std::string plan_file() const { return "plan." + name + ".json"; }
  bool operator==(const PlannedProblem&) const = default;
};

/// It stands where a single problem's plan.json would.
struct SweepPlan {
  std::string kernel;
  std::vector<PlannedProblem> problems;
  bool operator==(const SweepPlan&) const = default;
};

/// How few kernels are to serve a sweep. With neither, each problem has its own winner.
struct Selection {
  std::optional<std::uint32_t> max_kernels;
  std::optional<double> within_percent;

  [[nodiscard]] bool limits() const { return max_kernels || within_percent; }
  bool operator==(const Selection&) const = default;
};

struct SweptProblem {
  ProblemValues problem;
  double weight = 1;
  std::string verdicts;               ///< Relative to the sweep's file.
  std::optional<std::string> chosen;  ///< Its member of the table of kernels; nothing where no candidate is right.
  bool operator==(const SweptProblem&) const = default;
};

struct Sweep {
  std::string kernel;
  std::string plan;  ///< The sweep plan's file, relative to this one; empty where that is not known.
  std::optional<Shard> shard;
  std::optional<SearchInfo> search;
  Selection selection;
  bool complete = false;
  bool budget_exhausted = false;
  std::vector<SweptProblem> problems;
  bool operator==(const Sweep&) const = default;
};

/// What a run found, for one problem or many. results.hpp reads it.
struct Results {
  std::filesystem::path file;
  Sweep sweep;
  std::vector<Verdicts> runs;  ///< By problem.

  [[nodiscard]] std::filesystem::path verdicts_file(std::size_t problem) const {
    return file.parent_path() / sweep.problems.at(problem).verdicts;
  }
  [[nodiscard]] bool has_every_winner() const {
    return std::ranges::all_of(runs, [](const Verdicts& run) { return run.best.has_value(); });
  }
};

/// The constants that are not the same in all these problems.
std::vector<std::string> swept_names(const std::vector<ProblemValues>& problems);
/// For each problem, those constants alone.
std::vector<ProblemValues> swept_values(const std::vector<ProblemValues>& problems);
/// For each problem, its PlannedProblem::name.
std::vector<std::string> problem_names(const std::vector<ProblemValues>& problems);

template <typename Listed>
std::vector<ProblemValues> values_of(const std::vector<Listed>& problems) {
  std::vector<ProblemValues> values;
  values.reserve(problems.size());
  for (const Listed& one : problems) values.push_back(one.problem);
  return values;
}

/// The sweep plan that `path` is, or that this folder holds as plan.json. Nothing for any other file.
std::optional<SweepPlan> read_if_sweep_plan(const std::filesystem::path& path);
SweepPlan sweep_plan_from_json(const Json& json, std::string_view origin);
Json as_json(const SweepPlan& plan);

/// The sweep's file that `path` is, or that this folder holds as sweep.json. Nothing for any other file. Where a folder
/// has verdicts.json too, its plan.json tells which of them is current.
std::optional<std::filesystem::path> find_sweep(const std::filesystem::path& path);
/// These throw InputError.
Sweep read_sweep(const std::filesystem::path& file);
Results read_sweep_results(const std::filesystem::path& file);
/// The sweep that an output holds, if there is such a file. Throws InputError for anything but a sweep of `kernel`.
std::optional<Sweep> read_replaceable_sweep(const std::filesystem::path& file, const std::string& kernel);
/// Sets what the sweep repeats from its verdicts: how it was searched, and whether it is complete.
void sum_up(Results& results);
/// Atomic and synced.
void write_sweep(const std::filesystem::path& file, const Sweep& sweep);

/// The file that `-o` names for a sweep: itself, or sweep.json in it where it is a folder or has no extension.
std::filesystem::path sweep_output(const std::filesystem::path& output);
/// The folder of the verdicts that the sweep in `file` lists.
inline std::filesystem::path verdicts_folder(const std::filesystem::path& file) {
  return file.parent_path() / file.stem();
}
/// Where the sweep in `file` keeps a problem's verdicts, relative to it: "sweep/m=16.json" for sweep.json.
std::string verdicts_path(const std::filesystem::path& file, const std::string& problem_name);

}  // namespace ptxtune
