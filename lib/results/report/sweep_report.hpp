#pragma once

#include <cstddef>
#include <string>

#include "formats/sweep.hpp"
#include "report/document.hpp"

namespace ptxtune::report {

/// Each problem's kernel and what it loses, the table of kernels, and the loss against their number. `top` limits the
/// rows of that last table; 0 shows all.
Document sweep_document(const SweepResults& results, std::size_t top);

/// An HTML table of each configuration's loss at each problem: the table's members, and those that come closest to
/// winning somewhere.
std::string sweep_map(const SweepResults& results);

/// "A", "B", up to "Z", then "AA": what a report calls the member at this place in kernels_of().
std::string member_name(std::size_t place);

}  // namespace ptxtune::report
