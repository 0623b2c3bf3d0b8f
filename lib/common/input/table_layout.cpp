#include "input/table_layout.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/text.hpp"
#include "input/table_lines.hpp"

namespace ptxtune::table_layout {
namespace {

using enum Schema::Kind;
using table_lines::looks_numeric;

constexpr std::size_t kSampledRows = 200;
constexpr char kNoSeparator = '\n';

/// In order of preference. Between integers a tab is just another blank; in text it is hardly ever part of a cell.
std::string_view separators_of(const Schema& schema) { return schema.kind == kIntegers ? ";,| \t" : "\t;,| "; }

void drop_empty_tail(Cells& cells, std::size_t width) {
  while (cells.size() > width && cells.back().empty()) cells.pop_back();
}

/// The ways to split a line above the rows. Above integers it was often typed by hand, with another separator.
std::vector<Cells> readings_of(const Row& row, const Schema& schema) {
  if (schema.kind != kIntegers) return {row.cells};
  std::vector<Cells> readings;
  for (const char separator : separators_of(schema)) {
    // NumPy's savetxt puts "# " before a header.
    std::string_view line =
        row.text.substr(row.comment ? std::min(row.text.find_first_not_of("#%/ \t"), row.text.size()) : 0);
    Cells cells = table_lines::take_row(line, separator).value_or(Cells{});
    drop_empty_tail(cells, 0);
    if (row.comment ? cells.size() == schema.columns.size() : cells.size() > 1) readings.push_back(std::move(cells));
  }
  if (!row.comment && (readings.empty() || row.cells.size() > 1 || row.text.find('#') != row.text.npos))
    readings.insert(readings.begin(), row.cells);
  return readings;
}

/// Whether cells that do not fit are a row with a mistake in it, rather than a title.
bool is_damaged(const Cells& cells, const Schema& schema, const Layout& layout) {
  if (cells.empty()) return true;
  if (cells.size() != layout.width()) {
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, looks_numeric));
    return looks_numeric(cells[0]) ||
           (schema.kind == kIntegers && numbers >= schema.columns.size() && looks_numeric(cells.back()));
  }
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    const std::string& cell = cells[layout.order[i]];
    if (schema.columns[i].fits && (looks_numeric(cell) || schema.columns[i].fits(cell))) return true;
  }
  return false;
}

/// For a header with more columns than are wanted, and other names: an edge's usual two, or else all but those that
/// are plainly a row's number or its attributes.
std::optional<std::vector<std::size_t>> order_by_custom(const Cells& cells, const Schema& schema) {
  if (schema.kind != kIntegers || cells.size() <= schema.columns.size() || std::ranges::any_of(cells, looks_numeric))
    return std::nullopt;
  const auto places = [&](std::initializer_list<std::string_view> words, bool among) {
    std::vector<std::size_t> found;
    for (std::size_t place = 0; place < cells.size(); ++place) {
      if ((std::ranges::count(words, lower_case(cells[place])) > 0) == among) found.push_back(place);
    }
    return found;
  };
  const std::vector<std::size_t> sources = places({"from", "src", "source"}, true);
  const std::vector<std::size_t> targets = places({"to", "dst", "dest", "destination", "target"}, true);
  if (schema.columns.size() == 2 && sources.size() == 1 && targets.size() == 1)
    return std::vector{sources[0], targets[0]};
  std::vector<std::size_t> rest =
      places({"", "index", "weight", "w", "cost", "distance", "label", "time", "timestamp", "note", "comment"}, false);
  return rest.size() == schema.columns.size() ? std::optional(std::move(rest)) : std::nullopt;
}

/// Reads the first rows with one separator, and scores how well that went.
class Trial {
 public:
  Trial(std::string_view text, const Schema& schema, char separator) : layout{separator}, schema_(&schema) {
    set_identity_order(schema.columns.size());
    Cursor cursor{text};
    for (std::size_t sampled = 0; sampled < kSampledRows;) {
      const std::optional<Row> row = cursor.take_row(schema, layout);
      if (!row) break;
      if (row->comment && schema.kind == kIntegers && !started_ && layout.header.empty()) take_header(*row);
      if (row->comment || is_blank(*row, schema, layout)) continue;
      ++sampled;
      see(*row);
    }
    // Where nothing fits, one odd line may be a title over an empty table. Several are not.
    if (layout.first_line == 0)
      layout.first_line = misfits_.size() > 1 && layout.header.empty() ? misfits_[0] : cursor.line;
  }

  /// Where no row fits, the shape still shows the separator, so that the error names the cell at fault.
  [[nodiscard]] auto score() const { return std::tuple(fitting, of_width_, split_); }

  Layout layout;
  std::size_t fitting = 0;
  bool blanks_in_cells = false;

 private:
  void set_identity_order(std::size_t width) {
    layout.order.resize(width);
    std::iota(layout.order.begin(), layout.order.end(), std::size_t{0});
  }

  /// A line is a header by custom only if the first row of numbers is as wide. Else it is a title, whatever it says.
  void look_for_customary_header(const Row& row) {
    if (started_ || !layout.header.empty()) return;
    if (auto order = order_by_custom(row.cells, *schema_)) {
      customary_ = {
          .separator = layout.separator, .header = row.cells, .header_line = row.line, .order = std::move(*order)};
    } else if (row.cells.size() == customary_.header.size() && std::ranges::any_of(row.cells, looks_numeric)) {
      layout = customary_;
    }
  }

