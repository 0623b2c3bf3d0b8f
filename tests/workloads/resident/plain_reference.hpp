#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <vector>

#include "workloads/resident/reference.hpp"

/// A schedule's meaning, worked out as plainly as can be: the oracle for run_reference().
namespace ptxtune::resident::plain {

using Row = std::vector<u64>;
using List = std::vector<Row>;

inline List list_of(const Rows& rows) {
  List list;
  for (std::size_t row = 0; row < rows.count; ++row) list.emplace_back(rows[row].begin(), rows[row].end());
  return list;
}

inline List sorted(List rows) {
  std::ranges::sort(rows);
  return rows;
}

inline bool holds(const Comparison& test, const Row& row) {
  const u64 a = test.left_kind == TermKind::kColumn ? row[test.left_column] : test.left_constant;
  const u64 b = test.right_kind == TermKind::kColumn ? row[test.right_column] : test.right_constant;
  return std::array{a == b, a != b, (a < b), a <= b, (a > b), a >= b}.at(static_cast<std::size_t>(test.op));
}

inline Row projected(const Row& row, std::span<const Expression> terms) {
  Row made;
  for (const Expression& term : terms) {
    const u64 value = term.kind == TermKind::kColumn ? row[term.column] : term.constant;
    made.push_back(term.width == 4 ? static_cast<u32>(value) : value);
  }
  return made;
}

inline List joined(const List& left, const List& right, const Op& op, const std::vector<KeyPair>& keys) {
  List result;
  for (const Row& row : left) {
    const auto matches = [&](const Row& other) {
      return std::ranges::all_of(keys, [&](const KeyPair& key) { return row[key.left] == other[key.right]; });
    };
    if (op.kind == OpKind::kSemiJoin) {
      if (std::ranges::none_of(right, matches) == ((op.flags & kNegated) != 0)) result.push_back(row);
      continue;
    }
    for (const Row& other : right) {
      if (matches(other)) std::ranges::copy(other, std::back_inserter(result.emplace_back(row)));
    }
  }
  return result;
}

inline List result_of(const Schedule& schedule, const Op& op, const List& left, const List& right) {
  if (op.kind == OpKind::kUnit) return {Row{}};
  if (has_keys(op)) return joined(left, right, op, schedule.keys_of(op));
  if (op.kind == OpKind::kUnion || op.kind == OpKind::kDiff) {
    std::set<Row> rows(left.begin(), left.end());
    if (op.kind == OpKind::kUnion) rows.insert(right.begin(), right.end());
    for (const Row& row : op.kind == OpKind::kDiff ? right : List{}) rows.erase(row);
    return {rows.begin(), rows.end()};
  }
  List result;
  for (const Row& row : left) {
    if (op.kind == OpKind::kProject) {
      result.push_back(projected(row, schedule.expressions_of(op)));
    } else if (std::ranges::all_of(schedule.comparisons_of(op), [&](const auto& test) { return holds(test, row); })) {
      result.push_back(row);
    }
  }
  return result;
}

/// Runs the ops one at a time.
class Machine {
 public:
  Receipt receipt;
  std::vector<List> slots;
  u64 most_rows = 0;

  explicit Machine(const Schedule& schedule) : schedule_(schedule) {
    for (const Relation& relation : schedule.relations) slots.push_back(list_of(relation.rows));
    receipt.winners = schedule.default_winners;
    for (const Region& region : schedule.regions) region.flags == kRecursive ? run_loop(region) : run_once(region);
    if (running()) receipt.status = {Code::kSuccess, schedule.regions.back().op_id, {}, receipt.status.iterations};
    for (const u32 head : schedule.heads) receipt.rows.push_back(static_cast<u32>(slots[head].size()));
  }

 private:
  [[nodiscard]] bool running() const { return receipt.status.code == Code::kRunning; }

  void stop(Code code, u32 op_id, Resource resource = Resource::kNone, u64 required = 0, u64 room = 0) {
    receipt.status = {code, op_id, resource, receipt.status.iterations, receipt.status.limit, 0, required, room};
  }

  void run_loop(const Region& region) {
    if (running()) receipt.status.limit = region.iteration_limit;
    if (running()) receipt.changed = 0;
    for (u32 pass = 0; pass < region.iteration_limit; ++pass) {
      if (running()) receipt.changed = 0;
      run_once(region);
      if (running()) ++receipt.status.iterations;
      if (!running() || receipt.changed == 0) return;
    }
    if (running()) stop(Code::kIterationLimit, region.op_id);
  }

  void run_once(const Region& region) {
    for (u32 slot = region.first_slot; slot < region.first_slot + region.slot_count; ++slot) {
      if (schedule_.relations[slot].flags == 0) slots[slot].clear();
    }
    for (const Op& op : schedule_.ops_in(region)) {
      if (op.kind == OpKind::kTrace) count(op);
      if (op.kind == OpKind::kTestStatus && running()) force(op);
      if (is_relational(op) && running()) run_relational(op);
    }
  }

  void count(const Op& op) {
    const bool is_semantic = op.flags != kGuarded || !slots[op.in0].empty();
    for (std::size_t i = 0; i < (is_semantic ? 4 : 2); ++i)
      receipt.counters.at(i) += i % 2 == 0 ? op.scan_delta : op.filter_delta;
  }

  void force(const Op& op) {
    receipt.status.iterations = op.in1;
    receipt.status.limit = op.in0_generation;
    stop(static_cast<Code>(op.out), op.op_id, static_cast<Resource>(op.in0),
         op.out_generation + (u64{op.aux_offset} << 32U), op.aux_count + (u64{op.left_key} << 32U));
  }

  void run_relational(const Op& op) {
    List& out = slots[op.out];
    if (writes_output(op)) {
      out = result_of(schedule_, op, slots[op.in0], slots[op.in1]);
      most_rows = std::max<u64>(most_rows, out.size());
      if (const u32 room = schedule_.relations[op.out].capacity.value_or(kMaxCapacity); out.size() > room) {
        stop(Code::kOverflow, op.op_id, Resource::kOutputRows, out.size(), room);
        out.clear();
      }
    }
    if (out.empty()) return;
    if ((op.flags & kNovelty) != 0) receipt.changed = 1;
    if ((op.flags & kWinner) != 0 && decided_.insert(op.schema_winner_head).second)
      receipt.winners[op.schema_winner_head] = op.schema_winner_id;
  }

  const Schedule& schedule_;
  std::set<u32> decided_;
};

}  // namespace ptxtune::resident::plain
