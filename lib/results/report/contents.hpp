#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "report/document.hpp"
#include "report/survey.hpp"

namespace ptxtune::report {

/// What a report says, in the order of reading. A part may be empty.
struct Contents {
  std::string title;
  Document overview;
  Document start;
  Document ranking;
  Document effects;
  Document kernels;
  Document failures;
  /// The problem whose candidates are ranked. Among several, none is: their table of kernels takes that room.
  std::optional<std::size_t> close_up;
};

/// `top` limits the rows of the ranking, and of other long tables beyond a few; 0 is no limit.
Contents contents_of(const Survey& survey, std::size_t top);

}  // namespace ptxtune::report
