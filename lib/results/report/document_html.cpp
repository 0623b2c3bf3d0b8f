#include <fmt/format.h>

#include <string_view>

#include "report/document.hpp"
#include "report/escape.hpp"

namespace ptxtune::report {
namespace {

std::string_view class_of(Tone tone) {
  return tone == Tone::kGood ? "good" : tone == Tone::kBad ? "bad" : tone == Tone::kWarning ? "warning" : "plain";
}

std::string_view class_of(Align align) { return align == Align::kLeft ? "text" : "number"; }

std::string element(std::string_view tag, std::string_view style, const std::string& text) {
  return fmt::format(R"(<{0} class="{1}">{2}</{0}>)", tag, style, markup_text(text));
}

struct HtmlWriter {
  std::string operator()(const Heading& heading) const { return element("h2", "plain", heading.text); }

  std::string operator()(const Paragraph& paragraph) const {
    return element("p", class_of(paragraph.tone), paragraph.text);
  }

  std::string operator()(const Facts& facts) const {
    std::string html = "<dl>";
    for (const Fact& fact : facts) {
      html += element("dt", "plain", fact.name) + element("dd", class_of(fact.tone), fact.text);
    }
    return html + "</dl>";
  }

  std::string operator()(const Table& table) const {
    std::string html = "<table><thead><tr>";
    for (const Column& column : table.columns) html += element("th", class_of(column.align), column.title);
    html += "</tr></thead><tbody>";
    for (const Row& row : table.rows) {
      html += fmt::format(R"(<tr class="{}">)", class_of(row.tone));
      for (std::size_t at = 0; at < row.cells.size(); ++at) {
        html += element("td", class_of(table.columns[at].align), row.cells[at]);
      }
      html += "</tr>";
    }
    html += "</tbody></table>";
    return table.rows_left_out > 0 ? html + fmt::format("<p>And {} more.</p>", table.rows_left_out) : html;
  }
};

}  // namespace

std::string as_html(const Document& document) {
  std::string html;
  for (const auto& block : document.blocks) html += std::visit(HtmlWriter{}, block) + '\n';
  return html;
}

}  // namespace ptxtune::report
