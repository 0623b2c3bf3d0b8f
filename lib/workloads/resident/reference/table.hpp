#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "workloads/resident/reference/row_store.hpp"

namespace ptxtune::resident::cpu {

/// A range of a store. An accumulated relation, its old rows and its new rows are three slices of one.
struct Slice {
  std::shared_ptr<RowStore> store;
  Range range;

  [[nodiscard]] bool is_set() const { return store->kind() == RowStore::Kind::kSet; }
  /// Whether rows that are added to the store would follow it directly.
  [[nodiscard]] bool is_last() const { return range.end == store->size(); }
  /// Whether it is `earlier`, perhaps with more rows after those.
  [[nodiscard]] bool continues(const Slice& earlier) const {
    return store == earlier.store && range.begin == earlier.range.begin && range.end >= earlier.range.end;
  }
  /// With all that the store has after it.
  [[nodiscard]] Slice grown() const { return {store, {range.begin, store->size()}}; }
  bool operator==(const Slice&) const = default;
};

/// A join's result, or some columns of it. Its rows are made each time that they are read.
struct Pairs {
  struct Match {
    u32 probe_row = 0;
    Index::Run run;
  };
  struct Term {
    enum class From { kProbe, kIndexed, kConstant };
    From from = From::kConstant;
    u64 value = 0;  ///< The column, or the constant.
  };

  Schema schema;
  std::vector<Term> terms;
  std::shared_ptr<RowStore> probe, indexed;
  const Index* index = nullptr;  ///< One of `indexed`.
  std::shared_ptr<const std::vector<Match>> matches;
  u64 count = 0;
};

/// The union of two sets that share no row, where the larger could not be added to.
struct Overlay {
  Slice base, extra;
};

/// What a slot holds. Copying one copies no rows.
using Table = std::variant<Slice, Pairs, Overlay>;

u64 count_of(const Table& table);
const Schema& schema_of(const Table& table);
RowStore::Kind kind_of(const Table& table);

/// An empty one, of a new store.
Slice new_slice(const Schema& schema, RowStore::Kind kind, Budget& budget);
Slice list_of(const Rows& rows, const Schema& schema, Budget& budget);

/// Hands over copies of the rows, as they stand, so `visit` may add to the stores that they come from. It may also
/// change the batch.
void for_each_batch(const Table& table, Budget& budget, const std::function<void(Rows&)>& visit);

/// Turns the table into a slice, if it is none.
const Slice& stored(Table& table, Budget& budget);

/// Keeps the rows of a batch whose numbers pass.
template <typename Passes>
void keep_if(Rows& batch, const Passes& passes) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < batch.count; ++row) {
    if (!passes(row)) continue;
    for (std::size_t column = 0; column < batch.arity; ++column)
      batch.cells[kept * batch.arity + column] = batch.cells[row * batch.arity + column];
    ++kept;
  }
  batch.count = kept;
  batch.cells.resize(kept * batch.arity);
}

}  // namespace ptxtune::resident::cpu
