#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/journal_file.hpp"
#include "formats/results.hpp"
#include "formats/run_options.hpp"

namespace ptxtune::supervisor {

/// What a run's problems come to together, locked against other runs.
class ResultsFile {
 public:
  /// Throws InputError, leaving the output untouched, when it holds other results.
  ResultsFile(const std::filesystem::path& output, const PlanList& plans, const RunOptions& options);

  [[nodiscard]] const RunFiles& files() const { return files_; }
  /// Leaves a whole file there, so that there is one however the run ends.
  void begin() const;
  /// `chosen` is the table of kernels. Where it is empty or no longer holds, the verdicts decide.
  const Results& finish(std::vector<Verdicts> runs, const std::vector<std::optional<std::string>>& chosen);

 private:
  RunFiles files_;
  Results results_;
  std::optional<JournalFile> lock_;
  bool lists_these_problems_ = false;
};

}  // namespace ptxtune::supervisor
