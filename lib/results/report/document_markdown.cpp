#include <fmt/format.h>

#include "report/document.hpp"
#include "report/escape.hpp"

namespace ptxtune::report {
namespace {

/// Good and bad news are bold, since Markdown has no colours.
std::string stressed(const std::string& text, Tone tone) {
  const bool bold =
      (tone == Tone::kGood || tone == Tone::kBad) && !text.empty() && text.front() != ' ' && text.back() != ' ';
  return fmt::format("{0}{1}{0}", bold ? "**" : "", markdown_text(text));
}

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const { return "### " + markdown_text(heading.text) + '\n'; }

  std::string operator()(const Paragraph& paragraph) const {
    return (paragraph.tone == Tone::kWarning ? "> ⚠️ " : "") + stressed(paragraph.text, paragraph.tone) + '\n';
  }

  std::string operator()(const Facts& facts) const {
    std::string text;
    for (const Fact& fact : facts) text += fmt::format("- {}: {}\n", fact.name, stressed(fact.text, fact.tone));
    return text;
  }

  std::string operator()(const Table& table) const {
    std::string text = "|";
    for (const Column& column : table.columns) text += fmt::format(" {} |", markdown_text(column.title));
    text += "\n|";
    for (const Column& column : table.columns) text += column.align == Align::kLeft ? "---|" : "--:|";
    for (const Row& row : table.rows) {
      text += "\n|";
      for (const std::string& cell : row.cells) text += fmt::format(" {} |", stressed(cell, row.tone));
    }
    return text + (table.rows_left_out > 0 ? fmt::format("\n\nAnd {} more.\n", table.rows_left_out) : "\n");
  }
};

}  // namespace

std::string as_markdown(const Document& document) {
  std::string text = "## " + markdown_text(document.title) + '\n';
  for (const auto& block : document.blocks) text += '\n' + std::visit(MarkdownWriter{}, block);
  return text;
}

}  // namespace ptxtune::report
