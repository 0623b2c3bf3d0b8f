#pragma once

#include <map>
#include <string>
#include <vector>

#include "draft/program.hpp"

namespace ptxtune::draft {

/// A line of the draft, and what its reader must still decide.
struct Line {
  std::string text;
  std::string todo;
};

/// The parts of a draft that follow from a kernel's parameters.
struct Arguments {
  std::vector<Line> constants;
  compile::Words names;  ///< Of the constants.
  std::vector<Line> buffers;
  std::vector<Line> values;  ///< One for each parameter.
  std::string size;          ///< The constant that stands for every length.
};

/// `template_values` gives each template parameter's first value, and `taken` the names of all dimensions.
/// `length` is every buffer's, unless it is empty.
Arguments arguments_of(const Program& program, const Kernel& kernel,
                       const std::map<std::string, std::string>& template_values, compile::Words taken,
                       std::string length = "");

}  // namespace ptxtune::draft
