#include "search/recorded_table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "input/table.hpp"
#include "input/table_lines.hpp"

namespace ptxtune::search {
namespace {

/// "Time (ms)" and "time_ms" both give "timems".
std::string letters_of(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase_if(letters, [](char c) { return std::string_view(" _-()[]/").find(c) != std::string_view::npos; });
  return letters;
}

std::optional<Status> status_named(std::string_view word) {
  using enum Status;
  static const std::map<std::string, Status, std::less<>> kWords{
      {"ok", kOk},
      {"correct", kOk},
      {"compile", kCompileError},
      {"compileerror", kCompileError},
      {"compilationfailedconfig", kCompileError},
      {"runtime", kLaunchError},
      {"launcherror", kLaunchError},
      {"runtimefailedconfig", kLaunchError},
      {"errorconfig", kLaunchError},
      {"correctness", kWrongResult},
      {"wrongresult", kWrongResult},
      {"timeout", kTimeout},
      {"fault", kFault},
      {"overlimit", kOverLimit},
      {"constraints", kNotRun},
      {"invalidconfig", kNotRun},
      {"refused", kNotRun},
      {"programerror", kLaunchError},
      {"notrun", kNotRun},
  };
  const auto found = kWords.find(letters_of(word));
  return found == kWords.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> cell_named(const std::vector<std::string>& header, std::string_view letters) {
  for (std::size_t column = 0; column < header.size(); ++column)
    if (letters_of(header[column]) == letters) return column;
  return std::nullopt;
}

struct TimeColumn {
  std::size_t index = 0;
  double to_ms = 1;
};

std::optional<TimeColumn> time_column_in(const std::vector<std::string>& header) {
  static const std::vector<std::pair<std::string_view, double>> kNames{
      {"timems", 1},    {"medianms", 1}, {"timeus", 1e-3}, {"time\xc2\xb5s", 1e-3},
      {"timens", 1e-6}, {"times", 1e3},  {"time", 1}};
  for (const auto& [letters, to_ms] : kNames) {
    const std::optional<std::size_t> column = cell_named(header, letters);
    // Kernel Tuner's "times" holds samples; only "time_s" and its like are seconds.
    if (column && lower_case(header[*column]) != "times") return TimeColumn{*column, to_ms};
  }
  return std::nullopt;
}

/// Whether the row has a time or a status where `header` would have it.
bool holds_result(const std::vector<std::string>& row, const std::vector<std::string>& header) {
  const auto time = time_column_in(header);
  if (!time || row.size() <= time->index) return false;
  const std::size_t status = cell_named(header, "status").value_or(time->index);
  return table_lines::is_number(row[time->index]) || (status < row.size() && status_named(row[status]));
}

TextTable cells_of_recording(std::string_view text, std::string_view origin) {
  const auto names_a_time = [](const Cells& cells) { return time_column_in(cells).has_value(); };
  return parse_table(text, origin,
                     {names_a_time, holds_result,
                      "; no column is called time_ms. A recording has a column for each dimension, and time_ms"});
}

class RecordingReader {
 public:
  RecordingReader(std::string_view text, std::string_view origin)
      : origin_(origin), table_(cells_of_recording(text, origin)) {
    const TimeColumn time = time_column_in(table_.header).value();
    time_ = time.index;
    to_ms_ = time.to_ms;
    status_ = column_named("status");
    unsafe_ = column_named("unsafecandidate");
  }

  RecordedTable read() && {
    RecordedTable recorded;
    for (std::size_t row = 0; row < table_.rows.size(); ++row) {
      const RecordedResult result = result_of(row);
      if (result.status == Status::kNotRun) continue;
      recorded.results.push_back(result);
      rows_.push_back(row);
    }
    for (const std::size_t column : dimension_columns()) {
      const std::string& name = table_.header[column];
      if (std::count(table_.header.begin(), table_.header.end(), name) > 1)
        throw InputError("{}: two columns are called '{}'; rename or remove one", origin_, excerpt(name));
      recorded.columns.push_back({name, cells_of(column)});
    }
    if (recorded.columns.empty())
      throw InputError("{}: a recording needs a column for each dimension, beside time_ms", origin_);
    return recorded;
  }

 private:
  [[nodiscard]] std::optional<std::size_t> column_named(std::string_view letters) const {
    return cell_named(table_.header, letters);
  }

  [[nodiscard]] RecordedResult result_of(std::size_t row) const {
    const std::vector<std::string>& cells = table_.rows[row];
    if (unsafe_ && lower_case(cells[*unsafe_]) == "true") return {Status::kNotRun};
    if (status_) {
      const std::optional<Status> status = status_named(cells[*status_]);
      if (!status) fail(row, *status_, "is not a status; write ok, compile, runtime, timeout or correctness");
      if (status != Status::kOk) return {*status};
    }
    if (!table_lines::is_number(cells[time_])) {
      const std::optional<Status> status = status_named(cells[time_]);
      if (status && status != Status::kOk) return {*status};
      fail(row, time_, "is neither a time nor a failure; write a number, compile, runtime, timeout or correctness");
    }
    const double time_ms = cell_number(table_, row, time_, origin_) * to_ms_;
    if (!std::isfinite(time_ms) || time_ms <= 0) fail(row, time_, "is not a time above 0");
    return {Status::kOk, time_ms};
  }

  [[nodiscard]] std::size_t distinct_rows(const std::vector<std::size_t>& columns) const {
    std::set<std::vector<std::string_view>> seen;
    for (const std::size_t row : rows_) {
      std::vector<std::string_view> key(columns.size());
      for (std::size_t i = 0; i < key.size(); ++i) key[i] = table_.rows[row][columns[i]];
      seen.insert(std::move(key));
    }
    return seen.size();
  }

  [[nodiscard]] std::vector<std::size_t> dimension_columns() const {
    const std::optional<std::size_t> config = column_named("config");
    const bool from_report = config && status_ && *config < *status_ && column_named("id");
    std::vector<std::size_t> columns;
    for (std::size_t column = from_report ? *config + 1 : 0; column < (from_report ? *status_ : table_.header.size());
         ++column) {
      // A nameless column is a row number or a spreadsheet's margin.
      if (column != time_ && column != status_ && !table_.header[column].empty()) columns.push_back(column);
    }
    return without_measurements(std::move(columns));
  }

  /// Columns after the time that are not needed to tell the rows apart hold other measurements, or notes.
  [[nodiscard]] std::vector<std::size_t> without_measurements(std::vector<std::size_t> columns) const {
    std::vector<std::size_t> before(columns.begin(), std::upper_bound(columns.begin(), columns.end(), time_));
    if (before.empty() || before.size() == columns.size() || distinct_rows(before) < distinct_rows(columns))
      return columns;
    for (std::size_t i = before.size(); i < columns.size(); ++i)
      log::warn("{}: ignoring column '{}', after the time", origin_, excerpt(table_.header[columns[i]]));
    return before;
  }

  /// Among plain integers, "1.024" may be a thousand and more, and a word may be a damaged number.
  void check_strays(std::size_t column, const std::vector<DimValue>& cells) const {
    std::vector<std::size_t> strays;
    for (std::size_t i = 0; i < cells.size(); ++i)
      if (!std::holds_alternative<std::int64_t>(cells[i])) strays.push_back(i);
    if (strays.empty() || strays.size() == cells.size()) return;
    const auto grouped = [&](std::size_t i) {
      const std::string& cell = table_.rows[rows_[i]][column];
      return std::holds_alternative<double>(cells[i]) && cell[0] != '0' && cell.find('.') <= 3 &&
             cell.find('.') + 4 == cell.size();
    };
    const std::size_t row = rows_[strays.front()];
    if (table_.separator != ',' && std::all_of(strays.begin(), strays.end(), grouped))
      fail(row, column, "is ambiguous; write it without thousands separators");
    if (std::holds_alternative<std::string>(cells[strays.front()]))
      log::warn("{} is taken as a word, though the column also holds numbers", place_of(row, column));
  }

  [[nodiscard]] DimValue value_of(std::size_t row, std::size_t column) const {
    const std::string& cell = table_.rows[row][column];
    std::int64_t integer = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), integer);
    if (error == std::errc() && end == cell.data() + cell.size()) return integer;
    if (cell.empty()) fail(row, column, "is empty; every row needs a value for every dimension");
    if (const std::string word = lower_case(cell); word == "true" || word == "false") return word == "true";
    if (!table_lines::is_number(cell)) return cell;
    const double number = cell_number(table_, row, column, origin_);
    return std::isfinite(number) ? DimValue(number) : DimValue(cell);
  }

