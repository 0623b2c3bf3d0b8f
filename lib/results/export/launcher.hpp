#pragma once

#include <set>
#include <string>
#include <vector>

#include "export/table.hpp"

namespace ptxtune::ship {

struct Launcher {
  std::string header;              ///< C++17, with the machine code inside.
  std::set<std::string> cautions;  ///< What its caller must know, besides the cautions about the runs.
};

/// The plans must have formulas, and each problem a chosen candidate. Throws InputError for what a launcher cannot do.
Launcher launcher_of(const Tuning& tuning, const std::vector<ProblemPlan>& plans, const std::string& prefix);

}  // namespace ptxtune::ship
