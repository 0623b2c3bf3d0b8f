#pragma once

#include <fmt/ranges.h>

#include <array>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "workloads/resident/schedule.hpp"

namespace ptxtune::resident {

/// A random Datalog program, mostly with non-linear recursion, and its meaning worked out naively.
class RandomRules {
 public:
  using Facts = std::map<std::string, std::set<std::vector<u64>>>;

  enum class Kind {
    kRecursive,
    kStratified,  ///< It also has negation, and more atoms that share several variables.
  };

  /// Its columns take `values` different values.
  explicit RandomRules(unsigned seed, u32 values = 6, Kind kind = Kind::kRecursive)
      : random_(seed), values_(values), stratified_(kind == Kind::kStratified) {
    wide_ = below(5) == 0;
    step_ = std::array<u64, 5>{1, 1, 7, 40, 100003}[below(5)];
    first_ = below(3) > 0 ? 0 : (wide_ ? ~0ULL : ~0U) - step_ * (values - 1);
    for (const char* source : {"e", "f"}) add_source(source);
    const std::vector<std::string> derived = {"p", "q", "r"};
    const auto chosen = std::span(derived).first(1 + below(3));
    for (const std::string& name : chosen) {
      arities_[name] = random_arity();
      levels_[name] = last_level_ += stratified_ && below(3) > 0 ? 1 : 0;
    }
    for (const std::string& name : chosen) {
      for (u32 rule = below(4) == 0 ? 1 : 0, rules = 2 + below(2); rule < rules; ++rule) add_rule(name, rule == 0);
    }
  }

  /// A `capacity` of 0 is left to the runner.
  [[nodiscard]] std::string text(u32 capacity = 0) const {
    std::string text = fmt::format("[problem]\ncapacity = {}\n[workload]\nkind = 'resident'\nrules = '''\n", capacity);
    for (const Rule& rule : rules_) {
      std::vector<std::string> literals;
      literals.reserve(rule.body.size() + rule.tests.size());
      for (const Atom& atom : rule.body) literals.push_back(text_of(atom));
      for (const Atom& atom : rule.negated) literals.push_back("!" + text_of(atom));
      for (const Atom& test : rule.tests) literals.push_back(test.terms[0] + test.name + test.terms[1]);
      text += fmt::format("{} :- {}.\n", text_of(rule.head), fmt::join(literals, ", "));
    }
    text += "'''\n[workload.relations]\n";
    for (const auto& [name, arity] : arities_) {
      std::string keys = "columns = [";
      for (u32 column = 0; column < arity; ++column) keys += fmt::format("'k{}{}', ", column, wide_ ? ":u64" : "");
      if (sources_.contains(name)) keys += "], rows = [" + rows_.at(name);
      if (wide_ || sources_.contains(name)) text += fmt::format("{} = {{ {}] }}\n", name, keys);
    }
    return text;
  }

  /// Level by level, applies every rule to all rows until nothing is new.
  [[nodiscard]] Facts evaluate() const {
    Facts facts = sources_;
    for (const auto& [name, arity] : arities_) facts[name];
    for (u32 level = 1; level <= last_level_; ++level) {
      for (Facts before; before != facts;) {
        before = facts;
        for (const Rule& rule : rules_) {
          if (levels_.at(rule.head.name) == level) match(rule, 0, {}, before, facts);
        }
      }
    }
    return facts;
  }

 private:
  /// Or a comparison, whose name is its operator.
  struct Atom {
    std::string name;
    std::vector<std::string> terms;
  };
  struct Rule {
    Atom head;
    std::vector<Atom> body, tests, negated;
  };
  using Bindings = std::map<std::string, u64>;

  static std::string text_of(const Atom& atom) { return fmt::format("{}({})", atom.name, fmt::join(atom.terms, ", ")); }
  static u64 value_of(const std::string& term, const Bindings& bindings) {
    return term[0] == 'v' ? bindings.at(term) : std::stoull(term);
  }

  static bool holds(const Atom& test, const Bindings& bindings) {
    const u64 left = value_of(test.terms[0], bindings);
    const u64 right = value_of(test.terms[1], bindings);
    if (test.name == "!=") return left != right;
    return test.name.find(left == right ? '=' : "><"[left < right ? 1 : 0]) != std::string::npos;
  }

  static bool has_row(const Atom& atom, const Bindings& bindings, const Facts& known) {
    const auto fits = [&](const std::string& term, u64 cell) {
      return term == "_" || value_of(term, bindings) == cell;
    };
    return std::ranges::any_of(known.at(atom.name),
                               [&](const std::vector<u64>& row) { return std::ranges::equal(atom.terms, row, fits); });
  }

