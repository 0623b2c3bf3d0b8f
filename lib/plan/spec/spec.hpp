#pragma once

#include <any>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compile/choice.hpp"
#include "space/space.hpp"
#include "spec/kernel_spec.hpp"
#include "spec/node.hpp"

namespace ptxtune::spec {

struct WorkloadSpec {
  std::string kind;
  Node table;  ///< The whole `[workload]` table, which the workload reads.
  std::optional<std::filesystem::path> input;
  std::vector<std::string> options;  ///< Compiler options, added to the workload's own.
  std::any already_read;             ///< What the workload has read to complete its space, so that it need not again.
};

/// A whole program, whose launches are recorded. Paths and commands start from `folder`.
struct ProgramSpec {
  std::filesystem::path folder;
  std::vector<std::string> sources;  ///< nvcc makes a.out of them, unless there is a `build`.
  std::vector<std::string> options;
  std::vector<std::string> build;
  std::vector<std::string> run;
  std::vector<std::string> entries;  ///< The kernels of interest; empty for all that the dimensions change.
  double timeout_s = 0;              ///< For one run; 0 follows the program as written.
  std::vector<Node> scratch;         ///< Names of buffers, as are the keys of the next.
  std::vector<Node> types;
  CheckSpec check;
  Place place;
  std::vector<std::filesystem::path> files;  ///< Its sources and own headers; settle() finds them, and the next.
  std::vector<Knob> knobs;
};

/// How `tune` searches where its flags do not say.
struct SearchDefaults {
  std::optional<std::string> strategy;
  std::optional<std::uint64_t> evals;
  std::optional<double> budget_s;
};

/// What a TOML spec or a T1 file says of one problem. A reader only fills it in; see spec/settle.hpp for what comes
/// next.
struct Spec {
  std::filesystem::path file;
  std::string kernel;  ///< The name in IDs.
  std::optional<std::string> arch;
  compile::Choice compiler = compile::Choice::kAuto;
  space::Definition space;  ///< Its constants are the `[problem]`.
  Config strings;           ///< The constants that are strings.
  Config floats;
  Constants fixed_problem;  ///< Recorded with those, but no expression or `--set` sees them.
  double weight = 1;        ///< Among the problems of a sweep.
  std::optional<Config> start;
  Place start_place;
  MeasureSettings measure;
  SearchDefaults search;
  std::variant<KernelSpec, WorkloadSpec, ProgramSpec> subject;

  [[nodiscard]] ProblemValues problem() const;
  /// False when all its code is PTX, so that no compiler is needed.
  [[nodiscard]] bool has_source() const;
};

/// Calls `action`. Where the problem is one of several, an InputError names it.
template <typename Action>
auto for_problem(const ProblemValues& problem, std::size_t problems, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    if (problems == 1) throw;
    throw InputError("{}\nin the problem {}", error.what(), config_text(problem));
  }
}

}  // namespace ptxtune::spec
