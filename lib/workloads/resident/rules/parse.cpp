#include "workloads/resident/rules/parse.hpp"

#include <array>
#include <cctype>

#include "base/text.hpp"
#include "workloads/resident/read_values.hpp"

namespace ptxtune::resident::rules {
namespace {

/// These keep planning quick, whatever the text.
constexpr std::size_t kMaxTextBytes = 1 << 16;
constexpr std::size_t kMaxLiterals = 32;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// What to do about a token that other Datalogs take.
std::string_view hint_for(std::string_view token) {
  if (token == "\\" || token == "~") return "; negate an atom with !";
  if (token == ";" || token == "|") return "; write a rule for each alternative";
  if (token == "\"" || token == "'") return "; values are unsigned integers, so give each string a number";
  if (token == "+" || token == "-" || token == "*" || token == "/")
    return "; values are unsigned integers, and there is no arithmetic";
  if (token == ":" || token == "{") return "; aggregates and type annotations are not supported";
  if (token == ".") return "; directives are not supported, so declare relations under [workload.relations]";
  if (token == "?") return "; name the results in heads instead of asking a query";
  return "";
}

class Parser {
 public:
  explicit Parser(const spec::Node& node) : node_(node), text_(node.string()) { advance(); }

  void read_into(std::vector<Rule>& rules) {
    while (!token_.empty()) {
      Rule rule{read_atom()};
      if (accept(":-")) {
        read_literal(rule);
        while (accept(",")) read_literal(rule);
      }
      if (!token_.empty() && !accept("."))
        unexpected(rule.body.empty() && rule.tests.empty() && rule.negated.empty()
                       ? "':-' or '.' after the head"
                       : "',' or the '.' that ends the rule");
      rules.push_back(std::move(rule));
    }
  }

 private:
  [[nodiscard]] spec::Place here() const { return node_.place.inside(text_, position_); }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    if (token_.empty()) here().fail("expected {}, but the rules end here", wanted);
    here().fail("expected {}, not '{}'{}", wanted, excerpt(token_), hint_for(token_));
  }

  /// Other Datalogs read % and # in other ways. `token_` is still the one before.
  void refuse_unless_comment(std::string_view rest) const {
    if (rest[0] == '%' && at_word())
      here().fail("'%' after a value could be a remainder, and there is no arithmetic; start a comment here with //");
    if (rest.starts_with("%*")) here().fail("'%*' could open a comment of several lines; write /* and */, or //");
    if (rest[0] != '#') return;
    const std::string_view after = rest.substr(std::min(rest.find_first_not_of(" \t", 1), rest.size()));
    const std::string_view word = after.substr(0, std::ranges::find_if_not(after, is_word_character) - after.begin());
    constexpr std::array<std::string_view, 12> kDirectives = {"include", "define", "undef", "if",     "ifdef", "ifndef",
                                                              "elif",    "else",   "endif", "pragma", "error", "line"};
    const bool is_attached = !word.empty() && after.size() + 1 == rest.size();
    if (is_attached || std::ranges::count(kDirectives, word) > 0)
      here().fail("'#{}' could be a directive, and those are not supported; start a comment with //", excerpt(word));
  }

  void skip_blanks() {
    while (position_ < text_.size()) {
      const std::string_view rest = text_.substr(position_);
      if (rest.starts_with("/*")) {
        const std::size_t end = rest.find("*/", 2);
        if (end == std::string_view::npos) here().fail("this comment has no */");
        position_ += end + 2;
      } else if (rest.starts_with("//") || rest[0] == '%' || rest[0] == '#') {
        refuse_unless_comment(rest);
        position_ += std::min(rest.find('\n'), rest.size());
      } else if (std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
        ++position_;
      } else {
        return;
      }
    }
  }

