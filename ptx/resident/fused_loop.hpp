#pragma once

#include "abi.hpp"

// A recursive region as the host's analysis rewrote it: sets of rows, and rules that lead from some rows of one set,
// through joins and filters, into another. Every field is a u32, so that the host can write a FusedLoop as a flat
// initializer when it specialises the kernel.
//
// A linear loop takes only new rows through relations that it never changes. Any other keeps its sets as words of bits,
// with indexes that grow; what is marked "words only" below is for those. A plain region is a linear loop of one pass,
// whose rules start from slots and whose sets start empty.
namespace ptxtune::resident {

constexpr u32 kMaxSets = 8;
constexpr u32 kMaxRules = 24;
constexpr u32 kMaxUnited = 8;
constexpr u32 kMaxSteps = 8;
constexpr u32 kMaxTests = 16;
constexpr u32 kMaxKeys = 64;
constexpr u32 kMaxIndexes = 10;
constexpr u32 kMaxGrowingIndexes = 16;
constexpr u32 kMaxOrigins = 64;
constexpr u32 kMaxReads = kMaxIndexes + 3 * kMaxSets + kMaxRules;
constexpr u32 kMaxVariables = 32;
constexpr u32 kMaxFusedOps = 128;
constexpr u32 kNoIndex = ~0U;

// Counters say how many rows an op of the original region would have had in this pass. They are exact about whether
// there are none, and otherwise never too low. Counter 0 is always zero, and the steps' follow it.
constexpr u32 kStepCounters = 27;
/// The parts of a set, each with its counter. "Before" is "older" and "prior" together, and "after" adds "fresh".
enum SetCounter : u32 {
  kPriorRows,  ///< Those that the pass before found.
  kFreshRows,  ///< Those of this pass.
  kRowsBefore,
  kRowsAfter,
  kOlderRows,
  kSeedRows,  ///< Not a part: the rows of its `seed`.
  kCountersPerSet
};
constexpr u32 kCounters = kStepCounters + kMaxSets * kCountersPerSet;
RESIDENT_FUNCTION u32 set_counter(u32 set, u32 which) { return kStepCounters + set * kCountersPerSet + which; }

/// One of a rule's variables; a constant when `variable` is kNoIndex.
struct Operand {
  u32 variable, low, high;
  u32 origin;  ///< That of a constant.
};

struct FusedTest {
  Operand left, right;
  u32 relop;
};

enum StepKind : u32 {
  kPassStep,
  kFilterStep,
  kSemiJoinStep,
  kJoinStep,
  // Words only: these look rows up in a part of a set.
  kGrowingSemiJoinStep,
  kGrowingJoinStep,
  kCombineStep,  ///< A growing join that ends its rule, and whose one new variable is one column of the result.
};

struct FusedStep {
  u32 kind;
  u32 counter;  ///< 0 when another rule counts this step.
  u32 index;
  u32 first_key, key_count;  ///< In `keys`: what the `key_columns` must equal, in their order.
  u32 key_columns;           ///< A bit for each.
  u32 negated;               ///< Of a kSemiJoinStep.
  u32 first, count;          ///< A filter's tests, or the variables that take a match's other columns.
  u32 live;                  ///< A bit for each variable that is read after this step.
  u32 part;                  ///< Of a growing step.
  u32 column;                ///< Of a kCombineStep.
};

/// Its first `arity` variables are the columns of a row of set `from`, or of the slot `source` unless that is kNoIndex.
struct FusedRule {
  u32 from;
  u32 part;
  u32 source, source_counter;
  u32 arity;
  u32 carries_words;  ///< Words only: the last column goes to the result's last column and nowhere else, 32 values at
                      ///< once.
  FusedStep steps[kMaxSteps];
  Operand columns[kMaxArity];
};

struct Halves {
  u32 low, high;
};

/// Sets are filled in order, once a pass.
struct FusedSet {
  u32 arity;
  u32 total, delta;  ///< Slots. kNoIndex for a set that only removes duplicates, and starts each pass empty.
  u32 first_rule, rule_count;
  u32 seed;    ///< Words only: a slot that the loop never writes, and whose rows it offers to the set; or kNoIndex.
  u32 novel;   ///< The loop goes on while it has fresh rows.
  u32 merged;  ///< A pass finds the delta's rows in the total. Otherwise it finds none of them there.
  Halves origins[kMaxArity];  ///< For each column, a bit for each origin that its values can come from.
};

struct FusedIndex {
  u32 slot, key_columns;
  u32 origin;  ///< That of a lone key column.
};

/// What an entry of a growing index holds. The last two are for sets of two 32-bit columns.
enum EntryForm : u32 {
  kWholeKey,
  kOneValue,  ///< The other column's.
  kWord,      ///< Up to 32 values of the last column.
};

struct GrowingIndexShape {
  u32 set, key_columns, form;
};

/// A column as it stands before the loop; a constant when `slot` is kNoIndex.
struct Origin {
  u32 slot, column, low, high;
};

/// An op's row count: up to kMaxUnited counters, a byte each, added. With none, that of the slot that the op reads.
struct Tally {
  u32 low, high;
  u32 unbounded;  ///< Nobody chose its capacity, and as it is never stored, it may pass that.
};

struct FusedLoop {
  u32 region, set_count, index_count, origin_count, growing_count, read_count;
  u32 is_plain;       ///< The region is no loop.
  u32 needs_order;    ///< Some test asks which value is the less.
  u32 counts_matter;  ///< Words only: the spec gives some op a capacity.
  FusedSet sets[kMaxSets];
  FusedRule rules[kMaxRules];
  FusedTest tests[kMaxTests];
  Operand keys[kMaxKeys];
  FusedIndex indexes[kMaxIndexes];
  GrowingIndexShape growing[kMaxGrowingIndexes];
  Origin origins[kMaxOrigins];
  u32 reads[kMaxReads];  ///< The slots whose rows it reads.
  Tally tallies[kMaxFusedOps];
};

RESIDENT_FUNCTION u64 join_halves(u32 low, u32 high) { return u64{high} << 32U | low; }

/// Adds an op and its comparisons or expressions to a region's fingerprint. The device takes the fused form of a loop
/// only while its tables still say what the host analysed.
RESIDENT_FUNCTION u32 fingerprint(u32 hash, const Header& header, const Op& op) {
  const auto add = [&hash](u64 value) { hash = static_cast<u32>(((hash ^ value) * 0x9e3779b97f4a7c15ULL) >> 32U); };
  add(join_halves(static_cast<u32>(op.kind) << 3U | op.flags, op.out));
  add(join_halves(op.in0, op.in1));
  add(join_halves(op.left_key << 8U | op.right_key, op.aux_count));
  for (u32 i = 0; has_comparisons(op) && i < op.aux_count; ++i) {
    const Comparison& test = at<const Comparison>(header.filter_comparisons)[op.aux_offset + i];
    add(test.left_kind == TermKind::kColumn ? ~u64{test.left_column} : test.left_constant);
    add(test.right_kind == TermKind::kColumn ? ~u64{test.right_column} : test.right_constant);
    add(static_cast<u32>(test.op));
  }
  for (u32 i = 0; op.kind == OpKind::kProject && i < op.aux_count; ++i) {
    const Expression& term = at<const Expression>(header.project_expressions)[op.aux_offset + i];
    add(term.kind == TermKind::kColumn ? ~u64{term.column} : term.constant);
  }
  return hash;
}

}  // namespace ptxtune::resident
