#include "workloads/resident/reference/joins.hpp"

namespace ptxtune::resident::cpu {
namespace {

using From = Pairs::Term::From;
using Matches = std::vector<Pairs::Match>;

Columns columns_of(std::span<const KeyPair> keys, u32 KeyPair::*side) {
  Columns columns;
  for (const KeyPair& key : keys) columns.push_back(key.*side);
  return columns;
}

struct Side {
  const Slice& slice;
  Columns columns;
  [[nodiscard]] Index& index() const { return slice.store->index_on(columns); }
};

bool is_better_indexed(const Side& one, const Side& other) {
  const auto cost = [](const Side& indexed, const Side& probe) {
    return indexed.index().price(indexed.slice.range.end) + probe.slice.range.size();
  };
  const bool is_better = cost(one, other) < cost(other, one);
  const Side& scanned = is_better ? other : one;
  // Only the larger side would gain by an index.
  if (const u32 larger = std::max(one.slice.range.size(), other.slice.range.size());
      scanned.slice.range.size() == larger)
    scanned.index().note_scan(larger);
  return is_better;
}

Matches find_matches(const Side& probe, const Side& indexed, Budget& budget) {
  Matches matches;
  if (probe.slice.range.size() == 0 || indexed.slice.range.size() == 0) return matches;
  Index& index = indexed.index();
  index.extend(indexed.slice.range.end, budget);
  const Key key(probe.columns, probe.slice.store->schema());
  u32 row = probe.slice.range.begin;
  for_each_batch(probe.slice, budget, [&](const Rows& batch) {
    const std::size_t before = matches.size();
    for (const Index::Run& run : index.look_up(batch, key, indexed.slice.range, budget)) {
      if (run.count > 0) matches.push_back({row, run});
      ++row;
    }
    budget.allocate((matches.size() - before) * sizeof(Pairs::Match));
  });
  return matches;
}

/// Without columns as yet.
Pairs pairs_of(const Side& probe, const Side& indexed, Matches matches) {
  Pairs pairs{.probe = probe.slice.store, .indexed = indexed.slice.store, .index = &indexed.index()};
  for (const Pairs::Match& match : matches) pairs.count += match.run.count;
  pairs.matches = std::make_shared<const Matches>(std::move(matches));
  return pairs;
}

void add_columns(Pairs& pairs, From from) {
  u64 column = 0;
  for (const ColumnType type : (from == From::kProbe ? pairs.probe : pairs.indexed)->schema()) {
    pairs.schema.push_back(type);
    pairs.terms.push_back({from, column++});
  }
}

/// The groups of `left` that the rows of `right` ask for, each once.
Pairs groups_asked_for(const Side& left, const Side& right, Budget& budget) {
  constexpr u64 kSortSteps = 8;
  Matches matches = find_matches(right, left, budget);
  budget.spend(kSortSteps * matches.size());
  std::ranges::sort(matches, {}, [](const Pairs::Match& match) { return match.run.first; });
  const auto is_same = [](const Pairs::Match& a, const Pairs::Match& b) { return a.run.first == b.run.first; };
  matches.erase(std::unique(matches.begin(), matches.end(), is_same), matches.end());
  Pairs pairs = pairs_of(right, left, std::move(matches));
  add_columns(pairs, From::kIndexed);
  return pairs;
}

Slice rows_by_match(const Table& left, const Slice& right, std::span<const KeyPair> keys, bool wanted, Budget& budget) {
  Slice result = new_slice(schema_of(left), kind_of(left), budget);
  if (count_of(left) == 0) return result;
  Index& index = right.store->index_on(columns_of(keys, &KeyPair::right));
  index.extend(right.range.end, budget);
  const Key key(columns_of(keys, &KeyPair::left), schema_of(left));
  for_each_batch(left, budget, [&](Rows& batch) {
    const std::vector<Index::Run>& runs = index.look_up(batch, key, right.range, budget);
    keep_if(batch, [&](std::size_t row) { return (runs[row].count > 0) == wanted; });
    result.store->append(batch);
  });
  return result.grown();
}

}  // namespace

Pairs join(const Slice& left, const Slice& right, std::span<const KeyPair> keys, Budget& budget) {
  const Side first{left, columns_of(keys, &KeyPair::left)};
  const Side second{right, columns_of(keys, &KeyPair::right)};
  const bool indexes_left = is_better_indexed(first, second);
  const Side& probe = indexes_left ? second : first;
  const Side& indexed = indexes_left ? first : second;
  Pairs pairs = pairs_of(probe, indexed, find_matches(probe, indexed, budget));
  add_columns(pairs, indexes_left ? From::kIndexed : From::kProbe);
  add_columns(pairs, indexes_left ? From::kProbe : From::kIndexed);
  return pairs;
}

Table semi_join(const Table& left, const Slice& right, std::span<const KeyPair> keys, Budget& budget) {
  if (const auto* slice = std::get_if<Slice>(&left)) {
    const Side first{*slice, columns_of(keys, &KeyPair::left)};
    const Side second{right, columns_of(keys, &KeyPair::right)};
    if (is_better_indexed(first, second)) return groups_asked_for(first, second, budget);
  }
  return rows_by_match(left, right, keys, true, budget);
}

Slice anti_join(const Table& left, const Slice& right, std::span<const KeyPair> keys, Budget& budget) {
  return rows_by_match(left, right, keys, false, budget);
}

}  // namespace ptxtune::resident::cpu
