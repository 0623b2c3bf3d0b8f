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

Habits habits_of(const Module& module);

}  // namespace ptxtune::ptx
