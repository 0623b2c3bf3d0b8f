#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "formats/verdicts.hpp"

namespace ptxtune::exporter {

struct ExportSource {
  std::string name;  ///< For errors.
  Verdicts verdicts;
};

/// One run's answer.
struct Winner {
  std::string id;
  Config dims;
  double median_ms = 0;
  std::string gpu;
  int compute_capability = 0;  ///< 90 for "9.0"; 0 when unknown.
  ProblemValues problem;
  bool checked = false;
  bool replayed = false;
  std::vector<std::string> cautions;
  std::string note;
};

/// For a candidate that has a time.
Winner as_winner(const Verdicts& run, const Verdict& verdict);

/// The winners of one kernel. They have the same dimensions and problem constants, and differ in GPU or problem.
struct KernelWinners {
  std::string prefix;  ///< A lower-case identifier.
  std::vector<Winner> winners;
};

/// Sorted, so that the order of the sources does not matter. `prefix` replaces the kernel's name.
/// Throws Error with ExitCode::kNo for a run without a winner, and InputError for runs that do not fit together.
std::vector<KernelWinners> winners_of(const std::vector<ExportSource>& sources,
                                      const std::optional<std::string>& prefix = std::nullopt);

/// A macro or a CMake variable.
struct NamedValue {
  std::string name;
  DimValue value;
};

/// `SGEMM_TILE`, `SGEMM_TUNED_ID` and so on; `SGEMM_0_TILE` when the kernel has several winners.
std::vector<NamedValue> constants_of(const KernelWinners& kernel, std::size_t index);

/// What the names of constants_of() start with: `SGEMM` or `SGEMM_0`.
std::string constants_stem(const KernelWinners& kernel, std::size_t index);

/// The cautions and notes of all the kernel's runs, a sentence a line, with no text from the files.
std::vector<std::string> caution_lines(const KernelWinners& kernel);

}  // namespace ptxtune::exporter
