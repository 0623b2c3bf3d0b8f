#include "workloads/resident/rules/join_order.hpp"

#include <fmt/ranges.h>

#include <optional>

#include "workloads/resident/rules/statistics.hpp"
#include "workloads/resident/rules/strata.hpp"

namespace ptxtune::resident::rules {
namespace {

/// Sizes are guesses, so an order that seems this many times dearer than the best may still win.
constexpr double kPlausibleRatio = 16;
/// Indexing a row costs about as much as taking this many through a step.
constexpr double kIndexCost = 3;
/// In a loop, the atom that gives the head's last column is best joined last, where its values are combined a word at a
/// time.
constexpr double kEarlyLastColumnCost = 2;
/// A join without a key is not fused.
constexpr double kProductCost = 64;
/// How many times its starting rows a recursive relation is taken to reach.
constexpr double kRecursiveGrowth = 32;
/// With fewer copies of each row, joining them all again is quicker than a union that removes them.
constexpr double kRepeatsWorthRemoving = 8;

/// Some of a rule's atoms, joined.
struct Prefix {
  std::vector<std::size_t> atoms;
  std::map<std::string, double> values;  ///< How many each bound variable takes.
  double rows = 1;
  double cost = 0;
};

/// A beam search, which takes values to be spread evenly and columns to be independent.
class OrderSearch {
 public:
  OrderSearch(const Rule& rule, Statistics& statistics) : rule_(rule), statistics_(statistics) {}

  /// The cheapest first, and among equals the nearest to the order as written.
  std::vector<Prefix> run(std::optional<std::size_t> first) {
    is_recursive_ = first.has_value();
    std::vector<Prefix> beam = {first ? joined({}, *first) : Prefix{}};
    while (beam.front().atoms.size() < rule_.body.size()) {
      std::vector<Prefix> longer;
      for (const Prefix& prefix : beam) {
        for (const std::size_t atom : candidates(prefix)) longer.push_back(joined(prefix, atom));
      }
      // What a prefix leaves must be worked through as well.
      std::ranges::stable_sort(longer, {},
                               [](const Prefix& prefix) { return static_cast<float>(prefix.cost + prefix.rows); });
      longer.resize(std::min(longer.size(), kBeamWidth));
      beam = std::move(longer);
    }
    beam.resize(std::min(beam.size(), kMostOrders));
    return beam;
  }

 private:
  static constexpr std::size_t kBeamWidth = 16;

  /// An atom that only tests rows comes at once, and one without a key only when no other is left.
  [[nodiscard]] std::vector<std::size_t> candidates(const Prefix& prefix) const {
    const auto is_bound = [&](const Term& term) { return prefix.values.contains(term.variable); };
    const auto adds_nothing = [&](const Term& term) {
      return !term.is_variable() || term.is_anonymous() || is_bound(term);
    };
    std::vector<std::size_t> keyed;
    std::vector<std::size_t> others;
    for (std::size_t atom = 0; atom < rule_.body.size(); ++atom) {
      if (std::ranges::count(prefix.atoms, atom) > 0) continue;
      const std::vector<Term>& terms = rule_.body[atom].terms;
      if (!prefix.atoms.empty() && std::ranges::all_of(terms, adds_nothing)) return {atom};
      (std::ranges::any_of(terms, is_bound) ? keyed : others).push_back(atom);
    }
    return keyed.empty() ? others : keyed;
  }

  Prefix joined(const Prefix& prefix, std::size_t position) {
    const Atom& atom = rule_.body[position];
    const Size& size = statistics_.size_of(atom);
    Prefix next = prefix;
    next.atoms.push_back(position);
    double matches = size.rows;
    bool has_key = false;
    bool binds = false;
    for (std::size_t column = 0; column < atom.terms.size(); ++column) {
      const Term& term = atom.terms[column];
      const double own = size.values[column];
      if (term.is_anonymous()) continue;
      const auto [known, is_new] = next.values.try_emplace(term.variable, own);
      binds = binds || (is_new && term.is_variable());
      if (is_new && term.is_variable()) continue;
      has_key = true;
      matches /= term.is_variable() ? std::max(own, known->second) : own;
      known->second = std::min(own, known->second);
    }
    next.values.erase("");
    const bool is_first = prefix.atoms.empty();
    next.rows = std::max(1.0, prefix.rows * (binds || is_first ? matches : std::min(matches, 1.0)));
    if (is_first) {
      next.cost = size.rows;
      return next;
    }
    const bool follows_last = is_recursive_ && binds && prefix.atoms.size() > 1 &&
                              prefix.values.contains(rule_.last_variable()) &&
                              !rule_.body[prefix.atoms.front()].has(rule_.last_variable());
    next.cost += kIndexCost * size.rows + next.rows * (has_key ? 1 : kProductCost);
    if (follows_last) next.cost *= kEarlyLastColumnCost;
    return next;
  }

