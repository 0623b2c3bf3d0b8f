#include "workloads/resident/rules/souffle/reduce.hpp"

#include <compare>

#include "workloads/resident/rules/bind.hpp"

namespace ptxtune::resident::rules::souffle {
namespace {

bool is_met(const Test& test, const std::vector<Literal>& literals) {
  const Literal& left = literals[test.left.constant];
  const Literal& right = literals[test.right.constant];
  const bool is_text = left.form == Literal::Form::kString;
  if (is_text != (right.form == Literal::Form::kString))
    test.right.place.fail("this compares a symbol with a number; the types must be the same");
  const std::strong_ordering order = is_text ? left.text <=> right.text : left.number <=> right.number;
  if (test.relop == "!=") return std::is_neq(order);
  if (std::is_eq(order)) return test.relop.ends_with('=');
  return test.relop.starts_with(std::is_lt(order) ? '<' : '>');
}

/// False for a rule that can give no row.
bool check_rule(Rule& rule, const Types& types, const std::vector<Literal>& literals) {
  bind_variables(rule, nullptr);
  bool is_possible = true;
  for (const Test& test : take_decided(rule.tests, {})) is_possible = is_met(test, literals) && is_possible;
  types.visit_constants(rule,
                        [&](Term& term, ValueKind kind) { require_kind(literals[term.constant], kind, term.place); });
  return is_possible;
}

/// Symmetry and transitivity. That each of its values is related to itself follows from them.
void add_equivalence(const std::string& relation, const Place& place, std::vector<Rule>& rules) {
  const auto pair = [&](const char* from, const char* to) {
    return Atom{relation, {{from, 0, place}, {to, 0, place}}, place};
  };
  rules.push_back({pair("y", "x"), {pair("x", "y")}});
  rules.push_back({pair("x", "z"), {pair("x", "y"), pair("y", "z")}});
}

std::set<std::string> needed_relations(const Syntax& syntax) {
  std::map<std::string, std::vector<std::string>> reads;
  for (const Rule& rule : syntax.rules) {
    for (const Atom& atom : rule.body) reads[rule.head.relation].push_back(atom.relation);
    for (const Atom& atom : rule.negated) reads[rule.head.relation].push_back(atom.relation);
  }
  std::vector<std::string> open;
  for (const Transfer& transfer : syntax.transfers) {
    if (transfer.kind != Transfer::Kind::kInput) open.push_back(transfer.relation.text);
  }
  std::set<std::string> needed;
  while (!open.empty()) {
    const std::string relation = std::move(open.back());
    open.pop_back();
    if (needed.insert(relation).second) std::ranges::copy(reads[relation], std::back_inserter(open));
  }
  return needed;
}

}  // namespace

std::set<std::string> reduce(Syntax& syntax, const Types& types) {
  for (const Transfer& transfer : syntax.transfers)
    static_cast<void>(types.of(transfer.relation.text, transfer.relation.place));
  std::vector<Rule> possible;
  for (Rule& rule : syntax.rules) {
    if (check_rule(rule, types, syntax.literals)) possible.push_back(std::move(rule));
  }
  syntax.rules = std::move(possible);
  for (const auto& [name, declaration] : syntax.relations) {
    if (declaration.is_equivalence) add_equivalence(name, declaration.place, syntax.rules);
  }
  std::set<std::string> needed = needed_relations(syntax);
  std::erase_if(syntax.rules, [&](const Rule& rule) { return !needed.contains(rule.head.relation); });
  std::erase_if(syntax.transfers, [&](const Transfer& transfer) { return !needed.contains(transfer.relation.text); });
  return needed;
}

}  // namespace ptxtune::resident::rules::souffle
