#pragma once

#include <string_view>
#include <vector>

#include "formats/verdicts.hpp"
#include "input/text_file.hpp"
#include "search/recorded_space.hpp"

namespace ptxtune::search {

struct RecordedResult {
  Status status = Status::kOk;
  double time_ms = 0;  ///< When `ok`.
};

/// A recording as a table: a column for each dimension, and one with a time or a word for a failure.
struct RecordedTable {
  std::vector<RecordedColumn> columns;
  std::vector<RecordedResult> results;  ///< By row. Rows that were never run are left out.
};

/// `text` has been through decode_text(). Also reads what `report --format csv` writes. Throws InputError.
RecordedTable parse_recorded_table(std::string_view text, std::string_view origin);

}  // namespace ptxtune::search
