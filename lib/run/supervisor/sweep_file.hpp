#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/journal_file.hpp"
#include "formats/run_options.hpp"
#include "formats/sweep.hpp"

namespace ptxtune::supervisor {

/// The file that lists a sweep's verdicts, locked against other runs.
class SweepFile {
 public:
  /// Throws InputError, leaving the file untouched, when it holds anything but this sweep.
  SweepFile(const std::filesystem::path& output, const std::filesystem::path& plan_path, const SweepPlan& plan,
            const RunOptions& options);

  [[nodiscard]] std::filesystem::path verdicts_file(std::size_t problem) const {
    return results_.file.parent_path() / results_.sweep.problems[problem].verdicts;
  }
  /// Leaves a whole file there, so that there is one however the run ends.
  void begin() const;
  /// `chosen` is the table of kernels. Where it is empty or no longer holds, the verdicts decide.
  const SweepResults& finish(std::vector<Verdicts> runs, const std::vector<std::optional<std::string>>& chosen);

 private:
  SweepResults results_;
  std::optional<JournalFile> lock_;
  bool lists_these_problems_ = false;
};

}  // namespace ptxtune::supervisor
