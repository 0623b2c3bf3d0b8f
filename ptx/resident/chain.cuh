#pragma once

#include "sink.cuh"
#include "steps.cuh"

// A linear loop's rule: from a set's new rows, or a slot's, through joins and filters into a set, with nothing stored
// in between.
namespace ptxtune::resident {

__shared__ GrowingSet sets[kMaxSets];

/// A warp takes up to 32 rows through a rule together; lanes without a row come along, to share in the joins' matches.
class Chain {
 public:
  __device__ __forceinline__ Chain(const FusedLoop& loop, const FusedRule& rule, u32 arity, Sink& sink)
      : loop_(loop), rule_(rule), arity_(arity), sink_(sink) {}

  struct Range {
    u64 begin, end;
  };
  /// The rows that a rule starts from: in its slot, or in its set's log.
  __device__ __forceinline__ static Range range_of(const Header& header, const FusedRule& rule) {
    if (rule.source != kNoIndex) return {0, rows_of(slot_at(header, rule.source))};
    const GrowingSet& from = sets[rule.from];
    return rule.part == kFreshRows ? Range{from.fresh, from.end} : Range{from.prior_begin, from.prior_end};
  }

  __device__ __forceinline__ void run(const Header& header) {
    const GrowingSet& from = sets[rule_.from];
    const bool from_slot = rule_.source != kNoIndex;
    const Range range = range_of(header, rule_);
    const u64 end = range.end;
    // Few rows are spread over more warps, which then have fewer matches each to work through.
    u32 width = 32;
    while (width > kLeastRows && 2 * (end - range.begin) <= width * grid_warps()) width /= 2;
    // A slot's neighbouring rows often share a busy key, so each warp takes a few here and there.
    while (from_slot && width > 2 && end <= kTurns * width * grid_warps()) width /= 2;
    u64 base = range.begin + grid_warp() * width;
    if (base >= end) return;
    const auto has_row = [&](u64 first) { return lane() < width && first + lane() < end; };
    u64 next_key = !from_slot && has_row(base) ? from.keys()[base + lane()] : 0;
#pragma unroll 1
    while (base < end && !sink_.is_futile()) {
      const bool exists = has_row(base);
      const u64 key = from_slot ? base + lane() : next_key;
      base += grid_warps() * width;
      if (!from_slot && has_row(base)) next_key = from.keys()[base + lane()];
      Row row;
      FOR_TABLE (u32 column = 0; column < rule_.arity; ++column) {
        row.variables[column] = !from_slot ? from.packing.cell(column, key)
                                : exists   ? load_cell(slot_at(header, rule_.source).relation, column, key)
                                           : 0;
      }
      follow<0>(row, exists);
    }
#pragma unroll
    for (u32 depth = 0; depth < kDepth; ++depth) {
      const u32 counter = rule_.steps[depth].counter;
      if (lane() == 0 && counter != 0) atomicAdd(block_counts + counter, counts_[depth]);
    }
  }

 private:
  static constexpr u32 kLeastRows = 8;
  static constexpr u64 kTurns = 4;

  /// Every kind of step shares one call of the next, or the code would double with each.
  template <u32 kStep>
  __device__ __forceinline__ void follow(const Row& row, bool exists) {
    if constexpr (kStep == kDepth) {
      u64 key = 0;
      FOR_TABLE (u32 column = 0; column < arity_; ++column)
        key |= sink_.packing().field(column, row[rule_.columns[column]]);
      sink_.put(exists, key);
    } else {
      const FusedStep& step = rule_.steps[kStep];
      const bool joins = step.kind == kJoinStep;
      JoinIndex::Run run{0, 0};
      if (exists && step.kind >= kSemiJoinStep) run = find_in_invariant(loop_, step, row);
      if (step.kind == kSemiJoinStep) exists = exists && (run.end == run.begin) == (step.negated != 0);
      if (step.kind == kFilterStep) exists = exists && passes(loop_, step, row);
      const Spread matches = joins ? Spread(run.end - run.begin) : Spread();
      const u32 total = joins ? matches.total() : __popc(__ballot_sync(kAllLanes, exists));
      counts_[kStep] += total;
      Row joined;
#pragma unroll 1
      for (u32 base = 0; base < total; base += 32) {
        if (joins) exists = take_match(step, row, run.begin, matches.item(base), joined);
        follow<kStep + 1>(joins ? joined : row, exists);
      }
    }
  }

  const FusedLoop& loop_;
  const FusedRule& rule_;
  u32 arity_;
  Sink& sink_;
  u64 counts_[kDepth + 1] = {};
};

}  // namespace ptxtune::resident