  const Rule& rule_;
  Statistics& statistics_;
  bool is_recursive_ = false;
};

/// Adds what a rule gives to the size of its head.
void add_result(const Rule& rule, const Prefix& whole, Size& size) {
  double combinations = 1;
  size.values.resize(rule.head.terms.size(), 1);
  for (std::size_t column = 0; column < size.values.size(); ++column) {
    const Term& term = rule.head.terms[column];
    const double values = term.is_variable() ? std::min(whole.values.at(term.variable), whole.rows) : 1;
    size.values[column] = std::max(size.values[column], values);
    combinations *= values;
  }
  size.rows += std::min(whole.rows, combinations);
}

/// Guesses the sizes of a stratum's relations: from the rules that start them, and then from the recursive ones.
void guess_sizes(const RuleSet& set, const Stratum& stratum, Statistics& statistics) {
  std::map<std::string, Size> sizes;
  for (const bool recursive : {false, true}) {
    for (const Rule& rule : set.rules) {
      if (!is_in(rule.head, stratum) || (count_recursive(rule, stratum) > 0) != recursive) continue;
      Prefix whole = OrderSearch(rule, statistics).run(std::nullopt).front();
      if (recursive) whole.rows *= kRecursiveGrowth;
      add_result(rule, whole, sizes[rule.head.relation]);
      statistics.guess(rule.head.relation, sizes.at(rule.head.relation));
    }
  }
}

JoinOrder steps_of(const Rule& rule, const Prefix& whole, Statistics& statistics) {
  JoinOrder order(whole.atoms.size());
  Rule rest{rule.head, {}, rule.tests, rule.negated};
  for (std::size_t i = order.size(); i-- > 0;) {
    const Atom& atom = rule.body[whole.atoms[i]];
    order[i] = {whole.atoms[i],
                i > 0 && !rest.body.empty() && statistics.repeats_in(atom, rest.variables()) >= kRepeatsWorthRemoving};
    rest.body.push_back(atom);
  }
  return order;
}

std::string text_of(const Rule& rule, const Prefix& whole) {
  std::vector<std::string> atoms;
  for (const std::size_t position : whole.atoms) {
    std::vector<std::string> terms;
    for (const Term& term : rule.body[position].terms)
      terms.push_back(term.is_anonymous() ? "_" : term.is_variable() ? term.variable : std::to_string(term.constant));
    atoms.push_back(fmt::format("{}({})", rule.body[position].relation, fmt::join(terms, ", ")));
  }
  return fmt::to_string(fmt::join(atoms, ", "));
}

/// A rule with several recursive atoms has orders for each. The one with the most stands for them.
void describe(const Rule& rule, const std::vector<Prefix>& found, OrderChoice& choice) {
  choice.cost += found.front().cost;
  if (found.size() <= choice.orders.size()) return;
  choice.orders.clear();
  for (const Prefix& whole : found) choice.orders.push_back(text_of(rule, whole));
  choice.plausible = std::ranges::count_if(
      found, [&](const Prefix& whole) { return whole.cost <= kPlausibleRatio * found.front().cost; });
}

/// The atoms that a rule starts from. None for one that may start from any.
std::vector<std::optional<std::size_t>> first_atoms(const Rule& rule, const Stratum& stratum) {
  std::vector<std::optional<std::size_t>> firsts;
  for (std::size_t atom = 0; atom < rule.body.size(); ++atom) {
    if (is_in(rule.body[atom], stratum)) firsts.emplace_back(atom);
  }
  if (firsts.empty()) firsts.emplace_back();
  return firsts;
}

}  // namespace

JoinOrders::JoinOrders(const RuleSet& set, const Program& sources) : rules_(set.rules.size()) {
  Statistics statistics(sources);
  std::map<std::string, int> numbers;
  for (const Stratum& stratum : stratify(set.rules)) {
    guess_sizes(set, stratum, statistics);
    for (std::size_t i = 0; i < set.rules.size(); ++i) {
      const Rule& rule = set.rules[i];
      if (!is_in(rule.head, stratum)) continue;
      OrderChoice choice{fmt::format("{}{}_{}", kOrderPrefix, rule.head.relation, ++numbers[rule.head.relation])};
      for (const std::optional<std::size_t> first : first_atoms(rule, stratum)) {
        const std::vector<Prefix> found = OrderSearch(rule, statistics).run(first);
        describe(rule, found, choice);
        for (const Prefix& whole : found)
          rules_[i].by_first[first.value_or(0)].push_back(steps_of(rule, whole, statistics));
      }
      rules_[i].dimension = choice.dimension;
      if (choice.orders.size() > 1) choices_.push_back(std::move(choice));
    }
  }
}

const JoinOrder& JoinOrders::order_of(std::size_t rule, std::size_t first, const Config& config) const {
  const std::vector<JoinOrder>& orders = rules_[rule].by_first.at(first);
  const auto chosen = config.find(rules_[rule].dimension);
  const auto number = chosen == config.end() ? 0 : static_cast<std::size_t>(std::get<std::int64_t>(chosen->second));
  return orders[std::min(number, orders.size() - 1)];
}

}  // namespace ptxtune::resident::rules
