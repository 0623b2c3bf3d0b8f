#include "workloads/resident/reference/set_ops.hpp"

namespace ptxtune::resident::cpu {
namespace {

/// The union of two slices of one set, where they touch.
std::optional<Slice> put_together(const Table& one, const Table& other) {
  const Slice* a = as_set(one);
  const Slice* b = as_set(other);
  if (a == nullptr || b == nullptr || a->store != b->store) return std::nullopt;
  if (a->range.end < b->range.begin || b->range.end < a->range.begin) return std::nullopt;
  return Slice{a->store, {std::min(a->range.begin, b->range.begin), std::max(a->range.end, b->range.end)}};
}

/// Whether their union would be all that the store of `table` has once `added` is in it.
bool can_take(const Table& table, const Table& added, Budget& budget) {
  const Slice* set = as_set(table);
  if (set == nullptr || set->range.begin > 0) return false;
  const Range beyond{set->range.end, set->store->size()};
  if (beyond.size() == 0 || beyond.size() > count_of(added)) return beyond.size() == 0;
  std::vector<bool> is_added(beyond.size());
  for_each_batch(added, budget, [&](const Rows& batch) {
    for (const u32 row : set->store->find(batch)) {
      if (beyond.has(row)) is_added[row - beyond.begin] = true;
    }
  });
  return std::find(is_added.begin(), is_added.end(), false) == is_added.end();
}

Slice with_rows(const Slice& set, const Table& added, Budget& budget) {
  insert_into(*set.store, added, budget);
  return set.grown();
}

}  // namespace

const Slice* as_set(const Table& table) {
  const auto* slice = std::get_if<Slice>(&table);
  return slice != nullptr && slice->is_set() ? slice : nullptr;
}

void insert_into(RowStore& set, const Table& rows, Budget& budget) {
  for_each_batch(rows, budget, [&](const Rows& batch) { set.insert(batch); });
}

Table unite(const Table& one, const Table& other, Budget& budget) {
  if (std::optional<Slice> whole = put_together(one, other)) return std::move(*whole);
  const Table& larger = count_of(one) >= count_of(other) ? one : other;
  const Table& smaller = &larger == &one ? other : one;
  const Slice* base = as_set(larger);
  if (base != nullptr && count_of(smaller) == 0) return larger;
  if (can_take(larger, smaller, budget)) return with_rows(*base, smaller, budget);
  if (base != nullptr) return Overlay{*base, subtract(smaller, *base, budget)};
  if (can_take(smaller, larger, budget)) return with_rows(*as_set(smaller), larger, budget);
  budget.foresee(2 * (count_of(one) + count_of(other)));
  return with_rows(with_rows(new_slice(schema_of(one), RowStore::Kind::kSet, budget), one, budget), other, budget);
}

std::optional<Slice> cut_off(const Table& rows, const Slice& set) {
  const Slice* whole = as_set(rows);
  if (whole == nullptr) return std::nullopt;
  if (set.range.size() == 0) return *whole;
  if (whole->store != set.store) return std::nullopt;
  const auto [begin, end] = whole->range;
  if (set.range.end >= end) return Slice{set.store, {begin, std::clamp(set.range.begin, begin, end)}};
  if (set.range.begin <= begin) return Slice{set.store, {std::max(set.range.end, begin), end}};
  return std::nullopt;
}

Slice subtract(const Table& rows, const Slice& set, Budget& budget) {
  const Slice result = new_slice(schema_of(rows), RowStore::Kind::kSet, budget);
  const bool may_repeat = kind_of(rows) == RowStore::Kind::kList;
  for_each_batch(rows, budget, [&](Rows& batch) {
    const std::vector<u32>& found = set.store->find(batch);
    keep_if(batch, [&](std::size_t row) { return !set.range.has(found[row]); });
    may_repeat ? result.store->insert(batch) : result.store->append(batch);
  });
  return result.grown();
}

Slice subtract_in_place(const Table& rows, const Slice& total, Budget& budget) {
  return with_rows({total.store, {total.range.end, total.range.end}}, rows, budget);
}

bool contains(const Slice& set, const Slice& rows, Budget& budget) {
  Rows batch;
  for (Range rest = rows.range; take_batch(rows.store->rows(), rest, batch);) {
    budget.spend(batch.count);
    if (!std::ranges::all_of(set.store->find(batch), [&](u32 row) { return set.range.has(row); })) return false;
  }
  return true;
}

}  // namespace ptxtune::resident::cpu
