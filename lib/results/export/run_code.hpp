#pragma once

#include <set>
#include <string>

#include "export/load_code.hpp"
#include "export/measured_code.hpp"

namespace ptxtune::exporter {

/// Defines `measure_INDEX` and `run_INDEX` of templates/launcher.inc for one kernel of the table. Adds what they need
/// to `load`, and what the launcher's caller must know to `cautions`.
std::string run_code(const Table& table, std::size_t index, const KernelCode& code, LoadCode& load,
                     std::set<std::string>& cautions);

}  // namespace ptxtune::exporter
