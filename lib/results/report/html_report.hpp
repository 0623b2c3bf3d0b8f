#pragma once

#include <string>

#include "formats/sweep.hpp"

namespace ptxtune::report {

/// One page that holds its data, its scripts and Chart.js, and loads nothing.
std::string html_report(const Results& results);

}  // namespace ptxtune::report
