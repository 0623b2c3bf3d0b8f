#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "spec/blueprint.hpp"
#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

/// What a column of a Soufflé program holds. The device has only unsigned numbers, which stand for these in their
/// order.
enum class ValueKind { kNumber, kUnsigned, kSymbol };

/// What those unsigned numbers stand for.
struct Legend {
  std::int64_t least_number = 0;  ///< The `number` that is stored as 0.
  std::string symbols;            ///< In order, each with a zero byte after it.
};

/// How a head is shown in its program's own terms.
struct Listing {
  std::string name;
  std::vector<ValueKind> columns;
  std::shared_ptr<const Legend> legend;
  std::vector<OutputText> texts;
  bool prints_size = false;
};

/// Where the heads have listings, makes the plan's outputs follow them, and adds the sizes to print to its trace.
void add_listings(Plan& plan, const Schedule& schedule, const StoreData& store);

}  // namespace ptxtune::resident
