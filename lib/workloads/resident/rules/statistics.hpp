#pragma once

#include <map>
#include <string>
#include <vector>

#include "workloads/resident/program.hpp"
#include "workloads/resident/rules/datalog.hpp"

namespace ptxtune::resident::rules {

/// A relation's size: counted for a source, and guessed for any other.
struct Size {
  double rows = 1;
  std::vector<double> values;  ///< The different ones in each column.
};

/// What the sources' rows say about joins.
class Statistics {
 public:
  explicit Statistics(const Program& sources);

  /// One row, where nothing is known.
  const Size& size_of(const Atom& atom);
  void guess(const std::string& relation, Size size) { sizes_[relation] = std::move(size); }
  /// How many rows of a source agree with its average row in the `live` variables. 0 for any other relation.
  double repeats_in(const Atom& atom, const Variables& live);

 private:
  std::map<std::string, const Rows*> sources_;
  std::map<std::string, Size> sizes_;
  std::map<std::pair<std::string, std::vector<bool>>, double> repeats_;
};

}  // namespace ptxtune::resident::rules
