#pragma once

// The resident-schedule ABI, version 3 as in the xlog project, for the host and the device. It includes nothing,
// because NVRTC has no headers. Records are little-endian, unused fields are zero, and abi_layout.hpp asserts offsets.
//
// The Header is each kernel's first argument, and points to the other tables. A Slot is a relation and an Op one step.
// A Wave is a run of ops; the planner makes one for each Region. Column `i` of relation `tc` is the plan's buffer
// `tc.i`. The header's workspaces point at an empty buffer, because these kernels take theirs from `arena`; their sizes
// are still filled in and checked. The receipt holds the status, `changed`, the heads' row counts, four counters and
// the heads' winner ids.
//
// The effect is always that of running the ops one at a time, in order. A loop is two regions: the one before it,
// flagged loop-begin, and the one that repeats, flagged recursive. Entering a region, on every pass, empties its
// scratch slots and gives its slots their baseline generations. An op names the generation that it expects of each
// input, so a read of a reused slot is caught.
//
// Two things are added to xlog's ops, in fields that it leaves zero. A join or semi-join may have further keys: its
// `aux` range of comparisons, each an equality of a column of `in0` and one of `in1`. A semi-join that is flagged
// kNegated keeps the rows without a match.
//
// The first failure stands. After it only trace ops still count: those left in the region, and those of each later
// region once, except in a loop whose limit is 0.

#ifdef __CUDACC__
#define RESIDENT_FUNCTION __device__ inline
#else
#define RESIDENT_FUNCTION inline
#endif

namespace ptxtune::resident {

using u32 = unsigned int;
using u64 = unsigned long long;
using Address = u64;

constexpr u32 kAbiVersion = 3;
constexpr u32 kMaxArity = 17;
constexpr u32 kFilterBlockRows = 256;
constexpr u32 kTraceCounters = 4;
/// The status and `changed` come before the values that `receipt_table` names.
constexpr u32 kReceiptValuesOffset = 44;

enum class OpKind : u32 { kUnit, kScan, kFilter, kProject, kJoin, kSemiJoin, kUnion, kDiff, kTestStatus, kTrace };
enum class Relop : u32 { kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual };
enum class TermKind : u32 { kColumn, kConstant };
enum class Code : u32 { kRunning, kSuccess, kIterationLimit, kOverflow, kExhausted };
enum class Resource : u32 { kNone = 0, kInputRows = 4, kOutputRows = 5, kSchedule = 6, kSetWorkspace = 7 };

enum SlotFlag : u32 { kSource = 1, kPermanent = 2, kDefined = 4 };
enum OpFlag : u32 { kNovelty = 1, kGuarded = 1, kWinner = 2, kNegated = 4 };
enum RegionFlag : u32 { kInitialize = 1, kLoopBegin = 2, kRecursive = 4, kFinalize = 8 };

struct alignas(16) ResidentScheduleHeader {
  Address slots, ops, waves, regions, generation_metadata, filter_comparisons, project_expressions;
  Address filter_mask, filter_prefix, filter_block_sums, filter_block_offsets;
  Address set_slots, set_required, join_buckets, join_next, join_required;
  Address status, changed, iterations;
  Address scan_trace, filter_trace, semantic_scan_trace, semantic_filter_trace;
  Address schema_seen_nonempty, schema_winner_ids, receipt_table, receipt_bytes;
  u32 slot_count, op_count, wave_count, region_count, filter_comparison_count, project_expression_count;
  u32 filter_capacity, filter_block_count, set_slot_mask, set_candidate_capacity, join_bucket_mask, join_right_capacity;
  u32 schema_winner_count, receipt_count, receipt_byte_count, generation_metadata_count, abi_version, reserved;
};
using Header = ResidentScheduleHeader;

struct View {
  Address columns[kMaxArity];
  u32 widths[kMaxArity];
  u32 arity, capacity, reserved;
  Address num_rows;
};

struct alignas(16) Slot {
  View relation;
  u32 generation, flags, initial_count, schema_tag;
};

struct Op {
  OpKind kind;
  u32 flags, op_id, out, in0, in1, in0_generation, in1_generation, out_generation, aux_offset, aux_count;
  u32 left_key, right_key, scan_delta, filter_delta, schema_winner_head, schema_winner_id, reserved;
};

struct Wave {
  u32 first_op, op_count, flags, reserved;
};

struct Region {
  u32 first_wave, wave_count, iteration_limit, op_id, flags, first_slot, slot_count, generation_offset;
};

struct Comparison {
  TermKind left_kind;
  u32 left_column;
  TermKind right_kind;
  u32 right_column;
  Relop op;
  u32 width, reserved_zero, reserved_one;
  u64 left_constant, right_constant;
};

struct Expression {
  TermKind kind;
  u32 column, width, reserved;
  u64 constant;
};

struct Status {
  Code code;
  u32 op_id;
  Resource resource_code;
  u32 iterations, limit, reserved;
  u64 required, capacity;
};

/// What an address points to: device memory in a kernel, the process's own on the host.
template <typename T>
RESIDENT_FUNCTION T* at(Address address) {
  // Not __cvta_global_to_generic(): with it, NVRTC 13.0 never finishes compiling these kernels.
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): the ABI's addresses are integers
}

RESIDENT_FUNCTION bool is_scratch(const Slot& slot) { return (slot.flags & (kSource | kPermanent)) == 0; }
RESIDENT_FUNCTION bool is_relational(const Op& op) { return op.kind < OpKind::kTestStatus; }
RESIDENT_FUNCTION bool writes_output(const Op& op) { return is_relational(op) && op.kind != OpKind::kScan; }

RESIDENT_FUNCTION bool has_keys(const Op& op) { return op.kind == OpKind::kJoin || op.kind == OpKind::kSemiJoin; }
RESIDENT_FUNCTION bool has_comparisons(const Op& op) { return op.kind == OpKind::kFilter || has_keys(op); }

/// How many of `in0` and `in1` a relational op reads.
RESIDENT_FUNCTION u32 input_count(const Op& op) {
  return op.kind == OpKind::kUnit ? 0 : op.kind < OpKind::kJoin ? 1 : 2;
}

}  // namespace ptxtune::resident

#include "abi_layout.hpp"
