#pragma once

#include <string>
#include <vector>

#include "report/export/winners.hpp"

namespace ptxtune::report {

/// For C99 and C++: macros, a table of the winners, and functions that choose from it.
std::string c_header(const std::vector<KernelWinners>& kernels);

/// Variables, and a list for target_compile_definitions().
std::string cmake_file(const std::vector<KernelWinners>& kernels);

}  // namespace ptxtune::report
