#pragma once

#include <string>
#include <vector>

#include "export/export.hpp"
#include "export/tuning.hpp"
#include "export/winners.hpp"

namespace ptxtune::exporter {

/// What a format is given.
struct Job {
  const Request& request;
  std::vector<Tuning> tunings;  ///< One, unless the format joins runs.

  /// Each problem of each, with its chosen candidate in the winner's place.
  [[nodiscard]] std::vector<ExportSource> sources() const;
  /// Refuses a run that has no winner, or whose winner may not ship.
  [[nodiscard]] std::vector<KernelWinners> winners() const { return winners_of(sources(), request.prefix); }
};

/// For C99 and C++: macros, a table of the winners, and functions that choose from it.
std::string write_header(Job& job);
/// Variables, and a list for target_compile_definitions().
std::string write_cmake(Job& job);
/// C++17, with the machine code inside.
std::string write_launcher(Job& job);
/// The table for other languages. With formulas, it also says how to launch each kernel, and where its code is.
std::string write_json(Job& job);
/// A unified diff that gives the knobs in the source the winner's values.
std::string write_patch(Job& job);
std::string write_t4(Job& job);
std::string write_launchbound(Job& job);

/// Leaves out unsafe candidates and those that were not run. What T4 has no field for goes in `metadata.ptxtune`.
Json as_t4(const Verdicts& verdicts);
/// launchbound's `results.v1`. Leaves out the same, and what the planner excluded.
Json as_launchbound_results(const Verdicts& verdicts);

}  // namespace ptxtune::exporter
