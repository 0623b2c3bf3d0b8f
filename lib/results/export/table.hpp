#pragma once

#include <optional>
#include <string>
#include <vector>

#include "export/tuning.hpp"
#include "formats/families.hpp"

namespace ptxtune::exporter {

/// Where one of a kernel's launches was measured.
struct LaunchOrigin {
  std::size_t problem = 0;
  std::size_t position = 0;  ///< Among the candidate's launches.
};

/// Something that must hold for a kernel to serve.
struct Need {
  formulas::Term holds;
  std::string words;  ///< Completes "it needs ...".
};

/// One configuration in one family. Its terms read only the free constants, the floats and `sm_count`.
struct Kernel {
  std::string id;
  Config dims;
  std::size_t family = 0;
  std::size_t home = 0;  ///< A problem where it was right.
  bool is_start = false;
  bool was_probed = false;
  Service service;
  /// Its service's sizes, the constraints and the limits of a launch. None counts at a problem where it has a time.
  std::vector<Need> needs;
  std::vector<formulas::NamedTerm> derived;
  formulas::Run run;                  ///< Empty without formulas. It lacks the `contents` that the caller gives.
  std::vector<LaunchOrigin> origins;  ///< By launch.

  /// In bytes.
  [[nodiscard]] std::uint32_t alignment_of(const formulas::Buffer& buffer) const;
};

/// How a kernel did at a tuned problem.
struct Showing {
  std::optional<double> loss;
  bool is_ruled_out = false;  ///< It failed there, a constraint forbids it, or it is of another family.
};

struct TunedProblem {
  ProblemValues values;
  std::size_t family = 0;
  std::optional<std::size_t> kernel;  ///< The chosen one.
  std::vector<Showing> showings;      ///< By kernel.
};

/// What to launch at which problem. templates/choose.inc has the rule.
struct Table {
  Families families;
  std::vector<TunedProblem> problems;
  std::vector<Kernel> kernels;  ///< In each family, `start` comes last unless it was chosen.

  [[nodiscard]] const std::vector<std::string>& free_constants() const { return families.free_constants; }
  [[nodiscard]] const std::vector<formulas::Buffer>& buffers() const { return kernels.front().run.buffers; }
  [[nodiscard]] ProblemValues floats() const { return floats_of(problems.front().values); }
  [[nodiscard]] bool is_text(const std::string& constant) const;
};

/// Every problem must have a chosen candidate. Without plans that all have formulas, no constant is free.
Table table_of(const Tuning& tuning, const std::vector<ProblemPlan>& plans);

/// The same with no kernel but `start`, which may leave none.
Table with_start_alone(Table table);

/// "TILE=4 serves n from 256 to 16,384, a multiple of 4; x aligned to 16".
std::string serves_sentence(const Table& table, const Kernel& kernel);

/// Logs what each kernel serves, and which were not probed.
void say_what_is_served(const Tuning& tuning, const Table& table);

}  // namespace ptxtune::exporter
