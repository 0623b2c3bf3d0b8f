#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/kernel_table.hpp"
#include "report/standings.hpp"

namespace ptxtune::report {

/// What every format of report draws on. It points into the results.
struct Survey {
  explicit Survey(const Results& surveyed);

  /// "A", "B", up to "Z", then "AA", for a member of the table of kernels; else empty.
  [[nodiscard]] std::string member_name(const std::string& id) const;

  const Results& results;
  std::vector<Standings> standings;  ///< By problem, as are the next two.
  std::vector<ProblemValues> swept;  ///< The constants that tell it from the others.
  std::vector<LossById> losses;
  std::vector<std::string> members;
  std::vector<Metric> metrics;
};

}  // namespace ptxtune::report
