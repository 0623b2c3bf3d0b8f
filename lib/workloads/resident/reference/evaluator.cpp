#include "workloads/resident/reference/evaluator.hpp"

#include "workloads/resident/reference/joins.hpp"
#include "workloads/resident/reference/order.hpp"
#include "workloads/resident/reference/row_ops.hpp"
#include "workloads/resident/reference/set_ops.hpp"

namespace ptxtune::resident::cpu {
namespace {

/// One without a store, for any other table.
Slice slice_in(const Table& table) {
  const auto* slice = std::get_if<Slice>(&table);
  return slice != nullptr ? *slice : Slice{};
}

}  // namespace

Table Evaluator::result(Table& left, Table& right) {
  if (op_.kind == OpKind::kUnit) return list_of({0, 1}, {}, budget_);
  if (op_.kind == OpKind::kProject) return project(left);
  if (op_.kind == OpKind::kFilter) {
    return continued(left, kind_of(left), [&](RowStore& result, const Table& part) {
      filter_into(result, part, schedule_.comparisons_of(op_), budget_);
    });
  }
  if (op_.kind == OpKind::kUnion && op_.in0 == op_.in1) return distinct(left);
  if (memory_.left.store && memory_.right.store && memory_.left == slice_in(left) && memory_.right == slice_in(right))
    return stored(memory_.result, budget_);
  memory_.result = combine(left, right);
  memory_.left = slice_in(left);
  memory_.right = slice_in(right);
  return memory_.result;
}

Slice Evaluator::continued(const Table& input, RowStore::Kind kind, const Fill& fill) {
  const Slice now = slice_in(input);
  if (now.store && now == memory_.input) return memory_.output;
  if (now.store && now.continues(memory_.input) && memory_.output.is_last()) {
    fill(*memory_.output.store, Slice{now.store, {memory_.input.range.end, now.range.end}});
  } else {
    memory_.output = new_slice(schedule_.relations[op_.out].schema, kind, budget_);
    fill(*memory_.output.store, input);
  }
  memory_.input = now;
  return memory_.output = memory_.output.grown();
}

Table Evaluator::project(Table& input) {
  const auto terms = schedule_.expressions_of(op_);
  if (const auto* pairs = std::get_if<Pairs>(&input))
    return project_pairs(*pairs, terms, schedule_.relations[op_.out].schema);
  const Slice& rows = stored(input, budget_);
  if (schedule_.is_copy(op_)) return rows;
  const bool must_sort = order_shows_ && rows.is_set();
  return continued(must_sort ? list_of(in_order(rows, budget_), rows.store->schema(), budget_) : rows,
                   RowStore::Kind::kList,
                   [&](RowStore& result, const Table& part) { project_into(result, part, terms, budget_); });
}

Slice Evaluator::distinct(Table& input) {
  if (kind_of(input) == RowStore::Kind::kSet) return stored(input, budget_);
  return continued(input, RowStore::Kind::kSet,
                   [&](RowStore& result, const Table& part) { insert_into(result, part, budget_); });
}

Table Evaluator::combine(Table& left, Table& right) {
  if (op_.kind == OpKind::kUnion) return unite(left, right, budget_);
  if (op_.kind == OpKind::kDiff) return diff(left, right);
  const std::vector<KeyPair> keys = schedule_.keys_of(op_);
  const Slice& other = stored(right, budget_);
  if (op_.kind == OpKind::kJoin) return join(stored(left, budget_), other, keys, budget_);
  if ((op_.flags & kNegated) != 0) return anti_join(left, other, keys, budget_);
  return semi_join(left, other, keys, budget_);
}

Slice Evaluator::diff(const Table& left, Table& right) {
  const Slice set = distinct(right);
  if (std::optional<Slice> rest = cut_off(left, set)) return std::move(*rest);
  const Table rows = unknown_to(set, left);
  if (as_set(right) == nullptr || !may_grow_in_place(set)) return subtract(rows, set, budget_);
  return memory_.placed = subtract_in_place(rows, set, budget_);
}

Table Evaluator::unknown_to(const Slice& set, const Table& rows) {
  const auto* overlay = std::get_if<Overlay>(&rows);
  if (overlay == nullptr) return rows;
  const bool is_known = overlay->base == memory_.base && set.continues(memory_.holder);
  if (!is_known && !contains(set, overlay->base, budget_)) return rows;
  memory_.base = overlay->base;
  memory_.holder = set;
  return overlay->extra;
}

/// New rows that the loop then leaves out of the total are in its way, and it must be copied.
bool Evaluator::may_grow_in_place(const Slice& total) {
  constexpr u32 kMostMisplaced = 2;
  const Slice placed = std::exchange(memory_.placed, {});
  if (placed.store && (placed.store != total.store || placed.range.end > total.range.end)) ++memory_.misplaced;
  return memory_.misplaced < kMostMisplaced && total.range.begin == 0 && total.is_last();
}

}  // namespace ptxtune::resident::cpu
