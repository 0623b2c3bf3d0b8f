// Runs a fused loop to its fixed point, as a cooperative grid. It changes no slot until it knows that the loop ends
// well, so giving up is always safe: the interpreter then runs the loop one op at a time and reports what happens.
//
// The interpreter writes out and sorts every intermediate relation. This kernel stores none:
//
// 1. prepare.cuh indexes the relations that the loop only reads, and finds each column's range, so that a row packs
//    into one 64-bit key.
// 2. In each pass, chain.cuh takes the last pass's new rows through a rule's joins and filters, and sink.cuh inserts
//    what comes out into a set. Inserting does the work of the schedule's union and diff.
// 3. A set (growing_set.cuh) starts as a hash table. When that fills up, it grows and the round is repeated. Once a bit
//    for every possible key costs little more, it becomes a bit set, which is read out in order without a sort.
// 4. op_counts.cuh works out how many rows each op would have had, so that the receipt is the interpreter's.
//
// A round ends at a barrier of the whole grid, so all blocks must fit on the GPU at once. fused_loop.hpp has the limits
// on a loop's sets, rules and steps. They keep its table a fixed size, which lets it be compiled in as a constant.
//
// Macros: BLOCK, BLOCKS_PER_SM, and those of chain.cuh, sink.cuh and growing_set.cuh.
#include "op_counts.cuh"
#include "prepare.cuh"

namespace ptxtune::resident {

__shared__ OpCounts op_counts;

/// Adds the time since the last call to a phase of the profile.
__device__ inline void end_phase(Phase phase) {
  __shared__ u64 started;
  if (!is_leader()) return;
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  if (phase != kPhases) control().profile.phase_ns[phase] += now - started;
  started = now;
}

/// Ends a round of insertions into `set`. False when the table filled up, so that some keys are still missing.
__device__ inline bool end_round(GrowingSet& set, u32& round) {
  __shared__ bool full;
  grid_sync();
  const u32 i = threadIdx.x;
  if (warp() == 0) {
    const u64 count = i < kRoundCounters ? control().rounds[round][i] : 0;
    // Every block has read the round before this one, and none adds to it until another barrier has passed.
    if (blockIdx.x == 0 && i < kRoundCounters) control().rounds[(round + kRounds - 1) % kRounds][i] = 0;
    const bool was_full = __shfl_sync(kAllLanes, count, kTableFull) != 0;
    if (i < kStepCounters && !was_full) op_counts.counters[i] += count;
    if (i == kAppended) set.end += count;
    if (i == kTableFull) full = was_full;
  }
  round = (round + 1) % kRounds;
  __syncthreads();
  return !full;
}

/// Runs the rules of one set. False when the arena cannot hold it.
__device__ __forceinline__ bool fill_set(const FusedLoop& loop, u32 number, u32& round) {
  const FusedSet& shape = loop.sets[number];
  GrowingSet& set = sets[number];
  u64 expected = set.size();
  FOR_TABLE (u32 i = 0; i < shape.rule_count; ++i) {
    const FusedRule& rule = loop.rules[shape.first_rule + i];
    const GrowingSet& from = sets[rule.from];
    expected += 2 * (rule.fresh != 0 ? from.end - from.fresh : from.prior_end - from.prior_begin);
  }
  if (!set.has_room_for(expected)) grow(set, 2 * expected);
#pragma unroll 1
  while (true) {
    Sink sink(set, control().rounds[round]);
    FOR_TABLE (u32 i = 0; i < shape.rule_count; ++i)
      Chain(loop, loop.rules[shape.first_rule + i], shape.arity, sink).run();
    sink.finish();
    const bool complete = end_round(set, round);
    if (set.end > set.log_capacity) return false;
    if (complete) break;
    if (!grow(set, 4 * set.entries)) return false;
  }
  if (shape.total == kNoIndex) clear_table(set);
  return true;
}

/// Posts a set's counters, and makes this pass's rows the prior ones. True when the loop must go on for their sake.
__device__ inline bool end_pass(u32 number, bool kept) {
  GrowingSet& set = sets[number];
  op_counts.counters[set_counter(number, kPriorRows)] = set.prior_end - set.prior_begin;
  op_counts.counters[set_counter(number, kFreshRows)] = set.end - set.fresh;
  op_counts.counters[set_counter(number, kRowsBefore)] = set.fresh - set.first;
  op_counts.counters[set_counter(number, kRowsAfter)] = set.size();
  set.prior_begin = set.fresh;
  set.prior_end = set.end;
  if (!kept) set.end = 0;
  set.fresh = set.end;
  return kept && set.prior_end > set.prior_begin;
}

__device__ __forceinline__ Fallback run_passes(const FusedLoop& loop, u32 limit, u32& passes) {
  __shared__ bool changed;
  u32 round = 0;
#pragma unroll 1
  while (passes < limit) {
    FOR_TABLE (u32 number = 0; number < loop.set_count; ++number) {
      if (!fill_set(loop, number, round)) return Fallback::kWorkspace;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      bool any = false;
      FOR_TABLE (u32 number = 0; number < loop.set_count; ++number)
        any |= end_pass(number, loop.sets[number].total != kNoIndex);
      changed = any;
    }
    __syncthreads();
    if (__syncthreads_and(op_counts.record(passes++)) == 0) return Fallback::kCapacity;
    if (threadIdx.x < kStepCounters) op_counts.counters[threadIdx.x] = 0;
    if (!changed) return Fallback::kNone;
  }
  return Fallback::kIterationLimit;
}

__device__ __noinline__ void write_results(const Header& header, const FusedLoop& table, u32 passes) {
  __shared__ View out;
#pragma unroll 1
  for (u32 number = 0; number < table.set_count; ++number) {
    const FusedSet& shape = table.sets[number];
    if (shape.total == kNoIndex) continue;
    copy_view(out, slot_at(header, shape.total).relation);
    __syncthreads();
    const u64 rows = write_members(sets[number], out);
    grid_sync();
    if (is_leader()) {
      rows_of(slot_at(header, shape.total)) = rows;
      rows_of(slot_at(header, shape.delta)) = 0;
    }
  }
  if (blockIdx.x == 0) op_counts.settle(header, passes);
  if (is_leader()) {
    control().handoff = Handoff::kFused;
    ++control().profile.fused_loops;
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK, BLOCKS_PER_SM)
    resident_fixpoint(const Header* header, Engine given, const FusedLoop* table) {
#ifdef LOOP_TABLE
  const FusedLoop& loop = kLoop;
#else
  const FusedLoop& loop = *table;
#endif
  start_engine(given);
  if (control().handoff != Handoff::kOffered) return;
  end_phase(kPhases);
  op_counts.open(*header, *table);
  Fallback fallback = prepare(*header, *table);
  end_phase(kPrepare);
  u32 passes = 0;
  if (fallback == Fallback::kNone)
    fallback = run_passes(loop, at<Region>(header->regions)[table->region].iteration_limit, passes);
  end_phase(kPasses);
  if (fallback == Fallback::kNone) {
    write_results(*header, *table, passes);
  } else if (is_leader()) {
    control().profile.fallback = fallback;
  }
  end_phase(kOutput);
}

}  // namespace ptxtune::resident