  static void match(const Rule& rule, std::size_t position, const Bindings& bindings, const Facts& known,
                    Facts& found) {
    if (position == rule.body.size()) {
      std::vector<u64> row;
      row.reserve(rule.head.terms.size());
      for (const std::string& term : rule.head.terms) row.push_back(value_of(term, bindings));
      if (std::ranges::all_of(rule.tests, [&](const Atom& test) { return holds(test, bindings); }) &&
          std::ranges::none_of(rule.negated, [&](const Atom& atom) { return has_row(atom, bindings, known); }))
        found[rule.head.name].insert(row);
      return;
    }
    for (const std::vector<u64>& row : known.at(rule.body[position].name)) {
      Bindings more = bindings;
      const auto fits = [&more](const std::string& term, u64 cell) {
        if (term[0] == 'v') more.try_emplace(term, cell);
        return term == "_" || value_of(term, more) == cell;
      };
      if (std::ranges::equal(rule.body[position].terms, row, fits)) match(rule, position + 1, more, known, found);
    }
  }

  u32 below(std::size_t bound) { return static_cast<u32>(random_() % bound); }
  u32 random_arity() { return below(4) > 0 ? 2 : std::array{0U, 1U, 1U, 3U, 3U}[below(5)]; }
  u64 value() { return first_ + step_ * below(values_); }

  void add_source(const std::string& name) {
    levels_[name] = 0;
    arities_[name] = sources_.empty() ? 2 : std::max(1U, random_arity());
    for (u32 count = values_ + below(values_); count > 0; --count) {
      std::vector<u64> row(arities_[name]);
      for (u64& cell : row) cell = value();
      rows_[name] += fmt::format("['{}'], ", fmt::join(row, "', '"));
      sources_[name].insert(row);
    }
  }

  /// How many relations lie below a level. They come first.
  [[nodiscard]] u32 count_below(u32 level) const {
    return static_cast<u32>(
        std::ranges::count_if(levels_, [level](const auto& entry) { return entry.second < level; }));
  }

  std::string known_term(const std::vector<std::string>& bound) {
    return bound.empty() || below(12) == 0 ? std::to_string(value()) : bound[below(bound.size())];
  }

  void add_negations(Rule& rule, const std::vector<std::string>& bound) {
    while (stratified_ && below(5) < 2) {
      const auto& [name, arity] = *std::next(arities_.begin(), below(count_below(levels_.at(rule.head.name))));
      Atom& atom = rule.negated.emplace_back(Atom{name});
      while (atom.terms.size() < arity) atom.terms.push_back(below(8) == 0 ? "_" : known_term(bound));
    }
  }

  void add_rule(const std::string& head, bool is_base) {
    Rule rule{{head}};
    std::vector<std::string> bound;
    for (u32 atoms = is_base ? 1 : std::array{1U, 2U, 2U, 2U, 3U, 3U, 4U}[below(7)]; atoms > 0; --atoms) {
      const u32 relation = is_base || below(3) == 0 ? below(2) : 2 + below(count_below(levels_.at(head) + 1) - 2);
      const auto& [name, arity] = *std::next(arities_.begin(), relation);
      Atom atom{name, std::vector<std::string>(arity)};
      if (arity > 0 && !bound.empty()) atom.terms[below(arity)] = bound.back();
      for (std::string& term : atom.terms) {
        if (!term.empty()) continue;
        const u32 kind = stratified_ && below(3) == 0 && !bound.empty() ? 1 : below(16);
        if (kind > 1) bound.push_back(fmt::format("v{}", bound.size()));
        term = kind > 1 ? bound.back() : kind == 0 ? "_" : known_term(bound);
      }
      rule.body.push_back(std::move(atom));
    }
    for (u32 column = 0; column < arities_[head]; ++column) rule.head.terms.push_back(known_term(bound));
    if (arities_[head] > 1 && !bound.empty() && below(3) > 0) {
      rule.head.terms.front() = bound.front();
      rule.head.terms.back() = bound.back();
    }
    while (below(5) == 0)
      rule.tests.push_back(
          {std::array{"=", "==", "!=", "!=", "<", "<=", ">", ">="}[below(8)], {known_term(bound), known_term(bound)}});
    add_negations(rule, bound);
    rules_.push_back(std::move(rule));
  }

  std::mt19937_64 random_;
  u32 values_;
  bool stratified_;
  u32 last_level_ = 1;
  std::map<std::string, u32> levels_;  ///< A rule reads those up to its head's, and negates those below.
  bool wide_ = false;
  u64 step_ = 1, first_ = 0;
  std::map<std::string, u32> arities_;  ///< The two sources come first.
  Facts sources_;
  std::map<std::string, std::string> rows_;  ///< As the spec has them, with duplicates.
  std::vector<Rule> rules_;
};

}  // namespace ptxtune::resident
