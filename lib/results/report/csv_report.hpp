#pragma once

#include <string>

#include "formats/sweep.hpp"

namespace ptxtune::report {

/// A row for each configuration that was tried, the winner first.
std::string csv_report(const Verdicts& verdicts);
/// The same for every problem of a sweep, with its constants before each row and `chosen` after.
std::string csv_report(const SweepResults& results);

}  // namespace ptxtune::report
