#include "workloads/resident/reference/row_store.hpp"

#include <numeric>

namespace ptxtune::resident::cpu {
namespace {

Columns all_columns(const Schema& schema) {
  Columns columns(schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace

RowStore::RowStore(const Schema& schema, Kind kind, Budget& budget)
    : schema_(schema), kind_(kind), budget_(budget), rows_{schema.size()}, whole_(all_columns(schema), schema) {}

void RowStore::pay_for(std::size_t rows) {
  if (rows_.count + rows > 2 * u64{kMaxCapacity}) throw OverBudget();  // Row numbers have 32 bits.
  budget_.allocate(rows * rows_.arity * sizeof(u64));
}

void RowStore::append(const Rows& batch) {
  pay_for(batch.count);
  rows_.cells.insert(rows_.cells.end(), batch.cells.begin(), batch.cells.end());
  rows_.count += batch.count;
}

void RowStore::catch_up() {
  if (entered_ == size()) return;
  members_.reserve(size() - entered_, budget_);
  Rows batch;
  for (Range rest{entered_, size()}; take_batch(rows_, rest, batch);) {
    for (const u64 word : members_.prepare(batch, whole_, budget_))
      members_.find_or_add(word, entered_++, [](u32) { return false; });
  }
}

void RowStore::insert(const Rows& batch) {
  catch_up();
  members_.reserve(batch.count, budget_);
  const std::vector<u64>& words = members_.prepare(batch, whole_, budget_);
  for (std::size_t i = 0; i < batch.count; ++i) {
    const Row row = batch[i];
    if (members_.find_or_add(words[i], size(), [&](u32 known) { return is_at(known, row); }) == size()) rows_.add(row);
  }
  pay_for(size() - std::exchange(entered_, size()));
}

const std::vector<u32>& RowStore::find(const Rows& batch) {
  catch_up();
  const std::vector<u64>& words = members_.prepare(batch, whole_, budget_);
  found_.resize(batch.count);
  for (std::size_t i = 0; i < batch.count; ++i)
    found_[i] = members_.find(words[i], [&](u32 known) { return is_at(known, batch[i]); });
  return found_;
}

Index& RowStore::index_on(const Columns& columns) {
  return indexes_.try_emplace(columns, rows_, Key(columns, schema_)).first->second;
}

}  // namespace ptxtune::resident::cpu
