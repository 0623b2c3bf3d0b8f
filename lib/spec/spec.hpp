#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "space/space.hpp"
#include "spec/kernel_spec.hpp"
#include "spec/node.hpp"

namespace ptxtune::spec {

struct WorkloadSpec {
  std::string kind;
  Node table;  ///< The whole `[workload]` table, which the workload reads.
  std::optional<std::filesystem::path> input;
  std::vector<std::string> options;  ///< Compiler options, added to the workload's own.
};

/// How `tune` searches where its flags do not say.
struct SearchDefaults {
  std::optional<std::string> strategy;
  std::optional<std::uint64_t> evals;
  std::optional<double> budget_s;
};

/// What a TOML spec or a T1 file says. A reader only fills it in; see spec/settle.hpp for what comes next.
struct Spec {
  std::filesystem::path file;
  std::string kernel;  ///< The name in IDs.
  std::optional<std::string> arch;
  space::Definition space;  ///< Its constants are the `[problem]`.
  Constants fixed_problem;  ///< Recorded with those, but no expression or `--set` sees them.
  std::optional<Config> start;
  Place start_place;
  MeasureSettings measure;
  SearchDefaults search;
  std::variant<KernelSpec, WorkloadSpec> subject;

  /// False when all its code is PTX, so that no compiler is needed.
  [[nodiscard]] bool has_source() const;
};

}  // namespace ptxtune::spec
