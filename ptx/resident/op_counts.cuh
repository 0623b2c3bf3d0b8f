#pragma once

#include "effects.cuh"

namespace ptxtune::resident {

/// Accounts for the ops of a fused loop, which never run: whether each would have fitted its output, and in which
/// passes it would have had rows. Each block keeps its own in shared memory, with a thread for each op.
class OpCounts {
 public:
  /// This pass's counters; see fused_loop.hpp.
  u64 counters[kCounters];

  __device__ void open(const Header& header, const FusedLoop& table) {
    const OpRange ops = ops_of(header, at<Region>(header.regions)[table.region]);
    const u32 i = threadIdx.x;
    if (i == 0) ops_ = ops;
    if (i < kCounters) counters[i] = 0;
    if (i >= ops.end - ops.begin) return;
    const Op& op = at<Op>(header.ops)[ops.begin + i];
    Entry& entry = entries_[i];
    entry = {join_halves(table.tallies[i].low, table.tallies[i].high), ~0ULL, 0, 0, kNoIndex};
    if (writes_output(op)) entry.capacity = slot_at(header, op.out).relation.capacity;
    if (op.kind == OpKind::kTrace && (op.flags & kGuarded) == 0) {
      entry.fixed_rows = 1;
    } else if (entry.tally == 0) {
      entry.fixed_rows = rows_of(slot_at(header, op.in0));
    }
  }

  /// Takes the counters of a pass. False, in this thread, when its op may not have fitted.
  __device__ bool record(u32 pass) {
    if (threadIdx.x >= ops_.end - ops_.begin) return true;
    Entry& entry = entries_[threadIdx.x];
    u64 rows = entry.fixed_rows;
#pragma unroll 1
    for (u64 tally = entry.tally; tally != 0; tally >>= 8) rows += counters[tally % 256];
    if (rows > 0 && entry.passes_with_rows++ == 0) entry.first_pass = pass;
    return rows <= entry.capacity;
  }

  /// Leaves the counters and winners as the ops would have. For the threads of one block.
  __device__ void settle(const Header& header, u32 passes) const {
    const u32 i = threadIdx.x;
    if (i == 0) {
      status_of(header).iterations += passes;
      *at<u32>(header.iterations) = passes;
    }
    if (i >= ops_.end - ops_.begin) return;
    const Op* ops = at<Op>(header.ops) + ops_.begin;
    if (ops[i].kind == OpKind::kTrace) add_trace(header, ops[i], passes, entries_[i].passes_with_rows);
    if ((ops[i].flags & kWinner) != 0 && entries_[i].first_pass != kNoIndex && is_first_for_its_head(ops, i)) {
      claim_winner(header, ops[i]);
    }
  }

 private:
  struct Entry {
    u64 tally, capacity;
    u32 fixed_rows, passes_with_rows, first_pass;
  };

  __device__ bool is_first_for_its_head(const Op* ops, u32 i) const {
#pragma unroll 1
    for (u32 rival = 0; rival < ops_.end - ops_.begin; ++rival) {
      if ((ops[rival].flags & kWinner) != 0 && ops[rival].schema_winner_head == ops[i].schema_winner_head &&
          join_halves(rival, entries_[rival].first_pass) < join_halves(i, entries_[i].first_pass)) {
        return false;
      }
    }
    return true;
  }

  OpRange ops_;
  Entry entries_[kMaxFusedOps];
};

}  // namespace ptxtune::resident
