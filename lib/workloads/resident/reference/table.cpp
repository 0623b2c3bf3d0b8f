#include "workloads/resident/reference/table.hpp"

#include <array>

namespace ptxtune::resident::cpu {
namespace {

using Visit = std::function<void(Rows&)>;

void read_slice(const Slice& slice, const Visit& visit) {
  Rows batch;
  for (Range rest = slice.range; take_batch(slice.store->rows(), rest, batch);) visit(batch);
}

/// Collects the row numbers of a batch of pairs, and then fetches their cells a column at a time.
class PairReader {
 public:
  PairReader(const Pairs& pairs, const Visit& visit) : pairs_(pairs), visit_(visit), batch_{pairs.terms.size()} {}

  void read() {
    for (const auto& [probe_row, run] : *pairs_.matches) {
      for (std::size_t entry = run.first; entry < run.first + run.count; ++entry) {
        probe_rows_[count_] = probe_row;
        indexed_rows_[count_] = pairs_.index->row_at(entry);
        if (++count_ == kBatchRows) flush();
      }
    }
    if (count_ > 0) flush();
  }

 private:
  void flush() {
    batch_.count = std::exchange(count_, 0);
    batch_.cells.resize(batch_.count * batch_.arity);
    for (std::size_t column = 0; column < batch_.arity; ++column) fill(column, pairs_.terms[column]);
    visit_(batch_);
  }

  void fill(std::size_t column, const Pairs::Term term) {
    const std::size_t count = batch_.count;
    const std::size_t arity = batch_.arity;
    u64* const cells = &batch_.cells[column];
    if (term.from == Pairs::Term::From::kConstant) {
      for (std::size_t row = 0; row < count; ++row) cells[row * arity] = term.value;
      return;
    }
    const bool is_probe = term.from == Pairs::Term::From::kProbe;
    const Rows& source = (is_probe ? pairs_.probe : pairs_.indexed)->rows();
    const u32* const numbers = (is_probe ? probe_rows_ : indexed_rows_).data();
    const u64* const first = &source.cells[term.value];
    const std::size_t stride = source.arity;
    for (std::size_t row = 0; row < count; ++row) cells[row * arity] = first[numbers[row] * stride];
  }

  const Pairs& pairs_;
  const Visit& visit_;
  Rows batch_;
  std::array<u32, kBatchRows> probe_rows_{}, indexed_rows_{};
  std::size_t count_ = 0;
};

/// Null for pairs.
const Slice* first_slice(const Table& table) {
  const auto* overlay = std::get_if<Overlay>(&table);
  return overlay != nullptr ? &overlay->base : std::get_if<Slice>(&table);
}

}  // namespace

u64 count_of(const Table& table) {
  if (const auto* pairs = std::get_if<Pairs>(&table)) return pairs->count;
  const auto* overlay = std::get_if<Overlay>(&table);
  return u64{first_slice(table)->range.size()} + (overlay != nullptr ? overlay->extra.range.size() : 0);
}

const Schema& schema_of(const Table& table) {
  const Slice* slice = first_slice(table);
  return slice != nullptr ? slice->store->schema() : std::get<Pairs>(table).schema;
}

RowStore::Kind kind_of(const Table& table) {
  const Slice* slice = first_slice(table);
  return slice != nullptr ? slice->store->kind() : RowStore::Kind::kList;
}

Slice new_slice(const Schema& schema, RowStore::Kind kind, Budget& budget) {
  return {std::make_shared<RowStore>(schema, kind, budget)};
}

Slice list_of(const Rows& rows, const Schema& schema, Budget& budget) {
  const Slice list = new_slice(schema, RowStore::Kind::kList, budget);
  list.store->append(rows);
  return list.grown();
}

void for_each_batch(const Table& table, Budget& budget, const Visit& visit) {
  const u64 steps = count_of(table) * (1 + schema_of(table).size() / 4);
  budget.foresee(steps + count_of(table));  // Every reader does at least a step's work with each row.
  budget.spend(steps);
  if (const auto* pairs = std::get_if<Pairs>(&table)) return PairReader(*pairs, visit).read();
  read_slice(*first_slice(table), visit);
  if (const auto* overlay = std::get_if<Overlay>(&table)) read_slice(overlay->extra, visit);
}

const Slice& stored(Table& table, Budget& budget) {
  if (const auto* slice = std::get_if<Slice>(&table)) return *slice;
  budget.foresee(Budget::steps_for(count_of(table) * schema_of(table).size() * sizeof(u64)));
  const Slice copy = new_slice(schema_of(table), kind_of(table), budget);
  for_each_batch(table, budget, [&](const Rows& batch) { copy.store->append(batch); });
  return table.emplace<Slice>(copy.grown());
}

}  // namespace ptxtune::resident::cpu
