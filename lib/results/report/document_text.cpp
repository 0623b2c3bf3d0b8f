#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/text.hpp"
#include "report/document.hpp"
#include "report/escape.hpp"

namespace ptxtune::report {
namespace {

std::size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string padded(const std::string& text, std::size_t width, Align align) {
  const std::string blanks(width - width_of(text), ' ');
  return align == Align::kLeft ? text + blanks : blanks + text;
}

class TerminalWriter {
 public:
  explicit TerminalWriter(bool color) : color_(color) {}

  [[nodiscard]] std::string title(const std::string& text) const { return styled(printable(text), kBold) + '\n'; }

  std::string operator()(const Heading& heading) const { return title(heading.text); }

  std::string operator()(const Paragraph& paragraph) const {
    const char* lead = paragraph.tone == Tone::kWarning ? "! " : "";
    return styled(lead + printable(paragraph.text), style_of(paragraph.tone)) + '\n';
  }

  std::string operator()(const Facts& facts) const {
    std::size_t width = 0;
    for (const Fact& fact : facts) width = std::max(width, width_of(fact.name));
    std::string text;
    for (const Fact& fact : facts) {
      text += fmt::format("{}  {}\n", styled(padded(fact.name, width, Align::kLeft), kDim),
                          styled(printable(fact.text), style_of(fact.tone)));
    }
    return text;
  }

  std::string operator()(const Table& table) const {
    std::vector<Row> rows(1);
    for (const Column& column : table.columns) rows[0].cells.push_back(column.title);
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());
    std::vector<std::size_t> widths(table.columns.size());
    for (Row& row : rows) {
      for (std::size_t at = 0; at < row.cells.size(); ++at) {
        row.cells[at] = printable(row.cells[at]);
        widths[at] = std::max(widths[at], width_of(row.cells[at]));
      }
    }
    std::string text;
    for (const Row& row : rows) {
      std::string line;
      for (std::size_t at = 0; at < row.cells.size(); ++at) {
        line += "  " + padded(row.cells[at], widths[at], table.columns[at].align);
      }
      line.erase(line.find_last_not_of(' ') + 1);
      text += styled(line, text.empty() ? kDim : style_of(row.tone)) + '\n';
    }
    if (table.rows_left_out > 0) text += styled(fmt::format("  and {} more", table.rows_left_out), kDim) + '\n';
    return text;
  }

 private:
  static constexpr std::string_view kBold = "1";
  static constexpr std::string_view kDim = "2";

  static std::string_view style_of(Tone tone) {
    return tone == Tone::kGood ? "1;32" : tone == Tone::kBad ? "1;31" : tone == Tone::kWarning ? "33" : "";
  }
  [[nodiscard]] std::string styled(const std::string& text, std::string_view style) const {
    return color_ && !style.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
  }

  bool color_;
};

}  // namespace

std::string as_text(const Document& document, bool color) {
  const TerminalWriter writer(color);
  std::string text = writer.title(document.title);
  const decltype(document.blocks)::value_type* previous = nullptr;
  for (const auto& block : document.blocks) {
    const bool follows_on =
        previous != nullptr && (std::holds_alternative<Heading>(*previous) ||
                                (std::holds_alternative<Paragraph>(*previous) && previous->index() == block.index()));
    text += (follows_on ? "" : "\n") + std::visit(writer, block);
    previous = &block;
  }
  return text;
}

}  // namespace ptxtune::report
