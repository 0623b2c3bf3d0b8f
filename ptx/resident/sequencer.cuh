#pragma once

#include "effects.cuh"
#include "ops.cuh"

namespace ptxtune::resident {

/// The schedule's control flow, run by one thread: it walks regions and ops, checks them, does those that touch no
/// rows, and stops at each that needs the grid. It lives in shared memory, so it has no constructor.
class Sequencer {
 public:
  __device__ void start(const Header& header, const Segment& segment) {
    header_ = header;
    segment_ = segment;
    region_ = segment.begin;
    entered_ = false;
    const bool was_fused = segment.is_first == 0 && control().handoff == Handoff::kFused;
    control().handoff = Handoff::kNone;
    if (segment.is_first != 0) begin_run();
    finished_ = control().finished != 0;
    if (was_fused && region().flags == kRecursive) {
      ++region_;
    } else if (was_fused) {
      leave_region();
    }
  }

  /// Publishes the next task in control().
  __device__ __noinline__ void advance() {
    control().task.op = kNoIndex;
    while (!finished_) {
      if (!entered_ && region_ == segment_.end) return offer_region();
      if (!entered_) enter_region();
      for (; ops_.begin < ops_.end; ++ops_.begin) {
        if (needs_grid(op_at(ops_.begin))) return publish(op_at(ops_.begin));
      }
      leave_region();
    }
  }

  /// Takes the size of the published task's result.
  __device__ void complete(u64 rows) {
    const Op& op = op_at(ops_.begin++);
    const Slot& out = slot_at(header_, op.out);
    const u32 capacity = out.relation.capacity;
    rows_of(out) = rows > capacity ? 0 : rows;
    if (rows == kNoWorkspace) {
      return conclude(header_, Code::kExhausted, op.op_id, Resource::kSetWorkspace, 0, engine.arena_bytes);
    }
    if (rows > capacity) return conclude(header_, Code::kOverflow, op.op_id, Resource::kOutputRows, rows, capacity);
    mark_written(header_, op);
    if (rows > 0) note_rows(op);
  }

 private:
  __device__ const Op& op_at(u32 index) const { return at<Op>(header_.ops)[index]; }
  __device__ const Region& region() const { return at<Region>(header_.regions)[region_]; }
  __device__ u32 rows_in(u32 slot) const { return rows_of(slot_at(header_, slot)); }
  __device__ __noinline__ Fault fault_of(const Op& op) const { return check_op(header_, region(), op); }
  __device__ __noinline__ Fault region_fault() const { return check_region(header_, region_); }

  __device__ void begin_run() {
    control().profile = {};
    control().finished = 0;
    reset_counters(header_);
    const u32 op_id = header_.region_count > 0 ? region().op_id : 0;
    bool valid = accept(header_, check_header(header_), op_id, 0);
    if (valid) reset_winners(header_);
#pragma unroll 1
    for (u32 slot = 0; valid && slot < header_.slot_count; ++slot) {
      valid = accept(header_, check_slot(slot_at(header_, slot)), op_id, slot);
    }
    if (!valid) finish();
  }

  __device__ __noinline__ void finish() {
    write_receipt(header_);
    control().finished = 1;
    finished_ = true;
  }

  __device__ void enter_region() {
    entered_ = true;
    ops_ = {0, 0};
    const Region& entered = region();
    if (!accept(header_, region_fault(), entered.op_id, region_)) return;
    if (entered.flags == kRecursive && entered.iteration_limit == 0) return;
    ops_ = ops_of(header_, entered);
    take_baselines(header_, entered);
#pragma unroll 1
    for (u32 i = 0; i < entered.slot_count; ++i) {
      const Slot& slot = slot_at(header_, entered.first_slot + i);
      if (is_scratch(slot)) rows_of(slot) = 0;
    }
    if (entered.flags == kRecursive && !has_failed(header_)) *at<u32>(header_.changed) = 0;
  }

