#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "diff/plan_diff.hpp"
#include "diff/verdict_diff.hpp"
#include "input/json.hpp"
#include "report/document.hpp"

namespace ptxtune::report {

inline constexpr std::string_view kDiffSchema = "ptxtune.diff.v1";

/// A diff for people and for programs. `top` limits the document's tables, and never the JSON.
struct DiffReport {
  ExitCode code = ExitCode::kDone;
  std::string conclusion;  ///< One line.
  Document document;
  Json json;
};

DiffReport diff_report(const VerdictDiff& diff, std::size_t top);
DiffReport diff_report(const PlanDiff& diff, std::size_t top);

struct FolderDiff {
  struct File {
    std::string name;
    DiffReport report;
  };
  std::vector<File> files;
  std::vector<std::string> only_old;
  std::vector<std::string> only_new;
  bool are_plans = false;
};

/// Stands in a FolderDiff for two files that could not be compared.
DiffReport refusal_report(const Error& error);

/// Its exit code is the highest of its files'. A file that the new side lacks counts as 1, and so does a new plan.
DiffReport diff_report(const FolderDiff& diff);

}  // namespace ptxtune::report
