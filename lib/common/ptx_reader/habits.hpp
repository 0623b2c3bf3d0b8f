#pragma once

#include "ptx_reader/module.hpp"

namespace ptxtune::ptx {

/// What a module's code does that makes right outputs differ between launch shapes.
struct Habits {
  /// It stores a value that comes of converting a float to an integer, or to a float of 4 or 6 bits.
  bool rounds_to_integers = false;
  /// An atomic's result decides where a value is stored, or what is stored, but not both. Both would be so for a queue
  /// of work, whose outputs keep their places.
  bool orders_by_atomics = false;
  bool draws_random_numbers = false;  ///< By Philox or XORWOW.
};

/// Some parameters of a kernel, by index.
struct Parameters {
  std::string entry;
  std::vector<std::uint32_t> indexes;
  auto operator<=>(const Parameters&) const = default;
};

/// With `through`, of that kernel's stores only those count whose addresses come of these parameters.
Habits habits_of(const Module& module, const std::optional<Parameters>& through);

}  // namespace ptxtune::ptx
