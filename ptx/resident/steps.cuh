#pragma once

#include "join_index.cuh"

// What the steps of a fused rule do to a row. With LOOP_TABLE defined, the loop is a constant: its steps unroll and a
// rule's variables are registers.
namespace ptxtune::resident {

#ifdef LOOP_TABLE
static __device__ constexpr FusedLoop kLoop = {LOOP_TABLE};
#define FOR_TABLE _Pragma("unroll") for
using Value = LOOP_VALUE;
constexpr u32 kDepth = LOOP_DEPTH;
constexpr u32 kVariables = LOOP_VARIABLES;
#else
#define FOR_TABLE _Pragma("unroll 1") for
using Value = u64;
constexpr u32 kDepth = kMaxSteps;
constexpr u32 kVariables = kMaxVariables;
#endif

/// A relation that the loop never changes, with the columns other than the key's copied in the index's order.
struct Invariant {
  JoinIndex index;
  KeyColumns keys;
  Address cells;
};

__shared__ Invariant invariants[kMaxIndexes];
__shared__ Bounds origin_bounds[kMaxOrigins];

struct Row {
  Value variables[kVariables];
  __device__ __forceinline__ u64 operator[](const Operand& operand) const {
    if (operand.variable != kNoIndex) return variables[operand.variable];
#ifdef RENUMBER
    return origin_bounds[operand.origin].high;
#else
    return join_halves(operand.low, operand.high);
#endif
  }
};

/// What a step looks up for a row.
struct StepKey {
  const FusedLoop& loop;
  const FusedStep& step;
  const Row& row;

  __device__ __forceinline__ u32 count() const { return step.key_count; }
  __device__ __forceinline__ u64 first() const { return row[loop.keys[step.first_key]]; }
  template <typename Visit>
  __device__ __forceinline__ void each(const Visit& visit) const {
    FOR_TABLE (u32 i = 0; i < step.key_count; ++i) visit(i, row[loop.keys[step.first_key + i]]);
  }
};

__device__ __forceinline__ JoinIndex::Run find_in_invariant(const FusedLoop& loop, const FusedStep& step,
                                                            const Row& row) {
  const Invariant& invariant = invariants[step.index];
  return invariant.index.find(invariant.keys, StepKey{loop, step, row});
}

__device__ __forceinline__ bool passes(const FusedLoop& loop, const FusedStep& step, const Row& row) {
  bool all = true;
  FOR_TABLE (u32 i = 0; i < step.count; ++i) {
    const FusedTest& test = loop.tests[step.first + i];
    all &= compare(static_cast<Relop>(test.relop), row[test.left], row[test.right]);
  }
  return all;
}

/// Copies the variables that are still needed from the lane whose match this is.
__device__ __forceinline__ void take_row(const FusedStep& step, const Row& row, const Spread::Item& match,
                                         Row& joined) {
  FOR_TABLE (u32 i = 0; i < step.first; ++i) {
    if ((step.live >> i & 1) != 0) joined.variables[i] = __shfl_sync(kAllLanes, row.variables[i], match.owner);
  }
}

/// That, and the match's own columns, for a join with an invariant.
__device__ __forceinline__ bool take_match(const FusedStep& step, const Row& row, u32 run_begin,
                                           const Spread::Item& match, Row& joined) {
  const u64 position = __shfl_sync(kAllLanes, run_begin, match.owner) + match.rank;
  take_row(step, row, match, joined);
  const Value* cells = at<Value>(invariants[step.index].cells) + position * step.count;
  FOR_TABLE (u32 i = 0; i < step.count; ++i) {
    if ((step.live >> (step.first + i) & 1) != 0) joined.variables[step.first + i] = match.exists ? cells[i] : 0;
  }
  return match.exists;
}

}  // namespace ptxtune::resident
