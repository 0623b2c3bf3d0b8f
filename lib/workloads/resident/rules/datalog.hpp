#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "input/place.hpp"
#include "workloads/resident/schedule.hpp"
#include "workloads/resident/supplied.hpp"

/// Datalog rules, from their text to the regions and ops that compute them. See docs/workloads/resident.md.
namespace ptxtune::resident::rules {

inline constexpr char kAnonymous = '#';

struct Term {
  std::string variable;  ///< Empty for a constant. Each `_` gets a name that starts with kAnonymous.
  u64 constant = 0;
  spec::Place place;

  [[nodiscard]] bool is_variable() const { return !variable.empty(); }
  [[nodiscard]] bool is_anonymous() const { return variable.starts_with(kAnonymous); }
};

struct Atom {
  std::string relation;
  std::vector<Term> terms;
  spec::Place place;

  [[nodiscard]] bool has(const std::string& variable) const {
    return std::ranges::count(terms, variable, &Term::variable) > 0;
  }
};

struct Test {
  Term left;
  std::string relop;  ///< As a filter writes it.
  Term right;
};

using Variables = std::set<std::string>;

inline void add_variables(const std::vector<Term>& terms, Variables& variables) {
  for (const Term& term : terms) {
    if (term.is_variable()) variables.insert(term.variable);
  }
}

struct Rule {
  Atom head;
  std::vector<Atom> body;
  std::vector<Test> tests;
  std::vector<Atom> negated;  ///< Their variables are bound by the body, but for each `_`, which matches any value.

  /// The variables that the head, the tests or any atom uses.
  [[nodiscard]] Variables variables() const {
    Variables all;
    add_variables(head.terms, all);
    for (const Atom& atom : body) add_variables(atom.terms, all);
    for (const Atom& atom : negated) add_variables(atom.terms, all);
    for (const Test& test : tests) add_variables({test.left, test.right}, all);
    return all;
  }
  /// The variable of the head's last column, whose values the fused kernel takes 32 at a time; or "".
  [[nodiscard]] std::string last_variable() const { return head.terms.empty() ? "" : head.terms.back().variable; }
};

/// Takes the tests that use only `bound` variables out of `tests`.
inline std::vector<Test> take_decided(std::vector<Test>& tests, const Variables& bound) {
  const auto is_known = [&](const Term& term) { return !term.is_variable() || bound.contains(term.variable); };
  const auto taken = std::stable_partition(
      tests.begin(), tests.end(), [&](const Test& test) { return !is_known(test.left) || !is_known(test.right); });
  std::vector<Test> decided(taken, tests.end());
  tests.erase(taken, tests.end());
  return decided;
}

struct Signature {
  std::vector<std::string> columns;
  Schema types;
  bool is_declared = false;
  bool is_derived = false;  ///< Some rule has it as its head.
  spec::Place first_use;
  std::string table;  ///< Of the input, where that has another name than the relation.
};

struct RuleSet {
  std::vector<Rule> rules;
  std::map<std::string, Signature> relations;
  std::vector<std::string> heads;  ///< The results, unless the spec names others.
  Supplied supplied;

  /// `wanted`, or something like it that no relation is called.
  [[nodiscard]] std::string free_name(const std::string& wanted) const {
    std::string name = wanted;
    for (int number = 2; relations.contains(name); ++number) name = fmt::format("{}_{}", wanted, number);
    return name;
  }
};

}  // namespace ptxtune::resident::rules