  __device__ void leave_region() {
    entered_ = false;
    const Region& left = region();
    if (!has_failed(header_)) {
      if ((left.flags & kLoopBegin) != 0) begin_loop(left);
      if (left.flags == kRecursive && repeats(left)) return;
    }
    if (++region_ < header_.region_count) return;
    conclude(header_, Code::kSuccess, left.op_id);
    finish();
  }

  __device__ void begin_loop(const Region& loop) {
    *at<u32>(header_.changed) = 0;
    *at<u32>(header_.iterations) = 0;
    status_of(header_).limit = loop.iteration_limit;
    if (loop.iteration_limit == 0) conclude(header_, Code::kIterationLimit, loop.op_id);
  }

  __device__ bool repeats(const Region& loop) {
    ++status_of(header_).iterations;
    const u32 passes = ++*at<u32>(header_.iterations);
    if (*at<u32>(header_.changed) == 0) return false;
    if (passes >= loop.iteration_limit) conclude(header_, Code::kIterationLimit, loop.op_id);
    return passes < loop.iteration_limit;
  }

  /// The first of a relational op's inputs that holds more rows than it can, or null.
  __device__ const Slot* overfull_input(const Op& op) const {
#pragma unroll 1
    for (u32 i = 0; i < input_count(op); ++i) {
      const Slot& input = slot_at(header_, i == 0 ? op.in0 : op.in1);
      if (rows_of(input) > input.relation.capacity) return &input;
    }
    return nullptr;
  }

  __device__ bool needs_grid(const Op& op) {
    const bool running = !has_failed(header_);
    if (running && !accept(header_, fault_of(op), op.op_id, ops_.begin)) return false;
    if (op.kind == OpKind::kTrace) {
      const bool unguarded = (op.flags & kGuarded) == 0 || (op.in0 < header_.slot_count && rows_in(op.in0) > 0);
      add_trace(header_, op, 1, unguarded ? 1 : 0);
    } else if (running && op.kind == OpKind::kTestStatus) {
      force_status(header_, op);
    } else if (running) {
      if (const Slot* input = overfull_input(op)) {
        conclude(header_, Code::kExhausted, op.op_id, Resource::kInputRows, rows_of(*input), input->relation.capacity);
        return false;
      }
      if (op.kind != OpKind::kScan) return true;
      if (rows_in(op.in0) > 0) note_rows(op);
    }
    return false;
  }

  __device__ void note_rows(const Op& op) {
    if ((op.flags & kNovelty) != 0) *at<u32>(header_.changed) = 1;
    if ((op.flags & kWinner) != 0) claim_winner(header_, op);
  }

  __device__ void publish(const Op& op) {
    control().task = {ops_.begin, op.out, op.in0, op.in1, rows_in(op.in0), rows_in(op.in1)};
    control().index_cursors[0] = 0;
    for (u32 column = 0; column < kMaxArity; ++column) control().bounds[column] = {0, 0};
  }

  /// Walks the region once without running it. One that would fail is left for the next launch to report.
  __device__ void offer_region() {
    if (has_failed(header_) || region_fault() != Fault::kNone) return;
    take_baselines(header_, region());
    u32 hash = 0;
#pragma unroll 1
    for (OpRange ops = ops_of(header_, region()); ops.begin < ops.end; ++ops.begin) {
      const Op& op = op_at(ops.begin);
      if (fault_of(op) != Fault::kNone || (is_relational(op) && overfull_input(op) != nullptr)) return;
      if (writes_output(op)) mark_written(header_, op);
      hash = fingerprint(hash, header_, op);
    }
    if (hash != segment_.fingerprint) return;
    control().handoff = Handoff::kOffered;
    for (Bounds& bounds : control().bounds) bounds = {0, 0};
    for (u32& cursor : control().index_cursors) cursor = 0;
    control().pool_used = 0;
    control().all_values = {0, 0};
    control().unknown_values = 0;
  }

  Header header_;
  Segment segment_;
  u32 region_;
  OpRange ops_;  ///< Those left in the region.
  bool entered_, finished_;
};

}  // namespace ptxtune::resident
