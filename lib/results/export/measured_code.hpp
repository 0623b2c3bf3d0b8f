#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "export/table.hpp"

namespace ptxtune::exporter {

struct LaunchCode {
  std::string entry;
  std::filesystem::path ptx;     ///< Empty where there is none.
  std::filesystem::path cubin;   ///< The machine code that was measured. It may not exist.
  bool is_from_driver = false;   ///< The measuring driver made that, and not the plan's compiler.
  bool has_own_cluster = false;  ///< Its PTX may name a cluster size.
  bool changes_symbols = false;  ///< As Caution::kChangesSymbols.
};

/// What each element of a buffer starts as.
struct InitialValue {
  std::string buffer;
  ElementType type = ElementType::kU8;
  Bits bits = 0;
};

/// What a kernel needs besides its formulas.
struct KernelCode {
  std::vector<LaunchCode> launches;
  /// The `out` and `scratch` buffers that start as one byte repeated. The runner sets those before each run.
  std::vector<Fill> resets;
  std::vector<InitialValue> initial_values;  ///< Those that start as one other element repeated.
  std::vector<std::string> other_inits;      ///< Such buffers that start as anything else.
  std::string varying_symbol;                ///< A variable that its launches give several values, if there is one.
};

/// By kernel. The table's launches take over what the planner learnt from the code. Throws InputError where the plans
/// are not those that were measured, where a kernel's formulas do not give its launches at a problem that timed it, and
/// where a call would clear more of an output than the kernel writes.
std::vector<KernelCode> measured_code(const Tuning& tuning, const std::vector<ProblemPlan>& plans, Table& table);

/// Where a chosen candidate's machine code was not kept, chooses again among those whose code was. Gives true if that
/// changed the choice. Leaves the choice alone where some problem would then have no kernel.
bool choose_among_kept(Tuning& tuning, const std::vector<ProblemPlan>& plans);

}  // namespace ptxtune::exporter
