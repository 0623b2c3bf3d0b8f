#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/plan.hpp"
#include "formats/plan_files.hpp"
#include "input/json.hpp"

namespace ptxtune::report {

struct FieldChange {
  std::string field;  ///< "grid", "args[2].value", "buffers[a].len".
  Json before;        ///< Null when the field is absent. A file stands as "content:" and its digest.
  Json after;
};

struct PlanEntry {
  std::string id;
  Config dims;
  std::string status;               ///< "candidate", or why it is excluded.
  std::vector<FieldChange> fields;  ///< Of one that changed.
};

/// The lists of entries are sorted by configuration.
struct PlanDiff {
  std::string kernel;
  std::vector<FieldChange> fields;  ///< Outside the candidates.
  std::vector<PlanEntry> added;
  std::vector<PlanEntry> removed;
  std::vector<PlanEntry> changed;
  std::size_t unchanged = 0;

  [[nodiscard]] bool equal() const { return fields.empty() && added.empty() && removed.empty() && changed.empty(); }
};

/// Files count by their contents, not their names. The order of candidates, buffers, checks and the like does not
/// count.
PlanDiff diff_plans(Plan before, const PlanFolder& old_folder, Plan after, const PlanFolder& new_folder);

}  // namespace ptxtune::report
