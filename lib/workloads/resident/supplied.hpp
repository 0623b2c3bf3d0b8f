#pragma once

#include <map>
#include <memory>
#include <string>

#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

/// What a Soufflé program brings beyond its rules, by relation. Empty for a spec's own rules. Cheap to copy.
struct Supplied {
  std::map<std::string, std::shared_ptr<const Rows>> sources;
  std::map<std::string, std::shared_ptr<Listing>> listings;  ///< One for each head.

  [[nodiscard]] bool empty() const { return listings.empty(); }
};

}  // namespace ptxtune::resident
