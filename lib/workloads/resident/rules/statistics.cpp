#include "workloads/resident/rules/statistics.hpp"

#include "arrays/digest.hpp"
#include "workloads/resident/distinct.hpp"

namespace ptxtune::resident::rules {
namespace {

/// How many rows agree with the average row in the marked columns.
double average_repeats(const Rows& rows, const std::vector<bool>& marked) {
  const std::vector<std::size_t> widths(rows.arity, sizeof(u64));
  std::vector<std::uint64_t> cells(rows.arity);
  std::vector<std::uint64_t> hashes(rows.count);
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (std::size_t column = 0; column < rows.arity; ++column) cells[column] = marked[column] ? rows[row][column] : 0;
    hashes[row] = row_hash(cells, widths);
  }
  std::ranges::sort(hashes);
  double repeats = 0;
  for (auto first = hashes.begin(); first != hashes.end();) {
    const auto copies = std::find_if(first, hashes.end(), [&](std::uint64_t hash) { return hash != *first; }) - first;
    repeats += static_cast<double>(copies * copies) / static_cast<double>(rows.count);
    first += copies;
  }
  return repeats;
}

}  // namespace

Statistics::Statistics(const Program& sources) {
  for (const Variable& variable : sources.variables) {
    if (variable.relation.flags == kSource) sources_[variable.relation.name] = &variable.relation.rows;
  }
}

const Size& Statistics::size_of(const Atom& atom) {
  const auto [entry, is_new] = sizes_.try_emplace(atom.relation, Size{1, std::vector<double>(atom.terms.size(), 1)});
  Size& size = entry->second;
  if (!is_new || !sources_.contains(atom.relation)) return size;
  const Rows& rows = *sources_.at(atom.relation);
  size.rows = std::max(1.0, static_cast<double>(rows.count));
  for (std::size_t column = 0; column < rows.arity; ++column) {
    DistinctValues values(rows.count);
    for (std::size_t row = 0; row < rows.count; ++row) values.add(rows[row][column]);
    size.values[column] = values.count();
  }
  return size;
}

double Statistics::repeats_in(const Atom& atom, const Variables& live) {
  std::vector<bool> marked;
  marked.reserve(atom.terms.size());
  for (const Term& term : atom.terms) marked.push_back(live.contains(term.variable));
  if (!sources_.contains(atom.relation) || std::ranges::count(marked, true) == 0) return 0;
  const auto [entry, is_new] = repeats_.try_emplace({atom.relation, marked});
  if (is_new) entry->second = average_repeats(*sources_.at(atom.relation), marked);
  return entry->second;
}

}  // namespace ptxtune::resident::rules
