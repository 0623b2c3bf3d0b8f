#include "workloads/resident/rules/souffle/fact_file.hpp"

#include <numeric>

#include "base/log.hpp"
#include "base/text.hpp"
#include "input/text_file.hpp"

namespace ptxtune::resident::rules::souffle {
namespace {

class FactReader {
 public:
  FactReader(std::string origin, const Transfer& input, const Kinds& kinds, Values& values)
      : origin_(std::move(origin)), input_(input), kinds_(kinds), values_(values), wanted_(input.cells) {
    if (wanted_.empty()) {
      wanted_.resize(kinds.size());
      std::iota(wanted_.begin(), wanted_.end(), 0);
    }
    if (wanted_.size() != kinds.size()) {
      input.relation.place.fail("'{}' has {} columns, but this .input lists {}", input.relation.text, kinds.size(),
                                wanted_.size());
    }
    width_ = wanted_.empty() ? 0 : std::ranges::max(wanted_) + 1;
  }

  void read(std::string_view text, Rows& rows) {
    while (!text.empty()) {
      std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (++line_ == 1 && input_.has_header) continue;
      if (is_blank(line)) continue;
      split_cells(line);
      for (std::size_t column = 0; column < kinds_.size(); ++column)
        rows.cells.push_back(code_of(cells_[wanted_[column]], kinds_[column]));
      ++rows.count;
      if (rows.cells.size() > kMaxUnsignedCells) fail("a relation may have {} cells", kMaxUnsignedCells);
    }
  }

 private:
  template <typename... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}:{}: {}", origin_, line_, fmt::format(format, std::forward<Args>(args)...));
  }

  /// A symbol may be empty or all spaces, so such a line can be a row too.
  [[nodiscard]] bool is_blank(std::string_view line) const {
    if (line.find_first_not_of(blanks_) != std::string_view::npos) return false;
    return std::ranges::count(kinds_, ValueKind::kSymbol) < std::ssize(kinds_) ||
           (width_ > 1 && line.find(input_.delimiter) == std::string_view::npos);
  }

  /// Soufflé keeps a comma within square brackets in its cell, for the sake of records.
  [[nodiscard]] std::size_t cell_end(std::string_view rest) const {
    if (input_.delimiter.find(',') == std::string::npos) return std::min(rest.find(input_.delimiter), rest.size());
    std::size_t end = 0;
    int depth = 0;
    for (; end < rest.size() && depth >= 0 && (depth > 0 || !rest.substr(end).starts_with(input_.delimiter)); ++end)
      depth += static_cast<int>(rest[end] == '[') - static_cast<int>(rest[end] == ']');
    if (depth != 0) fail("[ and ] must pair up where the delimiter is a comma; use another delimiter");
    return end;
  }

  void split_cells(std::string_view line) {
    cells_.clear();
    std::size_t start = 0;
    while (cells_.size() < width_) {
      if (start > line.size()) refuse_short();
      cells_.push_back(line.substr(start, cell_end(line.substr(start))));
      start += cells_.back().size() + input_.delimiter.size();
    }
    if (start >= line.size() || width_ == 0 || !input_.cells.empty() || has_warned_) return;
    has_warned_ = true;
    log::warn("{}:{}: '{}' has {} columns, so the rest of this line, and of any like it, is passed over", origin_,
              line_, input_.relation.text, width_);
  }

  [[noreturn]] void refuse_short() const {
    fail(
        "'{}' needs {} cells with {} between them, but this line has {}; for another sign, give its .input a delimiter",
        input_.relation.text, width_, input_.delimiter == "\t" ? "tabs" : "'" + input_.delimiter + "'", cells_.size());
  }

  u64 code_of(std::string_view cell, ValueKind kind) {
    if (kind == ValueKind::kSymbol) return values_.add_symbol(cell);
    const std::optional<std::int64_t> number = parse_integer(trimmed(cell));
    if (!number) {
      fail("'{}' is not a whole number of 32 bits; {}", excerpt(cell),
           line_ == 1 ? "if this line is a header, give the .input headers=true"
                      : "a fact file has only facts, and text needs a column of type symbol");
    }
    if (!holds(kind, *number)) fail("{} does not fit; {}", *number, range_text(kind));
    return values_.add_number(kind, *number);
  }

  std::string origin_;
  const Transfer& input_;
  const Kinds& kinds_;
  Values& values_;
  std::vector<std::size_t> wanted_;  ///< Each column's cell.
  std::string blanks_ = " \t" + input_.delimiter;
  std::size_t width_ = 0;
  std::size_t line_ = 0;
  std::vector<std::string_view> cells_;
  bool has_warned_ = false;
};

}  // namespace

void read_fact_file(const std::filesystem::path& file, const Transfer& input, const Kinds& kinds, Values& values,
                    Rows& rows) {
  FactReader(file.string(), input, kinds, values).read(read_code(file, kMaxTableBytes), rows);
}

}  // namespace ptxtune::resident::rules::souffle
