#pragma once

#include <string>
#include <vector>

#include "formats/verdicts.hpp"

namespace ptxtune::report {

/// One side of a diff.
struct NamedRun {
  std::string name;
  const Verdicts& verdicts;
};

/// Throws InputError, naming every difference, unless the runs timed the same work in the same way. Returns warnings
/// about the differences that are allowed, and about what a file does not say.
std::vector<std::string> require_comparable(const NamedRun& before, const NamedRun& after, bool across_devices);

}  // namespace ptxtune::report
