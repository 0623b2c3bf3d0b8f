#pragma once

#include <string>
#include <variant>
#include <vector>

/// What a report or a diff says, apart from how it is written. Every string is plain text, escaped when rendered.
namespace ptxtune::report {

enum class Tone { kPlain, kGood, kBad, kWarning };

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
  Tone tone = Tone::kPlain;
};

struct Fact {
  std::string name;
  std::string text;
  Tone tone = Tone::kPlain;
};
using Facts = std::vector<Fact>;

enum class Align { kLeft, kRight };

struct Column {
  std::string title;
  Align align = Align::kLeft;
};

struct Row {
  std::vector<std::string> cells;
  Tone tone = Tone::kPlain;
};

struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::size_t rows_left_out = 0;
};

struct Document {
  std::string title;
  std::vector<std::variant<Heading, Paragraph, Facts, Table>> blocks;
};

/// How many of `count` rows a limit of `top` shows; 0 is no limit.
inline std::size_t rows_shown(std::size_t count, std::size_t top) { return top == 0 || count < top ? count : top; }

std::string as_text(const Document& document, bool color);
std::string as_markdown(const Document& document);
/// The blocks as a fragment of a page, without the title.
std::string as_html(const Document& document);

}  // namespace ptxtune::report
