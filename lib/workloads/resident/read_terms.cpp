#include "workloads/resident/read_terms.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "base/text.hpp"
#include "expr/evaluate.hpp"

namespace ptxtune::resident {
namespace {

struct Term {
  TermKind kind = TermKind::kColumn;
  u32 column = 0;
  u64 constant = 0;
};

constexpr std::array<std::string_view, 6> kRelopTexts = {"==", "!=", "<", "<=", ">", ">="};

/// The columns with just that name, or else those that have it after a prefix.
std::vector<u32> columns_called(const std::string& name, const Variable& input) {
  std::vector<u32> exact;
  std::vector<u32> prefixed;
  for (u32 column = 0; column < input.columns.size(); ++column) {
    if (input.columns[column] == name) exact.push_back(column);
    if (input.columns[column].ends_with("." + name)) prefixed.push_back(column);
  }
  return exact.empty() ? prefixed : exact;
}

std::optional<u32> find_column(const Node& node, const std::string& name, const Variable& input) {
  const std::vector<u32> found = columns_called(name, input);
  if (found.size() <= 1) return found.empty() ? std::nullopt : std::optional(found[0]);
  std::set<std::string> full_names;
  for (const u32 column : found) full_names.insert(input.columns[column]);
  node.place.fail(
      "'{0}' could be more than one of the columns of '{1}' ({2}); {3}rename them with as = [...] on the op that "
      "writes '{1}'",
      name, input.relation.name, fmt::join(input.columns, ", "),
      full_names.size() == found.size() ? "qualify it, or " : "");
}

[[noreturn]] void no_such_column(const Node& node, const std::string& name, const Variable& input) {
  node.place.fail("'{}' has no column '{}' (it has {}){}", input.relation.name, name,
                  input.columns.empty() ? "none" : fmt::to_string(fmt::join(input.columns, ", ")),
                  suggestion(name, input.columns));
}

/// The runs of characters that can make a number or a name, qualified or not.
std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char c : text) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.') {
      words.back() += c;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

Term read_term(const Node& node, std::string_view written, const Variable& input, const Constants& problem) {
  const std::string text(trimmed(written));
  if (const auto number = parse_unsigned(text)) return {TermKind::kConstant, 0, *number};
  if (const auto column = find_column(node, text, input)) return {TermKind::kColumn, *column, 0};
  for (const std::string& word : words_in(text)) {
    if (!columns_called(word, input).empty()) {
      node.place.fail("\"{}\" computes with the column '{}'; an expression can use only numbers and [problem]", text,
                      word);
    }
    if (word == text && !problem.contains(word)) no_such_column(node, word, input);
  }
  const std::int64_t value = node.place.blame([&] { return expr::evaluate(text, problem); });
  if (value < 0) node.place.fail("'{}' is {}, but values are unsigned", text, value);
  return {TermKind::kConstant, 0, static_cast<u64>(value)};
}

/// `text` with what stands in brackets blanked out.
std::string outside_brackets(std::string text) {
  int depth = 0;
  for (char& c : text) {
    if (c == '(') ++depth;
    const bool inside = depth > 0;
    if (c == ')') --depth;
    if (inside) c = ' ';
  }
  return text;
}

struct Sides {
  std::string left;
  Relop op;
  std::string right;
};

/// Empty unless the text is a single comparison.
std::optional<Sides> split_comparison(const std::string& text) {
  const std::string outer = outside_brackets(text);
  std::optional<Sides> sides;
  for (std::size_t begin = outer.find_first_of("=!<>"); begin != std::string::npos;) {
    const std::size_t end = std::min(outer.find_first_not_of("=!<>", begin), outer.size());
    const auto* const relop = std::find(kRelopTexts.begin(), kRelopTexts.end(), outer.substr(begin, end - begin));
    if (relop != kRelopTexts.end()) {
      if (sides || begin == 0 || end == outer.size()) return std::nullopt;
      sides = {text.substr(0, begin), static_cast<Relop>(relop - kRelopTexts.begin()), text.substr(end)};
    }
    begin = outer.find_first_of("=!<>", end);
  }
  if (!sides) return std::nullopt;
  // These bind less tightly than a comparison, so they cannot be part of a side. A column may be called so.
  for (const std::string& word : words_in(outer)) {
    const bool connective = word == "and" || word == "or" || word == "not";
    if (connective && trimmed(sides->left) != word && trimmed(sides->right) != word) return std::nullopt;
  }
  return sides;
}

}  // namespace

u32 read_column(const Node& node, const Variable& input) {
  if (const auto column = find_column(node, node.string(), input)) return *column;
  no_such_column(node, node.string(), input);
}

Comparison read_comparison(const Node& node, const Variable& input, const Constants& problem) {
  const std::string& text = node.string();
  const std::optional<Sides> sides = split_comparison(text);
  if (!sides) {
    node.place.fail("\"{}\" is not a comparison; write two columns or numbers round one of {}", text,
                    fmt::join(kRelopTexts, " "));
  }
  const Term left = read_term(node, sides->left, input, problem);
  const Term right = read_term(node, sides->right, input, problem);
  Schema types;
  for (const Term& term : {left, right}) {
    if (term.kind == TermKind::kColumn) types.push_back(input.relation.schema[term.column]);
  }
  if (types.size() == 2 && types[0] != types[1]) {
    node.place.fail("\"{}\" compares a {} with a {}; the types must be the same", text, name_of(types[0]),
                    name_of(types[1]));
  }
  return {.left_kind = left.kind,
          .left_column = left.column,
          .right_kind = right.kind,
          .right_column = right.column,
          .op = sides->op,
          .width = types.empty() ? 8 : width_of(types[0]),
          .left_constant = left.constant,
          .right_constant = right.constant};
}

Projected read_projected(const Node& node, const Variable& input, const Constants& problem, ColumnType wanted) {
  const std::string text = node.is<std::string>() ? node.string() : std::to_string(read_number(node, problem));
  const std::size_t colon = text.find(':');
  const Term term = read_term(node, text.substr(0, colon), input, problem);
  if (term.kind == TermKind::kColumn) {
    if (colon != std::string::npos) node.place.fail("a column keeps its type; only a constant can be given one");
    const ColumnType type = input.relation.schema[term.column];
    return {{term.kind, term.column, width_of(type)}, type, input.columns[term.column]};
  }
  const ColumnType type = colon == std::string::npos ? wanted : read_type(node, text.substr(colon + 1));
  if (width_of(type) == 4 && term.constant > ~0U)
    node.place.fail("{0} does not fit 32 bits; write \"{0}:u64\"", term.constant);
  return {{term.kind, 0, width_of(type), 0, term.constant}, type, "constant"};
}

}  // namespace ptxtune::resident
