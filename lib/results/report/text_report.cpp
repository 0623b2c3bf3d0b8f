#include "report/text_report.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "report/contents.hpp"

namespace ptxtune::report {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Document report_document(const Results& results, std::size_t top) {
  const Contents all = contents_of(Survey(results), top);
  Document document{.title = all.title};
  for (const Document* part : {&all.overview, &all.start, &all.ranking, &all.effects, &all.kernels, &all.failures})
    document.blocks.insert(document.blocks.end(), part->blocks.begin(), part->blocks.end());
  return document;
}

}  // namespace

std::string text_report(const Results& results, const TextOptions& options) {
  return as_text(report_document(results, options.top), options.color);
}

std::string markdown_report(const Results& results, std::size_t top) {
  return as_markdown(report_document(results, top));
}

bool stdout_takes_color() {
  return ::isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace ptxtune::report
