#include "workloads/resident/rules/parse.hpp"

#include <array>

#include "base/text.hpp"
#include "input/limits.hpp"
#include "workloads/resident/read_values.hpp"
#include "workloads/resident/rules/hints.hpp"

namespace ptxtune::resident::rules {
namespace {

/// These keep planning quick, whatever the text.
constexpr std::size_t kMaxTextBytes = 1 << 16;
constexpr std::size_t kMaxConditions = 32;
constexpr std::size_t kMaxAlternatives = 1024;

/// Each is beside its opposite.
constexpr std::array<std::string_view, 6> kPairedRelops = {"==", "!=", "<", ">=", ">", "<="};

/// Bodies, of which one must hold. They have no heads yet.
using Alternatives = std::vector<Rule>;

void require_few_alternatives(std::size_t count, const Place& place) {
  if (count > kMaxAlternatives)
    place.fail("a rule may stand for {} plain ones, and this makes more; give a part of it a relation of its own",
               kMaxAlternatives);
}

template <typename Item>
void add_all(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

Alternatives either(Alternatives left, const Alternatives& right, const Place& place) {
  require_few_alternatives(left.size() + right.size(), place);
  add_all(left, right);
  return left;
}

Alternatives both(const Alternatives& left, const Alternatives& right, const Place& place) {
  require_few_alternatives(left.size() * right.size(), place);
  Alternatives product;
  for (const Rule& first : left) {
    for (const Rule& second : right) {
      Rule& rule = product.emplace_back(first);
      add_all(rule.body, second.body);
      add_all(rule.tests, second.tests);
      add_all(rule.negated, second.negated);
      if (rule.body.size() + rule.tests.size() + rule.negated.size() > kMaxConditions)
        place.fail("a rule has at most {} atoms and comparisons; split this one", kMaxConditions);
    }
  }
  return product;
}

/// Negations are pushed down to the atoms and comparisons as they are read.
class ClauseReader {
 public:
  ClauseReader(Lexer& lexer, std::vector<Literal>& literals)
      : lexer_(lexer), literals_(literals), is_souffle_(lexer.dialect() == Dialect::kSouffle) {}

  Clause read() {
    std::vector<Atom> heads = {read_atom()};
    while (lexer_.accept(",")) heads.push_back(read_atom());
    if (is_souffle_ && lexer_.token() == "<=") lexer_.here().fail("subsumption is not supported");
    const bool has_body = lexer_.accept(":-");
    if (!has_body && heads.size() > 1) lexer_.unexpected("':-' after the heads");
    const Alternatives bodies = has_body ? read_alternatives({}) : Alternatives(1);
    if ((is_souffle_ || !lexer_.token().empty()) && !lexer_.accept("."))
      lexer_.unexpected(has_body ? "',' or the '.' that ends the rule" : "':-' or '.' after the head");
    require_few_alternatives(heads.size() * bodies.size(), heads.front().place);
    for (const Atom& head : heads) {
      for (const Rule& body : bodies) clause_.rules.emplace_back(body).head = head;
    }
    return std::move(clause_);
  }

 private:
  struct Context {
    bool is_negated = false;
    int depth = 0;
  };

  Term constant_term(Literal literal, const Place& place) {
    literals_.push_back(std::move(literal));
    return {"", literals_.size() - 1, place};
  }

  Term read_variable() {
    refuse_reserved_word(lexer_);
    Term term{.variable = std::string(lexer_.token()), .place = lexer_.here()};
    if (term.variable == "_") term.variable = kAnonymous + std::to_string(lexer_.position());
    if (is_souffle_ && at_truth()) lexer_.unexpected("a variable, a number, a string or _");
    ++clause_.uses[term.variable];
    lexer_.advance();
    if (is_souffle_ && lexer_.token() == "(") term.place.fail("'{}': functors are not supported", term.variable);
    return term;
  }

  Term read_bare_term() {
    if (lexer_.at_name()) return read_variable();
    const Place place = lexer_.here();
    if (is_souffle_) return constant_term(read_literal(lexer_), place);
    if (!lexer_.at_word()) lexer_.unexpected("a variable, a number or _");
    const std::optional<u64> number = parse_unsigned(lexer_.token());
    if (!number) place.fail("'{}' is not an unsigned integer of up to 64 bits", excerpt(lexer_.token()));
    lexer_.advance();
    return {"", *number, place};
  }

  Term read_term() {
    std::size_t brackets = 0;
    while (is_souffle_ && lexer_.accept("(")) ++brackets;
    Term term = read_bare_term();
    for (; brackets > 0; --brackets) lexer_.expect(")");
    return term;
  }

  Atom read_atom() {
    if (!lexer_.at_name()) lexer_.unexpected("the name of a relation");
    refuse_reserved_word(lexer_);
    Atom atom{.relation = std::string(lexer_.token()), .place = lexer_.here()};
    lexer_.advance();
    if (!lexer_.accept("(")) lexer_.unexpected(fmt::format("'(' after '{}'", atom.relation));
    while (!lexer_.accept(")")) {
      if (!atom.terms.empty() && !lexer_.accept(",")) {
        if (!is_souffle_ && (lexer_.token() == "(" || lexer_.token() == "."))
          lexer_.here().fail("a term is a variable, a number or _; functions and fractions are not supported");
        lexer_.unexpected("',' or ')'");
      }
      atom.terms.push_back(read_term());
      if (atom.terms.size() > kMaxArity) atom.terms.back().place.fail("a relation has at most {} columns", kMaxArity);
    }
    return atom;
  }

  /// Its position in kPairedRelops, which is past the end for any other token.
  static std::size_t relop_number(std::string_view token) {
    return std::ranges::find(kPairedRelops, token == "=" ? "==" : token) - kPairedRelops.begin();
  }

  Test read_test(bool is_negated) {
    Test test{read_term()};
    const std::size_t relop = relop_number(lexer_.token());
    if (relop == kPairedRelops.size()) lexer_.unexpected("'(' or one of = != < <= > >=");
    test.relop = kPairedRelops.at(is_negated ? relop ^ 1U : relop);
    lexer_.advance();
    test.right = read_term();
    if (const std::string_view next = lexer_.token(); next == ":" || next == "(" || next == "{" || lexer_.at_word()) {
      constexpr std::array<std::string_view, 5> kAggregates = {"count", "sum", "min", "max", "mean"};
      if (std::ranges::count(kAggregates, test.right.variable) > 0)
        test.right.place.fail("aggregates are not supported");
    }
    return test;
  }

  [[nodiscard]] bool at_truth() const { return lexer_.token() == "true" || lexer_.token() == "false"; }

  /// What is false becomes 0 != 0.
  Rule read_truth(bool is_negated) {
    Rule rule;
    if ((lexer_.token() == "true") == is_negated) {
      const Term zero = is_souffle_ ? constant_term({}, lexer_.here()) : Term{.place = lexer_.here()};
      rule.tests.push_back({zero, "!=", zero});
    }
    lexer_.advance();
    return rule;
  }

  Alternatives read_group(Context context) {
    if (++context.depth > kMaxNesting) lexer_.here().fail("brackets may be nested {} deep", kMaxNesting);
    lexer_.advance();
    Alternatives group = read_alternatives(context);
    if (!lexer_.accept(")")) lexer_.unexpected("',', ';' or ')'");
    return group;
  }

  bool accept_negation() {
    if (!is_souffle_ && lexer_.token() == "not" && lexer_.ahead().at_name()) return lexer_.accept("not");
    return lexer_.accept("!");
  }

  Alternatives read_condition(Context context) {
    while (accept_negation()) context.is_negated = !context.is_negated;
    if (lexer_.token() == "(") return read_group(context);
    const bool at_constant = is_souffle_ && (lexer_.at_string() || lexer_.token() == "-");
    if (!lexer_.at_word() && !at_constant) lexer_.unexpected("an atom or a comparison");
    const std::string_view next = lexer_.ahead().token();
    Rule rule;
    if (next == "(" && !at_constant) {
      (context.is_negated ? rule.negated : rule.body).push_back(read_atom());
    } else if (at_truth() && relop_number(next) == kPairedRelops.size()) {
      rule = read_truth(context.is_negated);
    } else {
      rule.tests.push_back(read_test(context.is_negated));
    }
    return {rule};
  }

  Alternatives read_conjunction(Context context) {
    Alternatives all = read_condition(context);
    while (lexer_.accept(",")) {
      const Place place = lexer_.here();
      const Alternatives next = read_condition(context);
      all = context.is_negated ? either(std::move(all), next, place) : both(all, next, place);
    }
    return all;
  }

  Alternatives read_alternatives(Context context) {
    Alternatives any = read_conjunction(context);
    while (lexer_.accept(";")) {
      const Place place = lexer_.here();
      const Alternatives next = read_conjunction(context);
      any = context.is_negated ? both(any, next, place) : either(std::move(any), next, place);
    }
    return any;
  }

  Lexer& lexer_;
  std::vector<Literal>& literals_;
  bool is_souffle_;
  Clause clause_;
};

}  // namespace

Clause read_clause(Lexer& lexer, std::vector<Literal>& literals) { return ClauseReader(lexer, literals).read(); }

void require_few_rules(std::size_t count, const Clause& clause) {
  if (count > kMaxPlainRules) {
    clause.rules.front().head.place.fail("there may be {} rules, counting each head and alternative; this makes more",
                                         kMaxPlainRules);
  }
}

std::vector<Clause> parse_rules(const spec::Node& text) {
  std::vector<Clause> clauses;
  std::vector<Literal> no_literals;
  std::size_t bytes = 0;
  std::size_t rules = 0;
  for (const spec::Node& part : text.one_or_many()) {
    bytes += part.string().size();
    if (bytes > kMaxTextBytes) part.place.fail("the rules are longer than the limit of {} bytes", kMaxTextBytes);
    for (Lexer lexer(part); !lexer.token().empty();) {
      const Clause& clause = clauses.emplace_back(read_clause(lexer, no_literals));
      require_few_rules(rules += clause.rules.size(), clause);
    }
  }
  if (clauses.empty()) text.place.fail("there are no rules; write one such as \"path(x, y) :- edge(x, y).\"");
  return clauses;
}

}  // namespace ptxtune::resident::rules