  /// A column's numbers are all integers, as when a spreadsheet wrote "16.0", or else all floats.
  [[nodiscard]] std::vector<DimValue> cells_of(std::size_t column) const {
    std::vector<DimValue> cells;
    cells.reserve(rows_.size());
    bool whole = true;
    for (const std::size_t row : rows_) {
      const auto* number = std::get_if<double>(&cells.emplace_back(value_of(row, column)));
      if (number != nullptr && (*number != std::floor(*number) || std::fabs(*number) > 0x1p53)) whole = false;
    }
    check_strays(column, cells);
    for (DimValue& cell : cells) {
      if (whole && std::holds_alternative<double>(cell)) cell = static_cast<std::int64_t>(std::get<double>(cell));
      if (!whole && std::holds_alternative<std::int64_t>(cell))
        cell = static_cast<double>(std::get<std::int64_t>(cell));
    }
    return cells;
  }

  [[nodiscard]] std::string place_of(std::size_t row, std::size_t column) const {
    return fmt::format("{}:{}: '{}' in column '{}'", origin_, table_.lines[row], excerpt(table_.rows[row][column]),
                       excerpt(table_.header[column]));
  }

  [[noreturn]] void fail(std::size_t row, std::size_t column, std::string_view problem) const {
    throw InputError("{} {}", place_of(row, column), problem);
  }

  std::string_view origin_;
  TextTable table_;
  std::size_t time_ = 0;
  double to_ms_ = 1;
  std::optional<std::size_t> status_;
  std::optional<std::size_t> unsafe_;
  std::vector<std::size_t> rows_;  ///< Those that were run.
};

}  // namespace

RecordedTable parse_recorded_table(std::string_view text, std::string_view origin) {
  return RecordingReader(text, origin).read();
}

}  // namespace ptxtune::search
