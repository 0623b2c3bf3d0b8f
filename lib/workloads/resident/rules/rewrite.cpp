#include "workloads/resident/rules/rewrite.hpp"

#include <optional>
#include <tuple>

#include "workloads/resident/rules/strata.hpp"

namespace ptxtune::resident::rules {
namespace {

/// A rule with some atoms taken out, as a rule of their own whose head has no name yet.
struct Split {
  Rule rest, helper;
};

/// `positions` ascend.
Split split_off(const Rule& rule, const std::vector<std::size_t>& positions) {
  Split split{rule, {{.place = rule.head.place}}};
  Variables inside;
  for (const std::size_t position : positions) {
    split.rest.body.erase(split.rest.body.begin() + static_cast<std::ptrdiff_t>(position - split.helper.body.size()));
    split.helper.body.push_back(rule.body[position]);
    add_variables(rule.body[position].terms, inside);
  }
  split.helper.tests = take_decided(split.rest.tests, inside);
  Variables needed = split.rest.variables();
  std::vector<Term>& columns = split.helper.head.terms;
  for (const Atom& atom : split.helper.body) {
    for (const Term& term : atom.terms) {
      if (needed.erase(term.variable) > 0) columns.push_back(term);
    }
  }
  std::stable_partition(columns.begin(), columns.end(),
                        [&](const Term& term) { return term.variable != rule.last_variable(); });
  return split;
}

/// A one-to-one renaming of a guest rule's variables to a host rule's.
class Renaming {
 public:
  /// Extends it so that `guest` becomes `host`, if that can be done.
  bool match(const Atom& guest, const Atom& host) {
    return guest.relation == host.relation &&
           std::ranges::equal(guest.terms, host.terms, [this](const Term& a, const Term& b) {
             if (!a.is_variable() || !b.is_variable()) return a.variable == b.variable && a.constant == b.constant;
             return to_host_.try_emplace(a.variable, b.variable).first->second == b.variable &&
                    to_guest_.try_emplace(b.variable, a.variable).first->second == a.variable;
           });
  }

  /// The rule that copies `source` into `helper`, if the two pass the same variables to what has been matched.
  [[nodiscard]] std::optional<Rule> copy_rule(const Atom& source, Atom helper) const {
    for (const auto& [guest, host] : to_host_) {
      if (source.has(guest) != helper.has(host)) return std::nullopt;
    }
    for (Term& term : helper.terms) term.variable = to_guest_.at(term.variable);
    return Rule{std::move(helper), {source}};
  }

 private:
  std::map<std::string, std::string> to_host_, to_guest_;
};

class Rewriter {
 public:
  explicit Rewriter(RuleSet& set) : set_(set) {}

  void run() {
    for (Stratum stratum : stratify(set_.rules)) {
      require_few_atoms(stratum);
      for (Rule& rule : set_.rules) {
        if (!is_in(rule.head, stratum)) continue;
        for (Atom& atom : rule.negated) give_a_key(atom);
        for (Atom& atom : rule.body) {
          if (rule.body.size() > 1 && !is_in(atom, stratum)) give_a_key(atom);
        }
        if (count_recursive(rule, stratum) == 0) continue;
        select_before_the_loop(rule, stratum);
        while (split_off_a_pair(rule, stratum)) stratum.push_back(helpers_.back().head.relation);
      }
    }
    for (const Rule& host : set_.rules) {
      for (Rule& guest : set_.rules) share_join(host, guest);
    }
    set_.rules.insert(set_.rules.end(), helpers_.begin(), helpers_.end());
  }

 private:
  /// Each atom may become a helper, and planning a loop takes the square of its relations.
  void require_few_atoms(const Stratum& stratum) const {
    constexpr std::ptrdiff_t kMaxRecursiveAtoms = 1024;
    std::ptrdiff_t atoms = 0;
    for (const Rule& rule : set_.rules) {
      atoms += is_in(rule.head, stratum) ? count_recursive(rule, stratum) : 0;
      if (atoms > kMaxRecursiveAtoms)
        rule.head.place.fail("the rules of one recursion have at most {} recursive atoms together", kMaxRecursiveAtoms);
    }
  }