  void see(const Row& row) {
    look_for_customary_header(row);
    const bool fit = fits(row.cells, *schema_, layout);
    const bool first = layout.header.empty();
    const bool header = !started_ && (first || (!fit && row.cells != layout.header)) && take_header(row);
    fitting += fit || (header && first) ? 1U : 0U;
    of_width_ += row.cells.size() > 1 && layout.covers(row.cells) ? 1U : 0U;
    split_ += row.cells.size() > 1 ? 1U : 0U;
    for (const std::string& cell : row.cells) blanks_in_cells |= cell.find(' ') != std::string::npos;
    if (header || started_) return;
    started_ = fit;
    if (!fit) misfits_.push_back(row.line);
    const auto damaged = [&](const Cells& cells) { return is_damaged(cells, *schema_, layout); };
    const bool spans_lines = trimmed(row.text).find('\n') != std::string_view::npos;
    if (layout.first_line == 0 && (fit || spans_lines || std::ranges::all_of(readings_of(row, *schema_), damaged))) {
      layout.first_line = row.line;
    }
  }

  bool take_header(const Row& row) {
    for (Cells& cells : readings_of(row, *schema_)) {
      drop_empty_tail(cells, 0);
      if (schema_->kind == kHeaded) {
        if (cells.empty() || std::ranges::any_of(cells, table_lines::is_number) || !schema_->rule.is_header(cells))
          continue;
        set_identity_order(cells.size());
      } else if (const auto order = order_named_by(cells, *schema_)) {
        layout.order = *order;
      } else {
        continue;
      }
      layout.header = std::move(cells);
      layout.header_line = row.line;
      // Among integers, words below the header can only be more of it, such as units.
      if (schema_->kind != kIntegers) layout.first_line = row.line + 1;
      return true;
    }
    return false;
  }

  const Schema* schema_;
  Layout customary_;
  bool started_ = false;  ///< A row has fitted.
  std::vector<std::size_t> misfits_;
  std::size_t of_width_ = 0;
  std::size_t split_ = 0;
};

}  // namespace

bool Layout::covers(const Cells& cells) const {
  return cells.size() <= width() && std::ranges::all_of(order, [&](std::size_t place) { return place < cells.size(); });
}

std::optional<Row> Cursor::take_row(const Schema& schema, const Layout& layout) {
  if (rest.empty()) return std::nullopt;
  const std::string_view start = rest;
  std::string_view own = rest.substr(0, rest.find('\n'));
  const bool text = schema.kind == kText;
  const bool declares =
      table_lines::declared_separator(own) && (!text || (line == 1 && layout.separator != kNoSeparator));
  Row row{.line = line,
          .comment = declares || (text ? table_lines::is_hash_comment(own) : table_lines::is_filler(own))};
  if (schema.kind == kIntegers) own = own.substr(0, own.find('#', 1));
  const bool one_line = row.comment || schema.kind == kIntegers;
  auto cells = table_lines::take_row(one_line ? own : rest, layout.separator,
                                     text ? table_lines::Quotes::kExact : table_lines::Quotes::kLoose);
  if (one_line || !cells) rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  row.text = start.substr(0, start.size() - rest.size());
  line += static_cast<std::size_t>(std::ranges::count(row.text, '\n'));
  if (!cells || declares) return row;
  row.cells = std::move(*cells);
  drop_empty_tail(row.cells, layout.width());
  if (row.cells.empty()) row.cells.emplace_back();
  return row;
}

bool fits(const Cells& cells, const Schema& schema, const Layout& layout) {
  if (layout.order.empty() || !layout.covers(cells)) return false;
  if (schema.kind == kHeaded) return schema.rule.is_data(cells, layout.header);
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    if (schema.columns[i].fits && !schema.columns[i].fits(cells[layout.order[i]])) return false;
  }
  return true;
}

bool is_blank(const Row& row, const Schema& schema, const Layout& layout) {
  return !row.cells.empty() && row.text.find('"') == row.text.npos &&
         std::ranges::all_of(row.cells, &std::string::empty) &&
         (layout.width() == 1 || !fits(row.cells, schema, layout));
}

std::optional<std::vector<std::size_t>> order_named_by(const Cells& cells, const Schema& schema) {
  if (schema.kind != kIntegers && cells.size() != schema.columns.size()) return std::nullopt;
  std::vector<std::size_t> order;
  for (const DeclaredColumn& column : schema.columns) {
    const auto names_it = [&](const std::string& cell) {
      return cell.size() == column.name.size() && lower_case(cell) == lower_case(column.name);
    };
    if (std::ranges::count_if(cells, names_it) != 1) return std::nullopt;
    order.push_back(static_cast<std::size_t>(std::ranges::find_if(cells, names_it) - cells.begin()));
  }
  return order;
}

Layout find_layout(std::string_view text, const Schema& schema) {
  if (schema.kind == kText && schema.columns.size() == 1) return Trial(text, schema, kNoSeparator).layout;
  if (const auto declared = table_lines::declared_separator(text.substr(0, text.find('\n'))))
    return Trial(text, schema, *declared).layout;
  std::vector<Trial> trials;
  for (const char separator : separators_of(schema)) trials.emplace_back(text, schema, separator);
  std::ranges::stable_sort(trials, std::greater(), &Trial::score);
  Layout best = trials[0].layout;
  const char rival = trials[1].layout.separator;
  // Blanks that only pad another separator are no second reading.
  const bool two_readings =
      schema.kind == kText && best.separator != '\t' && (rival != ' ' || trials[0].blanks_in_cells);
  if (two_readings && trials[0].fitting > 0 && trials[1].fitting == trials[0].fitting) best.rival = rival;
  return best;
}

}  // namespace ptxtune::table_layout
