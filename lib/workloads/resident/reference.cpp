#include "workloads/resident/reference.hpp"

#include <algorithm>
#include <exception>

#include "workloads/resident/reference_ops.hpp"

namespace ptxtune::resident {
namespace {

struct OverBudget : std::exception {};

class ReferenceMachine {
 public:
  ReferenceMachine(const Schedule& schedule, u64 budget)
      : schedule_(schedule), budget_(budget), seen_(schedule.default_winners.size()) {
    for (const Relation& relation : schedule.relations) run_.slots.push_back(relation.rows);
    run_.receipt.winners = schedule.default_winners;
  }

  ReferenceRun run() {
    for (const Region& region : schedule_.regions) {
      if (region.flags == kRecursive) {
        run_loop(region);
        continue;
      }
      run_region(region);
      if ((region.flags & kLoopBegin) != 0 && running()) begin_loop(region);
    }
    if (running()) {
      stop(Code::kSuccess, schedule_.regions.back().op_id);
      status().limit = 0;
    }
    for (const u32 head : schedule_.heads) run_.receipt.rows.push_back(static_cast<u32>(run_.slots[head].count));
    return std::move(run_);
  }

 private:
  static constexpr u64 kOpCost = 64;
  static constexpr u64 kSearchCost = 8;
  static constexpr u64 kSortCost = 24;

  Status& status() { return run_.receipt.status; }
  bool running() { return status().code == Code::kRunning; }
  [[nodiscard]] u32 capacity(u32 slot) const { return schedule_.relations[slot].capacity.value_or(kMaxCapacity); }

  void spend(u64 work) {
    if (work > budget_) throw OverBudget();
    budget_ -= work;
  }

  void stop(Code code, u32 op_id, Resource resource = Resource::kNone, u64 required = 0, u64 room = 0) {
    status() = {code, op_id, resource, status().iterations, status().limit, 0, required, room};
  }

  void begin_loop(const Region& region) {
    run_.receipt.changed = 0;
    status().limit = region.iteration_limit;
    if (region.iteration_limit == 0) stop(Code::kIterationLimit, region.op_id);
  }

  void run_loop(const Region& region) {
    for (u64 pass = 1; pass <= region.iteration_limit; ++pass) {
      if (running()) run_.receipt.changed = 0;
      run_region(region);
      if (!running()) return;
      ++status().iterations;
      if (run_.receipt.changed == 0) return;
    }
    if (running()) stop(Code::kIterationLimit, region.op_id);
  }

  void run_region(const Region& region) {
    for (u32 slot = region.first_slot; slot < region.first_slot + region.slot_count; ++slot) {
      if (schedule_.relations[slot].flags == 0) empty(slot);
    }
    for (const Op& op : schedule_.ops_in(region)) {
      spend(kOpCost);
      if (op.kind == OpKind::kTrace) {
        count(op);
      } else if (running() && op.kind == OpKind::kTestStatus) {
        status() = {static_cast<Code>(op.out),
                    op.op_id,
                    static_cast<Resource>(op.in0),
                    op.in1,
                    op.in0_generation,
                    0,
                    op.out_generation + (u64{op.aux_offset} << 32U),
                    op.aux_count + (u64{op.left_key} << 32U)};
      } else if (running() && inputs_fit(op)) {
        run_relational(op);
      }
    }
  }

  void empty(u32 slot) { run_.slots[slot] = {schedule_.relations[slot].schema.size()}; }

  void count(const Op& op) {
    auto& [scans, filters, semantic_scans, semantic_filters] = run_.receipt.counters;
    scans += op.scan_delta;
    filters += op.filter_delta;
    if (op.flags == kGuarded && run_.slots[op.in0].count == 0) return;
    semantic_scans += op.scan_delta;
    semantic_filters += op.filter_delta;
  }

  bool inputs_fit(const Op& op) {
    for (u32 i = 0; i < input_count(op) && running(); ++i) {
      const u32 slot = i == 0 ? op.in0 : op.in1;
      const u64 rows = run_.slots[slot].count;
      if (rows > capacity(slot)) stop(Code::kExhausted, op.op_id, Resource::kInputRows, rows, capacity(slot));
    }
    return running();
  }

  bool fits(const Op& op, u64 rows) {
    run_.most_rows = std::max(run_.most_rows, rows);
    if (rows <= capacity(op.out)) return true;
    // Whether a capacity from free memory is enough is for the device to say.
    if (!schedule_.relations[op.out].capacity) throw OverBudget();
    stop(Code::kOverflow, op.op_id, Resource::kOutputRows, rows, capacity(op.out));
    empty(op.out);
    return false;
  }

  void run_relational(const Op& op) {
    const Rows& left = run_.slots[op.in0];
    const Rows& right = run_.slots[op.in1];
    if (op.kind == OpKind::kJoin || op.kind == OpKind::kSemiJoin) spend(kSearchCost * (left.count + right.count));
    if (op.kind == OpKind::kJoin) {
      const u64 pairs = count_pairs(left, right, schedule_.keys_of(op));
      if (!fits(op, pairs)) return;
      spend(kSearchCost * pairs);
    }
    if (op.kind != OpKind::kScan) {
      Rows result = evaluate(op, left, right);
      if (!fits(op, result.count)) return;
      spend(result.count);
      run_.slots[op.out] = std::move(result);
    }
    if (run_.slots[op.out].count == 0) return;
    if ((op.flags & kNovelty) != 0) run_.receipt.changed = 1;
    if ((op.flags & kWinner) != 0 && !seen_[op.schema_winner_head]) {
      seen_[op.schema_winner_head] = true;
      run_.receipt.winners[op.schema_winner_head] = op.schema_winner_id;
    }
  }

  Rows evaluate(const Op& op, const Rows& left, const Rows& right) {
    if (op.kind == OpKind::kUnit) return {0, 1};
    if (op.kind == OpKind::kFilter) return filter_rows(left, schedule_.comparisons_of(op));
    if (op.kind == OpKind::kProject) return project_rows(left, schedule_.expressions_of(op));
    if (op.kind == OpKind::kJoin) return join_rows(left, right, schedule_.keys_of(op));
    if (op.kind == OpKind::kSemiJoin)
      return semi_join_rows(left, right, schedule_.keys_of(op), (op.flags & kNegated) != 0);
    Rows left_copy;
    Rows right_copy;
    const Rows& a = in_order(left, left_copy);
    const Rows& b = op.in0 == op.in1 ? a : in_order(right, right_copy);
    return op.kind == OpKind::kUnion ? union_rows(a, b) : diff_rows(a, b);
  }

  const Rows& in_order(const Rows& rows, Rows& copy) {
    spend(rows.count);
    if (is_sorted(rows)) return rows;
    spend(kSortCost * rows.count);
    return copy = sorted_rows(rows);
  }

  const Schedule& schedule_;
  u64 budget_;
  std::vector<bool> seen_;
  ReferenceRun run_;
};

}  // namespace

std::optional<ReferenceRun> run_reference(const Schedule& schedule, u64 budget) {
  try {
    return ReferenceMachine(schedule, budget).run();
  } catch (const OverBudget&) {
    return std::nullopt;
  }
}

}  // namespace ptxtune::resident
