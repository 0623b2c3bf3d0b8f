#pragma once

#include <cstddef>
#include <string>

#include "formats/sweep.hpp"
#include "report/document.hpp"

namespace ptxtune::report {

struct TextOptions {
  std::size_t top = 5;  ///< Rows of the ranking; 0 is all.
  bool color = false;
};

/// The report for a terminal, winner first. It ends with a newline.
std::string text_report(const Results& results, const TextOptions& options = {});

/// The same for a pull request.
std::string markdown_report(const Results& results, std::size_t top);

/// True when standard output is a terminal that takes colours, and NO_COLOR is not set.
bool stdout_takes_color();

}  // namespace ptxtune::report
