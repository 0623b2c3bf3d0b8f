#pragma once

#include <string>

#include "formats/sweep.hpp"

namespace ptxtune::report {

/// Problem by problem, a row for each configuration that was tried, the winner first. The constants that tell the
/// problems apart come before it.
std::string csv_report(const Results& results);

}  // namespace ptxtune::report