  void advance() {
    position_ += token_.size();
    skip_blanks();
    const std::string_view rest = text_.substr(position_);
    token_ = rest.substr(0, std::ranges::find_if_not(rest, is_word_character) - rest.begin());
    if (!token_.empty() || rest.empty()) return;
    if ((static_cast<unsigned char>(rest[0]) & 0x80U) != 0)
      here().fail("only ASCII may stand outside a rule's comments");
    constexpr std::array<std::string_view, 5> kPairs = {":-", "==", "!=", "<=", ">="};
    token_ = rest.substr(0, std::ranges::count(kPairs, rest.substr(0, 2)) > 0 ? 2 : 1);
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  [[nodiscard]] bool at_word() const { return !token_.empty() && is_word_character(token_[0]); }
  [[nodiscard]] bool at_name() const { return at_word() && std::isdigit(static_cast<unsigned char>(token_[0])) == 0; }

  Term read_term() {
    if (!at_word()) unexpected("a variable, a number or _");
    Term term{.place = here()};
    if (at_name()) {
      term.variable = token_ == "_" ? kAnonymous + std::to_string(position_) : std::string(token_);
    } else if (const std::optional<u64> number = parse_unsigned(token_)) {
      term.constant = *number;
    } else {
      here().fail("'{}' is not an unsigned integer of up to 64 bits", excerpt(token_));
    }
    advance();
    return term;
  }

  Atom read_atom() {
    if (!at_name()) unexpected("the name of a relation");
    Atom atom{.relation = std::string(token_), .place = here()};
    advance();
    if (!accept("(")) unexpected(fmt::format("'(' after '{}'", atom.relation));
    while (!accept(")")) {
      if (!atom.terms.empty() && !accept(",")) {
        if (token_ == "(" || token_ == ".")
          here().fail("a term is a variable, a number or _; functions and fractions are not supported");
        unexpected("',' or ')'");
      }
      atom.terms.push_back(read_term());
      if (atom.terms.size() > kMaxArity) atom.terms.back().place.fail("a relation has at most {} columns", kMaxArity);
    }
    return atom;
  }

  void read_literal(Rule& rule) {
    if (rule.body.size() + rule.tests.size() + rule.negated.size() == kMaxLiterals)
      here().fail("a rule has at most {} atoms and comparisons; split this one", kMaxLiterals);
    if (accept("!")) return rule.negated.push_back(read_atom());
    if (!at_word()) unexpected("an atom or a comparison");
    Parser ahead = *this;
    ahead.advance();
    if (token_ == "not" && ahead.at_name()) {
      advance();
      return rule.negated.push_back(read_atom());
    }
    if (ahead.token_ == "(") return rule.body.push_back(read_atom());
    Test test{read_term(), std::string(token_ == "=" ? "==" : token_)};
    constexpr std::array<std::string_view, 6> kRelops = {"==", "!=", "<", "<=", ">", ">="};
    if (std::ranges::count(kRelops, test.relop) == 0) unexpected("'(' or one of = != < <= > >=");
    advance();
    test.right = read_term();
    if (token_ == ":" || token_ == "(" || token_ == "{" || at_word()) {
      constexpr std::array<std::string_view, 5> kAggregates = {"count", "sum", "min", "max", "mean"};
      if (std::ranges::count(kAggregates, test.right.variable) > 0)
        test.right.place.fail("aggregates are not supported");
    }
    rule.tests.push_back(std::move(test));
  }

  const spec::Node& node_;
  std::string_view text_;
  std::size_t position_ = 0;
  std::string_view token_;  ///< At `position_`; empty at the end.
};

}  // namespace

std::vector<Rule> parse_rules(const spec::Node& text) {
  std::vector<Rule> rules;
  std::size_t bytes = 0;
  for (const spec::Node& part : text.one_or_many()) {
    bytes += part.string().size();
    if (bytes > kMaxTextBytes) part.place.fail("the rules are longer than the limit of {} bytes", kMaxTextBytes);
    Parser(part).read_into(rules);
  }
  if (rules.empty()) text.place.fail("there are no rules; write one such as \"path(x, y) :- edge(x, y).\"");
  return rules;
}

}  // namespace ptxtune::resident::rules