  void adopt(Rule& rule, Split split, const std::string& name) {
    Atom& head = split.helper.head;
    head.relation = set_.free_name(name);
    std::map<std::string, ColumnType> types;
    for (const Atom& atom : split.helper.body) {
      std::size_t column = 0;
      for (const ColumnType type : set_.relations.at(atom.relation).types) types[atom.terms[column++].variable] = type;
    }
    Signature& signature = set_.relations[head.relation] = {.is_derived = true, .first_use = head.place};
    for (const Term& term : head.terms) {
      signature.columns.push_back(fmt::format("c{}", signature.columns.size() + 1));
      signature.types.push_back(types.at(term.variable));
    }
    split.rest.body.push_back(head);
    rule = std::move(split.rest);
    helpers_.push_back(std::move(split.helper));
  }

  /// An atom that only asks whether there are rows has no column to look up. A helper holds a zero if there are.
  void give_a_key(Atom& atom) {
    if (!std::ranges::all_of(atom.terms, &Term::is_anonymous)) return;
    const auto [helper, is_new] = witnesses_.try_emplace(atom.relation, set_.free_name("any_" + atom.relation));
    const Atom head{helper->second, {Term{.place = atom.place}}, atom.place};
    if (is_new) {
      set_.relations[head.relation] = {
          .columns = {"zero"}, .types = {ColumnType::kU32}, .is_derived = true, .first_use = atom.place};
      helpers_.push_back({head, {atom}});
    }
    atom = head;
  }

  /// An atom that the loop does not change is filtered, and rid of unused columns, only once.
  void select_before_the_loop(Rule& rule, const Stratum& stratum) {
    for (std::size_t position = rule.body.size(); position-- > 0;) {
      const Atom atom = rule.body[position];
      if (is_in(atom, stratum) || std::ranges::none_of(atom.terms, &Term::is_variable)) continue;
      Split split = split_off(rule, {position});
      Variables distinct;
      add_variables(atom.terms, distinct);
      const std::size_t kept = split.helper.head.terms.size();
      if (distinct.size() < atom.terms.size() || !split.helper.tests.empty() || (kept > 1 && kept < atom.terms.size()))
        adopt(rule, std::move(split), "some_" + atom.relation);
    }
  }

  /// With several recursive atoms, a long rule finds each partial result many times over. A helper holds each once.
  /// The narrowest is likely the smallest.
  bool split_off_a_pair(Rule& rule, const Stratum& stratum) {
    if (rule.body.size() < 3 || count_recursive(rule, stratum) < 2) return false;
    const auto cost = [&](const Split& split) {
      return std::tuple(split.helper.head.terms.size(), count_recursive(split.helper, stratum),
                        !split.helper.head.has(rule.last_variable()));
    };
    std::optional<Split> best;
    for (std::size_t second = 1; second < rule.body.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const auto is_shared = [&](const Term& term) {
          return term.is_variable() && rule.body[first].has(term.variable);
        };
        Split split = split_off(rule, {first, second});
        if (std::ranges::none_of(rule.body[second].terms, is_shared) || count_recursive(split.helper, stratum) == 0)
          continue;
        if (!best || cost(split) < cost(*best)) best = std::move(split);
      }
    }
    if (!best || best->helper.head.terms.size() > kMaxArity) return false;
    adopt(rule, std::move(*best), rule.head.relation + "_via");
    pairs_.insert(rule.body.back().relation);
    return true;
  }

  /// With `p :- a, helper` at hand, `p :- a, b` becomes `helper :- b`, and the two share the join with `a`.
  void share_join(const Rule& host, Rule& guest) const {
    const auto is_plain_join = [](const Rule& rule) {
      return rule.body.size() == 2 && rule.tests.empty() && rule.negated.empty();
    };
    if (&host == &guest || !is_plain_join(host) || !is_plain_join(guest) || !pairs_.contains(host.body[1].relation))
      return;
    for (const std::size_t shared : {0, 1}) {
      Renaming renaming;
      if (!renaming.match(guest.head, host.head) || !renaming.match(guest.body[shared], host.body[0])) continue;
      if (std::optional<Rule> copy = renaming.copy_rule(guest.body[1 - shared], host.body[1])) {
        guest = std::move(*copy);
        return;
      }
    }
  }

  RuleSet& set_;
  std::vector<Rule> helpers_;
  std::map<std::string, std::string> witnesses_;  ///< The helpers of give_a_key(), by the relation that they stand for.
  std::set<std::string> pairs_;                   ///< The helpers that join two atoms. Only one rule reads each.
};

}  // namespace

void rewrite_rules(RuleSet& set) { Rewriter(set).run(); }

}  // namespace ptxtune::resident::rules
