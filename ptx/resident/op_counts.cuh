#pragma once

#include "effects.cuh"

namespace ptxtune::resident {

/// Accounts for the ops of a fused loop, which never run: whether each would have fitted its output, and in which
/// passes it would have had rows. Each block keeps its own in shared memory.
class OpCounts {
 public:
  /// This pass's counters; see fused_loop.hpp.
  u64 counters[kCounters];

  __device__ void open(const Header& header, const FusedLoop& table) {
    const OpRange ops = ops_of(header, at<Region>(header.regions)[table.region]);
    if (threadIdx.x == 0) {
      ops_ = ops;
      all_fit_ = true;
    }
    FOR_EACH_IN_BLOCK (i, kCounters) counters[i] = 0;
    FOR_EACH_IN_BLOCK (i, ops.end - ops.begin) {
      const Op& op = at<Op>(header.ops)[ops.begin + i];
      const Tally& tally = table.tallies[i];
      Entry& entry = entries_[i];
      entry = {join_halves(tally.low, tally.high), ~0ULL, 0, 0, kNoIndex};
      if (writes_output(op) && tally.unbounded == 0) entry.capacity = slot_at(header, op.out).relation.capacity;
      if (op.kind == OpKind::kTrace && (op.flags & kGuarded) == 0) {
        entry.fixed_rows = 1;
      } else if (entry.tally == 0) {
        entry.fixed_rows = rows_of(slot_at(header, op.in0));
      }
    }
  }

  /// Whether every op has surely fitted its output, in the passes that are recorded.
  __device__ bool all_fit() const { return all_fit_; }

  /// Takes the counters of a pass, and clears those of the steps. For one warp.
  __device__ void record(u32 pass) {
    bool fit = true;
#pragma unroll 1
    for (u32 i = lane(); i < ops_.end - ops_.begin; i += 32) {
      Entry& entry = entries_[i];
      u64 rows = entry.fixed_rows;
#pragma unroll 1
      for (u64 tally = entry.tally; tally != 0; tally >>= 8) rows += counters[tally % 256];
      if (rows > 0 && entry.passes_with_rows++ == 0) entry.first_pass = pass;
      fit = fit && rows <= entry.capacity;
    }
    __syncwarp();
    if (!__all_sync(kAllLanes, fit) && lane() == 0) all_fit_ = false;
    if (lane() < kStepCounters) counters[lane()] = 0;
  }

  /// Leaves the counters and winners as the ops would have. For the threads of one block.
  __device__ void settle(const Header& header, u32 passes, bool is_loop) const {
    if (threadIdx.x == 0 && is_loop) {
      status_of(header).iterations += passes;
      *at<u32>(header.iterations) = passes;
    }
    const Op* ops = at<Op>(header.ops) + ops_.begin;
    FOR_EACH_IN_BLOCK (i, ops_.end - ops_.begin) {
      if (ops[i].kind == OpKind::kTrace) add_trace(header, ops[i], passes, entries_[i].passes_with_rows);
      if ((ops[i].flags & kWinner) != 0 && entries_[i].first_pass != kNoIndex && is_first_for_its_head(ops, i)) {
        claim_winner(header, ops[i]);
      }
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
  bool all_fit_;
  Entry entries_[kMaxFusedOps];
};

__shared__ OpCounts op_counts;

}  // namespace ptxtune::resident
