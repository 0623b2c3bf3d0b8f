#include "workloads/resident/rules/strata.hpp"

#include <fmt/ranges.h>

#include <deque>

namespace ptxtune::resident::rules {
namespace {

/// For each relation, the heads of the rules that read it, or else the atoms of the rules that write it.
using Graph = std::map<std::string, std::vector<std::string>>;

/// Adds what `start` leads to and is not `seen`, each after all that it leads to.
void visit_in_postorder(const std::string& start, Graph& graph, std::set<std::string>& seen, Stratum& order) {
  if (!seen.insert(start).second) return;
  std::vector<std::pair<std::string, std::size_t>> path = {{start, 0}};
  while (!path.empty()) {
    auto& [relation, visited] = path.back();
    const std::vector<std::string>& next = graph[relation];
    if (visited == next.size()) {
      order.push_back(relation);
      path.pop_back();
    } else if (const std::string& other = next[visited++]; seen.insert(other).second) {
      path.emplace_back(other, 0);
    }
  }
}

/// The shortest way from a negated atom's relation back to the rule's head, which both lie in one stratum.
[[noreturn]] void refuse_cycle(const Rule& rule, const Atom& negated, Graph& inputs) {
  std::map<std::string, std::string> read_by = {{negated.relation, ""}};
  for (std::deque<std::string> open = {negated.relation}; !read_by.contains(rule.head.relation); open.pop_front()) {
    for (const std::string& input : inputs[open.front()]) {
      if (read_by.emplace(input, open.front()).second) open.push_back(input);
    }
  }
  std::deque<std::string> cycle;
  for (std::string name = rule.head.relation; !name.empty(); name = read_by.at(name)) cycle.push_front(name);
  negated.place.fail(
      "'{0}' depends on its own negation, through {0} -> !{1}; a negated relation must be complete before it is read, "
      "so "
      "break this cycle",
      rule.head.relation, fmt::join(cycle, " -> "));
}

}  // namespace

// Kosaraju's algorithm. Reverse postorder also suits a pass: most rows then reach their readers in the pass that finds
// them.
std::vector<Stratum> stratify(const std::vector<Rule>& rules) {
  Graph readers;
  Graph inputs;
  for (const Rule& rule : rules) inputs[rule.head.relation];
  for (const Rule& rule : rules) {
    const auto add_edge = [&](const Atom& atom) {
      if (!inputs.contains(atom.relation)) return;
      readers[atom.relation].push_back(rule.head.relation);
      inputs[rule.head.relation].push_back(atom.relation);
    };
    std::ranges::for_each(rule.body, add_edge);
    std::ranges::for_each(rule.negated, add_edge);
  }
  Stratum order;
  std::set<std::string> seen;
  for (const Rule& rule : rules) visit_in_postorder(rule.head.relation, readers, seen, order);
  std::ranges::reverse(order);
  seen.clear();
  std::vector<Stratum> strata;
  for (const std::string& relation : order) {
    Stratum members;
    visit_in_postorder(relation, inputs, seen, members);
    if (members.empty()) continue;
    std::ranges::copy_if(order, std::back_inserter(strata.emplace_back()),
                         [&](const std::string& name) { return std::ranges::count(members, name) > 0; });
    for (const Rule& rule : rules) {
      for (const Atom& atom : rule.negated) {
        if (is_in(rule.head, members) && is_in(atom, members)) refuse_cycle(rule, atom, inputs);
      }
    }
  }
  return strata;
}

}  // namespace ptxtune::resident::rules
