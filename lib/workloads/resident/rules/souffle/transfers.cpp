#include "workloads/resident/rules/souffle/transfers.hpp"

#include "base/text.hpp"

namespace ptxtune::resident::rules::souffle {
namespace {

Name read_value(Lexer& lexer) {
  Name value{std::string(lexer.token()), lexer.here()};
  if (lexer.at_word()) {
    lexer.advance();
  } else {
    value.text = lexer.take_string();
  }
  return value;
}

bool is_true(const Name& value) {
  if (value.text != "true" && value.text != "false")
    value.place.fail("expected true or false, not '{}'", excerpt(value.text));
  return value.text == "true";
}

const std::string& non_empty(const Name& key, const Name& value) {
  if (value.text.empty()) value.place.fail("'{}' may not be empty", key.text);
  return value.text;
}

/// "2:0".
std::vector<std::size_t> read_cell_numbers(const Name& value) {
  std::vector<std::size_t> cells;
  for (const std::string& part : split(value.text, ":")) {
    const std::optional<std::int64_t> cell = parse_integer(trimmed(part));
    if (!cell || *cell < 0 || std::ranges::count(cells, static_cast<std::size_t>(*cell)) > 0)
      value.place.fail("expected different numbers from 0 with : between them, as in columns=\"2:0\"");
    cells.push_back(static_cast<std::size_t>(*cell));
  }
  return cells;
}

void check_medium(const Name& value, Transfer::Kind kind) {
  if (value.text == "file" || (value.text == "stdout" && kind != Transfer::Kind::kInput)) return;
  value.place.fail("IO={} is not supported; use a text file, with IO=file", excerpt(value.text));
}

void read_parameter(Lexer& lexer, Transfer& transfer) {
  const Name key = read_name(lexer, "the name of a parameter");
  lexer.expect("=");
  const Name value = read_value(lexer);
  if (key.text == "IO") {
    check_medium(value, transfer.kind);
  } else if (key.text == "filename") {
    transfer.file = non_empty(key, value);
  } else if (key.text == "delimiter") {
    transfer.delimiter = non_empty(key, value);
  } else if (key.text == "headers") {
    transfer.has_header = is_true(value);
  } else if (key.text == "columns" && transfer.kind == Transfer::Kind::kInput) {
    transfer.cells = read_cell_numbers(value);
  } else if ((key.text != "rfc4180" && key.text != "compress") || is_true(value)) {
    key.place.fail(
        "the parameter '{}' is not supported; those are IO, filename, delimiter, headers and an input's columns",
        key.text);
  }
}

}  // namespace

Name read_name(Lexer& lexer, std::string_view wanted) {
  if (!lexer.at_name()) lexer.unexpected(wanted);
  Name name{std::string(lexer.token()), lexer.here()};
  lexer.advance();
  return name;
}

std::optional<Transfer::Kind> transfer_called(std::string_view word) {
  if (word == "input") return Transfer::Kind::kInput;
  if (word == "output") return Transfer::Kind::kOutput;
  if (word == "printsize") return Transfer::Kind::kPrintSize;
  return std::nullopt;
}

std::vector<Transfer> read_transfers(Lexer& lexer, Transfer::Kind kind) {
  std::vector<Name> relations = {read_name(lexer, "the name of a relation")};
  while (lexer.accept(",")) relations.push_back(read_name(lexer, "the name of a relation"));
  Transfer common{kind};
  if (lexer.accept("(") && !lexer.accept(")")) {
    read_parameter(lexer, common);
    while (lexer.accept(",")) read_parameter(lexer, common);
    if (!lexer.accept(")")) lexer.unexpected("',' or ')'");
  }
  std::vector<Transfer> transfers;
  for (const Name& relation : relations) transfers.emplace_back(common).relation = relation;
  return transfers;
}

}  // namespace ptxtune::resident::rules::souffle
