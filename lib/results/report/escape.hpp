#pragma once

#include <string>
#include <string_view>

/// Names and values from users stay text wherever they are written.
namespace ptxtune::report {

enum class LineBreaks { kEscape, kKeep };

/// Valid UTF-8 in which control characters, bidirectional overrides and stray bytes are spelt out as `\x1b`. The three
/// functions after it start from this.
std::string printable(std::string_view text, LineBreaks line_breaks = LineBreaks::kEscape);

/// For HTML and XML, in text and in attributes.
std::string markup_text(std::string_view text);
/// For GitHub's Markdown, table cells included: no markup, links or mentions.
std::string markdown_text(std::string_view text);
/// A field on one line, quoted where needed, with an apostrophe before what a spreadsheet would run as a formula.
std::string csv_text(std::string_view text);

/// String literals, with their quotes, that give back exactly these bytes. CMake cannot hold a NUL, and drops it.
std::string c_string(std::string_view text);
std::string cmake_string(std::string_view text);

/// A name for C and CMake: anything but ASCII letters and digits becomes an underscore.
std::string identifier(std::string_view text);

}  // namespace ptxtune::report
