#include "workloads/resident/reference.hpp"

#include <algorithm>

#include "workloads/resident/reference/evaluator.hpp"
#include "workloads/resident/reference/order.hpp"

namespace ptxtune::resident {
namespace {

using cpu::count_of;
using cpu::OverBudget;

/// The control flow and the receipt. The rows are the evaluators' business.
class ReferenceMachine {
 public:
  ReferenceMachine(const Schedule& schedule, u64 budget)
      : schedule_(schedule), budget_(budget), seen_(schedule.default_winners.size()) {
    for (const Relation& relation : schedule.relations) {
      nothing_.push_back(cpu::new_slice(relation.schema, cpu::RowStore::Kind::kList, budget_));
      slots_.emplace_back(cpu::list_of(relation.rows, relation.schema, budget_));
    }
    const std::vector<bool> order_shows = cpu::ops_whose_order_shows(schedule);
    evaluators_.reserve(schedule.ops.size());
    for (const Op& op : schedule.ops) evaluators_.emplace_back(schedule, op, order_shows[evaluators_.size()], budget_);
    run_.receipt.winners = schedule.default_winners;
  }

  ReferenceRun run() {
    for (const Region& region : schedule_.regions) {
      region.flags == kRecursive ? run_loop(region) : run_region(region);
      if ((region.flags & kLoopBegin) != 0 && running()) begin_loop(region);
    }
    if (running()) {
      stop(Code::kSuccess, schedule_.regions.back().op_id);
      status().limit = 0;
    }
    for (const u32 head : schedule_.heads) run_.receipt.rows.push_back(static_cast<u32>(count_of(slots_[head])));
    take_results();
    return std::move(run_);
  }

 private:
  static constexpr u64 kOpSteps = 64;

  Status& status() { return run_.receipt.status; }
  bool running() { return status().code == Code::kRunning; }
  [[nodiscard]] u32 capacity(u32 slot) const { return schedule_.relations[slot].capacity.value_or(kMaxCapacity); }

  cpu::Evaluator& evaluator_of(const Op& op) { return evaluators_[&op - schedule_.ops.data()]; }

  /// Putting them in order costs less than finding them did, and it would be a waste to give up now.
  void take_results() {
    evaluators_.clear();
    cpu::Budget unlimited(~0ULL);
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      Rows& rows = run_.slots.emplace_back(Rows{schedule_.relations[slot].schema.size()});
      if (schedule_.relations[slot].flags == kPermanent) rows = in_order(stored(slots_[slot], budget_), unlimited);
      empty(static_cast<u32>(slot));
    }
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
    run_passes(region);
    for (const Op& op : schedule_.ops_in(region)) evaluator_of(op).forget();
  }

  void run_passes(const Region& region) {
    cpu::LoopForecast forecast(budget_);
    for (u64 pass = 1; pass <= region.iteration_limit; ++pass) {
      if (running()) run_.receipt.changed = 0;
      run_region(region);
      if (!running()) return;
      ++status().iterations;
      if (run_.receipt.changed == 0) return;
      forecast.expect_another_pass();
    }
    if (running()) stop(Code::kIterationLimit, region.op_id);
  }

  void run_region(const Region& region) {
    for (u32 slot = region.first_slot; slot < region.first_slot + region.slot_count; ++slot) {
      if (schedule_.relations[slot].flags == 0) empty(slot);
    }
    for (const Op& op : schedule_.ops_in(region)) {
      budget_.spend(kOpSteps);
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
        if (region.flags != kRecursive) evaluator_of(op).forget();
      }
    }
  }

  void empty(u32 slot) { slots_[slot] = nothing_[slot]; }

  void count(const Op& op) {
    auto& [scans, filters, semantic_scans, semantic_filters] = run_.receipt.counters;
    scans += op.scan_delta;
    filters += op.filter_delta;
    if (op.flags == kGuarded && count_of(slots_[op.in0]) == 0) return;
    semantic_scans += op.scan_delta;
    semantic_filters += op.filter_delta;
  }

  bool inputs_fit(const Op& op) {
    for (u32 i = 0; i < input_count(op) && running(); ++i) {
      const u32 slot = i == 0 ? op.in0 : op.in1;
      const u64 rows = count_of(slots_[slot]);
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
    if (op.kind != OpKind::kScan) {
      cpu::Table result = evaluator_of(op).result(slots_[op.in0], slots_[op.in1]);
      if (!fits(op, count_of(result))) return;
      slots_[op.out] = std::move(result);
    }
    if (count_of(slots_[op.out]) == 0) return;
    if ((op.flags & kNovelty) != 0) run_.receipt.changed = 1;
    if ((op.flags & kWinner) != 0 && !seen_[op.schema_winner_head]) {
      seen_[op.schema_winner_head] = true;
      run_.receipt.winners[op.schema_winner_head] = op.schema_winner_id;
    }
  }

  const Schedule& schedule_;
  cpu::Budget budget_;
  std::vector<cpu::Table> slots_;
  std::vector<cpu::Slice> nothing_;  ///< For each slot, no rows of its columns.
  std::vector<cpu::Evaluator> evaluators_;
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
