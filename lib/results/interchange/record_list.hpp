#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/json.hpp"

namespace ptxtune::interchange {

struct ListedRecord {
  std::string place;  ///< `results[3]` or `cache["32,1"]`.
  Json fields;
};

struct RecordList {
  Json header = Json::object();  ///< The other top-level fields.
  std::vector<ListedRecord> records;
  bool cut_short = false;
};

/// Reads a JSON object whose field `list` is an array or an object of records, in linear time however many there are.
/// Text that ends early gives its whole records. Python's `NaN` and `Infinity` read as null.
RecordList read_record_list(std::string_view text, std::string_view list, std::string_view origin);

}  // namespace ptxtune::interchange
