#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/journal_file.hpp"
#include "formats/serialize.hpp"
#include "formats/sweep.hpp"

/// Plans and results of any number of problems. On disk a single problem has plan.json and one file of verdicts, and
/// several have a list in each of those places. What is declared here hides that difference.
namespace ptxtune {

/// The results of a single problem, whose verdicts are in `file`.
Results results_of(Verdicts run, const std::filesystem::path& file = {});

/// Reads a file of verdicts, a sweep's file, or a folder with either. `read_run` reads a file that is not a sweep's.
Results read_results(const std::filesystem::path& path,
                     const std::function<Verdicts(const std::filesystem::path&)>& read_run = read_verdicts);

struct ListedFile {
  ProblemValues problem;
  std::filesystem::path file;
};
/// The files that `path` lists, without reading them. None where it is anything but such a list or its folder.
std::vector<ListedFile> listed_verdicts(const std::filesystem::path& path);
std::vector<ListedFile> listed_plans(const std::filesystem::path& path);

/// What a plan.json stands for. A single plan is one problem without a name; its kernel and constants may be empty
/// here, since only that plan has them.
struct PlanList {
  std::filesystem::path file;
  SweepPlan sweep{.problems = {PlannedProblem{}}};

  [[nodiscard]] std::size_t size() const { return sweep.problems.size(); }
  [[nodiscard]] std::filesystem::path plan_file(std::size_t problem) const;
  /// Nothing where the list lacks that problem. A single plan is taken for any.
  [[nodiscard]] std::optional<std::filesystem::path> plan_file_for(const ProblemValues& problem) const;
  /// Throws InputError unless `plan`, from plan_file(), is the one that the list says.
  void require_listed(std::size_t problem, const Plan& plan) const;
  /// read_plan() and require_listed().
  [[nodiscard]] Plan read(std::size_t problem) const;
};

/// For a plan, a sweep plan, or a folder with either. It reads no problem's plan.
PlanList read_plan_list(const std::filesystem::path& path);

/// Where the files of a run go.
class RunFiles {
 public:
  /// `output` is what the runner's -o names. Throws InputError where that cannot take these problems' results.
  RunFiles(const std::filesystem::path& output, SweepPlan plan);
  /// For other results of the same problems as `model`.
  RunFiles(const std::filesystem::path& output, const Results& model);
  /// As verdicts.json or sweep.json in `folder`.
  static RunFiles in_folder(const std::filesystem::path& folder, SweepPlan plan);

  [[nodiscard]] std::size_t size() const { return plan_.problems.size(); }
  /// The file that read_results() takes.
  [[nodiscard]] const std::filesystem::path& output() const { return output_; }
  [[nodiscard]] std::filesystem::path verdicts(std::size_t problem) const;
  [[nodiscard]] std::filesystem::path search_journal(std::size_t problem) const;
  /// Its part of the folder that --save-outputs names, if that names one.
  [[nodiscard]] std::optional<std::filesystem::path> outputs_folder(const std::optional<std::filesystem::path>& all,
                                                                    std::size_t problem) const;
  /// The folder that holds the problems' verdicts, where they have one to themselves.
  [[nodiscard]] std::optional<std::filesystem::path> verdicts_folder() const;

  /// Results that have these files and problems, and no runs yet. `plan_file` is the PlanList's, or empty.
  [[nodiscard]] Results blank_results(const std::filesystem::path& plan_file) const;
  /// The list that the output holds. Throws InputError where write_list() would replace anything but a list of this
  /// kernel's results.
  [[nodiscard]] std::optional<Sweep> earlier_list() const;
  /// Keeps other runs from the list for as long as `lock` lives. Each problem's verdicts have a lock of their own.
  void lock_list(std::optional<JournalFile>& lock) const;
  /// Atomic and synced. A single problem has no list, so that these three do nothing.
  void write_list(const Sweep& sweep) const;

 private:
  SweepPlan plan_;
  std::filesystem::path output_;
};

}  // namespace ptxtune
