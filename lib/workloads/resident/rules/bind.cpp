#include "workloads/resident/rules/bind.hpp"

#include "base/text.hpp"

namespace ptxtune::resident::rules {
namespace {

void substitute(Rule& rule, const std::string& variable, const Term& value) {
  for (Term* term : terms_of(rule)) {
    if (term->variable == variable) *term = {value.variable, value.constant, term->place};
  }
}

}  // namespace

std::vector<Term*> terms_of(Rule& rule) {
  std::vector<Term*> terms;
  terms.reserve(rule.head.terms.size());
  for (Term& term : rule.head.terms) terms.push_back(&term);
  for (Atom& atom : rule.body) {
    for (Term& term : atom.terms) terms.push_back(&term);
  }
  for (Atom& atom : rule.negated) {
    for (Term& term : atom.terms) {
      if (!term.is_anonymous()) terms.push_back(&term);
    }
  }
  for (Test& test : rule.tests) terms.insert(terms.end(), {&test.left, &test.right});
  return terms;
}

Variables bound_by_body(const Rule& rule) {
  Variables bound;
  for (const Atom& atom : rule.body) add_variables(atom.terms, bound);
  return bound;
}

void bind_variables(Rule& rule, const Constants* problem) {
  Variables bound = bound_by_body(rule);
  const auto is_free = [&](const Term& term) { return term.is_variable() && !bound.contains(term.variable); };
  for (Term* term : terms_of(rule)) {
    if (!is_free(*term) || problem == nullptr || !problem->contains(term->variable)) continue;
    const std::int64_t value = problem->at(term->variable);
    if (value < 0) term->place.fail("'{}' is {}, but values are unsigned", term->variable, value);
    *term = {"", static_cast<u64>(value), term->place};
  }
  for (std::size_t i = 0; i < rule.tests.size();) {
    Test test = rule.tests[i];
    if (is_free(test.right)) std::swap(test.left, test.right);
    if (test.relop != "==" || !(is_free(test.left) || (test.left.is_variable() && test.right.is_variable()))) {
      ++i;
      continue;
    }
    rule.tests.erase(rule.tests.begin() + static_cast<std::ptrdiff_t>(i));
    substitute(rule, test.left.variable, test.right);
  }
  for (const Term* term : terms_of(rule)) {
    if (!is_free(*term)) continue;
    if (term->variable[0] == kAnonymous)
      term->place.fail("_ has no value here; it can stand only in an atom of the body");
    std::erase_if(bound, [](const std::string& name) { return name[0] == kAnonymous; });
    term->place.fail("'{}' has no value: it is in no atom of this rule's body that is not negated{}{}", term->variable,
                     problem != nullptr ? ", and not under [problem]" : "",
                     suggestion(term->variable, {bound.begin(), bound.end()}));
  }
}

std::string add_seed(RuleSet& set, const std::string& relation) {
  const Signature like = set.relations.at(relation);
  Atom head{.relation = relation, .place = like.first_use};
  for (const std::string& column : like.columns) head.terms.push_back({column, 0, like.first_use});
  Atom source = head;
  source.relation = set.free_name("given_" + relation);
  set.relations[source.relation] = {like.columns, like.types, false, false, like.first_use};
  set.rules.push_back({std::move(head), {source}});
  return source.relation;
}

}  // namespace ptxtune::resident::rules
