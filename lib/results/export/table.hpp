#pragma once

#include <optional>
#include <string>
#include <vector>

#include "export/tuning.hpp"

namespace ptxtune::exporter {

/// The loss of `start` where it was not tried, which makes it the last resort.
inline constexpr double kUntriedStart = 1e30;

/// Where one of a kernel's launches was measured.
struct LaunchOrigin {
  std::size_t problem = 0;
  std::size_t position = 0;  ///< Among the candidate's launches.
};

/// One configuration in one family. Its terms read only the free constants and `sm_count`.
struct Kernel {
  std::string id;
  Config dims;
  std::size_t family = 0;
  std::size_t home = 0;  ///< A problem where it was right.
  bool is_start = false;
  std::vector<formulas::Term> constraints;
  formulas::Run run;                  ///< Empty without formulas. It lacks the `contents` that the caller gives.
  std::vector<LaunchOrigin> origins;  ///< By launch.
};

struct TunedProblem {
  ProblemValues values;
  std::size_t family = 0;
  std::size_t kernel = 0;
  /// By kernel. Nothing for one that may not serve next to this problem: it has no time here, or lost to `start`.
  std::vector<std::optional<double>> losses;
};

/// What to launch at which problem. templates/choose.inc has the rule for a problem that was not tuned.
struct Table {
  std::vector<std::string> free_constants;  ///< They may take any value.
  std::vector<ProblemValues> families;      ///< Each combination of the other constants that was tuned.
  std::vector<TunedProblem> problems;
  std::vector<Kernel> kernels;  ///< In each family, `start` comes last unless it was chosen.

  [[nodiscard]] bool is_text(const std::string& constant) const;
};

/// Every problem must have a chosen candidate. Without plans that all have formulas, no constant is free.
Table table_of(const Tuning& tuning, const std::vector<ProblemPlan>& plans);

}  // namespace ptxtune::exporter
