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
// A loop that looks rows up in its own sets is compiled with WORDS. It goes through the same steps, but its sets hold
// words of 32 rows and feed indexes that grow; word_loop.cuh explains that.
//
// A plain region with joins is run as a linear loop of one pass. With RENUMBER, renumber.cuh first gives the values
// dense codes, and all of the above works on those.
//
// A round ends at a barrier of the whole grid, so all blocks must fit on the GPU at once. fused_loop.hpp has the limits
// on a loop's sets, rules and steps. They keep its table a fixed size, which lets it be compiled in as a constant.
//
// Macros: BLOCK, BLOCKS_PER_SM, WORDS, RENUMBER, and those of steps.cuh, sink.cuh, word_sink.cuh and growing_set.cuh.
#ifdef WORDS
#include "word_loop.cuh"
#else
#include "linear_loop.cuh"
#endif

namespace ptxtune::resident {

/// Adds the time since the last call to a phase of the profile.
__device__ inline void end_phase(Phase phase) {
  __shared__ u64 started;
  if (!is_leader()) return;
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  if (phase != kPhases) control().profile.phase_ns[phase] += now - started;
  started = now;
}

__device__ __forceinline__ Fallback run_passes(const Header& header, const FusedLoop& loop, u32 limit, u32 round,
                                               u32& passes) {
  __shared__ bool goes_on;
#pragma unroll 1
  do {
    FOR_TABLE (u32 number = 0; number < loop.set_count; ++number) {
      const Fallback fallback = fill_set(header, loop, number, passes, round);
      if (fallback != Fallback::kNone) return fallback;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      bool any = false;
      FOR_TABLE (u32 number = 0; number < loop.set_count; ++number)
        any |= end_pass(number, loop.sets[number].total != kNoIndex) && loop.sets[number].novel != 0;
      goes_on = any && op_counts.all_fit();
    }
    __syncthreads();
    // The last warp has the least to do, and the others need not wait: an overflow may be noticed a pass late.
    if (warp() == kWarps - 1) op_counts.record(passes);
  } while (++passes < limit && goes_on);
  __syncthreads();
  if (!op_counts.all_fit()) return Fallback::kCapacity;
  return goes_on ? Fallback::kIterationLimit : Fallback::kNone;
}

__device__ __noinline__ void write_results(const Header& header, const FusedLoop& table, u32 passes) {
  __shared__ View out;
#pragma unroll 1
  for (u32 number = 0; number < table.set_count; ++number) {
    const FusedSet& shape = table.sets[number];
    if (shape.total == kNoIndex) continue;
    copy_view(out, slot_at(header, shape.total).relation);
    __syncthreads();
    const u64 rows = write_members(number, out);
    grid_sync();
    if (is_leader()) {
      rows_of(slot_at(header, shape.total)) = rows;
      if (shape.delta != kNoIndex) rows_of(slot_at(header, shape.delta)) = 0;
    }
  }
  if (blockIdx.x == 0) op_counts.settle(header, passes, table.is_plain == 0);
  if (is_leader()) {
    control().handoff = Handoff::kFused;
    ++(table.is_plain != 0 ? control().profile.fused_regions : control().profile.fused_loops);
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
  u32 round = 0;
  const Header* coded = renumber(*header, *table);
  Fallback fallback = coded == nullptr ? Fallback::kWorkspace : prepare(*coded, *table, round);
  end_phase(kPrepare);
  u32 passes = 0;
  if (fallback == Fallback::kNone)
    fallback = run_passes(*coded, loop, at<Region>(header->regions)[table->region].iteration_limit, round, passes);
  if (fallback == Fallback::kNone && !has_room_to_write(*table)) fallback = Fallback::kWorkspace;
  end_phase(kPasses);
  if (fallback == Fallback::kNone) {
    write_results(*header, *table, passes);
  } else if (is_leader()) {
    control().profile.fallback = fallback;
  }
  end_phase(kOutput);
}

}  // namespace ptxtune::resident
