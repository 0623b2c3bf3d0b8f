#pragma once

#include <string>

#include "formats/sweep.hpp"

namespace ptxtune::report {

/// A suite for each problem, and a test case for each configuration that was tried. A wrong result is a failure and any
/// other failing status an error; one that was not run, was refused or is unsafe is skipped.
std::string junit_report(const Results& results);

}  // namespace ptxtune::report
