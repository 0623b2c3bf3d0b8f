#include "workloads/resident/rules/resolve.hpp"

#include <optional>
#include <span>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"
#include "workloads/resident/program.hpp"
#include "workloads/resident/rules/bind.hpp"
#include "workloads/resident/rules/parse.hpp"
#include "workloads/resident/rules/souffle/translate.hpp"

namespace ptxtune::resident::rules {
namespace {

/// The types that are known so far, of each column or variable.
using Guess = std::optional<ColumnType>;
using Guesses = std::map<std::string, std::vector<Guess>>;

/// A misspelt name makes a right rule of another meaning, so each likely one is caught. `uses` is the
/// clause's, and loses the variables that have been warned of.
void check_names(Rule& rule, std::map<std::string, int>& uses, const Constants& problem) {
  const std::vector<Term*> terms = terms_of(rule);
  const Variables bound = bound_by_body(rule);
  for (const Term* term : terms) {
    const std::string& name = term->variable;
    if (!term->is_variable() || name[0] == kAnonymous) continue;
    if (problem.contains(name) && bound.contains(name)) {
      term->place.fail(
          "'{0}' could be a variable or the constant of [problem]. Rename the variable; for the constant, put a new "
          "variable in the atom and add a comparison, as in v = {0}",
          name);
    }
    if (problem.contains(name)) continue;
    for (const Term* earlier : std::span(terms.begin(), std::ranges::find(terms, term))) {
      if (earlier->variable != name && !problem.contains(earlier->variable) &&
          lower_case(earlier->variable) == lower_case(name))
        term->place.fail(
            "'{}' and '{}' differ only in case, and would be two variables; spell them alike, or rename one",
            earlier->variable, name);
    }
  }
  for (const Term* term : terms) {
    const std::string& name = term->variable;
    if (!term->is_variable() || name[0] == kAnonymous || name[0] == '_' || !bound.contains(name)) continue;
    if (uses[name] != 1) continue;
    uses.erase(name);
    log::warn("{}: '{}' is used only once, so it matches any value; write _ if that is meant", term->place.name(),
              name);
  }
}

void require_distinct_relations(const RuleSet& set) {
  std::map<std::string, const std::string*> by_lower_case;
  for (const auto& [name, signature] : set.relations) {
    const auto [other, is_new] = by_lower_case.emplace(lower_case(name), &name);
    if (is_new) continue;
    signature.first_use.fail("'{}' differs only in case from '{}' at {}; spell them alike, or rename one", name,
                             *other->second, set.relations.at(*other->second).first_use.name());
  }
}

/// A derived relation starts with the rows of the input's table of its name, if there is one.
void add_seeds(RuleSet& set, const WorkloadRequest& request) {
  std::vector<std::string> seeded;
  for (const auto& [name, signature] : set.relations) {
    if (signature.is_derived && !signature.types.empty() && has_input_table(name, request)) seeded.push_back(name);
  }
  for (const std::string& name : seeded) set.relations.at(add_seed(set, name)).table = name;
}

void add_use(const Atom& atom, RuleSet& set) {
  const auto [entry, is_new] = set.relations.try_emplace(atom.relation);
  Signature& signature = entry->second;
  if (is_new) {
    signature = {.types = Schema(atom.terms.size(), ColumnType::kU32), .first_use = atom.place};
    while (signature.columns.size() < atom.terms.size())
      signature.columns.push_back(fmt::format("c{}", signature.columns.size() + 1));
  }
  if (signature.types.size() != atom.terms.size()) {
    atom.place.fail("'{}' has {} columns here, but {} at {}", atom.relation, atom.terms.size(), signature.types.size(),
                    signature.first_use.name());
  }
}

/// Spreads the known types through a rule's variables. True when a column's type has become known.
bool spread_types(const Rule& rule, Guesses& relations) {
  std::map<std::string, Guess> known;
  bool learnt = false;
  const auto agree = [&](const Term& term, Guess& type) {
    if (!term.is_variable()) return;
    Guess& own = known[term.variable];
    if (own && type && own != type) {
      term.place.fail("this is a {} here, but a {} elsewhere in the rule; the types must be the same", name_of(*type),
                      name_of(*own));
    }
    if (!own) own = type;
    type = own;
  };
  const auto visit = [&](const Atom& atom) {
    std::vector<Guess>& types = relations.at(atom.relation);
    const std::vector<Guess> before = types;
    for (std::size_t column = 0; column < types.size(); ++column) agree(atom.terms[column], types[column]);
    learnt = learnt || types != before;
  };
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (const Atom& atom : rule.body) visit(atom);
    for (const Atom& atom : rule.negated) visit(atom);
    visit(rule.head);
    for (const Test& test : rule.tests) {
      if (test.left.is_variable()) agree(test.right, known[test.left.variable]);
    }
  }
  return learnt;
}

/// A column that nothing declared leads to stays a u32.
void infer_types(RuleSet& set) {
  Guesses guesses;
  for (const auto& [name, signature] : set.relations) {
    for (const ColumnType type : signature.types)
      guesses[name].push_back(signature.is_declared ? Guess(type) : Guess());
    guesses.try_emplace(name);
  }
  for (bool learnt = true; learnt;) {
    learnt = false;
    for (const Rule& rule : set.rules) learnt = spread_types(rule, guesses) || learnt;
  }
  for (auto& [name, signature] : set.relations) {
    std::ranges::transform(guesses.at(name), signature.types.begin(),
                           [](Guess guess) { return guess.value_or(ColumnType::kU32); });
  }
  for (const Rule& rule : set.rules) {
    const Schema& types = set.relations.at(rule.head.relation).types;
    for (std::size_t column = 0; column < types.size(); ++column) {
      const Term& term = rule.head.terms[column];
      if (term.constant > ~0U && width_of(types[column]) == 4)
        term.place.fail("{} does not fit 32 bits; declare this column of '{}' as u64", term.constant,
                        rule.head.relation);
    }
  }
}

}  // namespace

RuleSet resolve_rules(const WorkloadRequest& request) {
  if (const auto program = souffle::program_of(request)) return souffle::translate(*program, request);
  RuleSet set;
  for (Clause& clause : parse_rules(request.table.at("rules"))) {
    for (Rule& rule : clause.rules) {
      check_names(rule, clause.uses, request.problem);
      set.rules.push_back(std::move(rule));
    }
  }
  const Node* declared = request.table.find("relations");
  for (const Node& node : declared ? declared->members() : std::vector<Node>{}) {
    Variable variable;
    read_columns(node.at("columns"), variable);
    set.relations[node.key] = {variable.columns, variable.relation.schema, true, false, node.key_place};
  }
  for (Rule& rule : set.rules) {
    bind_variables(rule, &request.problem);
    add_use(rule.head, set);
    for (const Atom& atom : rule.body) add_use(atom, set);
    for (const Atom& atom : rule.negated) add_use(atom, set);
    Signature& head = set.relations.at(rule.head.relation);
    if (!std::exchange(head.is_derived, true)) set.heads.push_back(rule.head.relation);
    if (head.is_declared && is_source(declared->at(rule.head.relation))) {
      rule.head.place.fail("'{}' is a source, so no rule can add to it; derive a relation of another name from it",
                           rule.head.relation);
    }
  }
  require_distinct_relations(set);
  infer_types(set);
  add_seeds(set, request);
  return set;
}

}  // namespace ptxtune::resident::rules
