#include "report/text_report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "report/cautions.hpp"
#include "report/sections.hpp"

namespace ptxtune::report {
namespace {

Document report_document(const Verdicts& verdicts, std::size_t top) {
  constexpr std::size_t kFewestCauses = 10;
  const Standings standings = standings_of(verdicts);
  Document document{.title = run_title(verdicts)};
  add_overview(document, verdicts, standings);
  add_start(document, verdicts, standings);
  add_ranking(document, standings, top);
  add_effects(document, standings);
  add_failures(document, standings, top == 0 ? 0 : std::max(top, kFewestCauses));
  return document;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::string text_report(const Verdicts& verdicts, const TextOptions& options) {
  return as_text(report_document(verdicts, options.top), options.color);
}

std::string markdown_report(const Verdicts& verdicts, std::size_t top) {
  return as_markdown(report_document(verdicts, top));
}

bool stdout_takes_color() {
  return ::isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace ptxtune::report
