#pragma once

#include "fused_loop.hpp"

// The parameters and workspaces that these kernels add to the ABI.
namespace ptxtune::resident {

/// The least and the greatest of some values. The least is kept inverted, so that all zeros means "no values yet".
struct Bounds {
  u64 inverted_low, high;
};

/// The op that the whole grid runs next.
struct Task {
  u32 op;  ///< kNoIndex ends the launch.
  u32 out, in0, in1;
  u32 rows0, rows1;
};

/// What the grid counts between two barriers while it fills a set.
enum RoundCounter : u32 { kAppended = kStepCounters, kTableFull, kQueued, kCommitted, kGaveUp, kRoundCounters };
static_assert(kRoundCounters <= 32);
/// One is being added to, one read and one cleared.
constexpr u32 kRounds = 3;

enum class Handoff : u32 { kNone, kOffered, kFused };
/// Why a loop that could be fused ran one op at a time after all.
enum class Fallback : u32 { kNone, kWideRows, kWorkspace, kCapacity, kIterationLimit, kOddStart };
enum Phase : u32 { kPrepare, kPasses, kOutput, kPhases };

/// How the run went, for the trace.
struct Profile {
  u64 phase_ns[kPhases];
  u32 fused_loops, fused_regions, renumbered, bit_sets, table_builds;
  Fallback fallback;
};

/// Zero before the first run.
struct Control {
  alignas(128) u32 barrier;
  alignas(128) u64 rounds[kRounds][32];
  Bounds bounds[kMaxOrigins];
  u32 index_cursors[kMaxIndexes];
  Bounds all_values;  ///< For renumbering, as is the next.
  u32 unknown_values;
  u64 pool_used;  ///< Entries, by the growing indexes.
  Task task;
  Handoff handoff;
  u32 finished;
  Profile profile;
};

constexpr u32 kMaxBlocksPerSm = 8;
constexpr u32 kRadixDigits = 256;
/// For each block of the largest grid: a partial sum, and a histogram for sorting.
constexpr u32 kExchangeBytesPerBlock = 8 + 4 * kRadixDigits;

// The arena is the one large workspace. Each op or loop takes from it what its rows need, and clears no more.
constexpr u32 kSortBytesPerRow = 24;
constexpr u32 kIndexBytesPerRow = 36;
constexpr u32 kProbeBytesPerRow = 8;
constexpr u32 kSetBytesPerRow = 24;
/// A loop that keeps words shares this much out among all its sets and indexes.
constexpr u32 kWordLoopBytesPerRow = 48;
/// For each cell of the sources, where values are renumbered.
constexpr u32 kRenumberBytesPerCell = 64;
/// Covers alignment and the smallest tables.
constexpr u32 kArenaSlack = 1U << 17U;

struct Engine {
  Address control, exchange, arena;
  u64 arena_bytes;
};

/// The regions that one launch of the interpreter runs. It starts with a fused region only if that region's own
/// kernel gave up, and ends by offering region `end` to such a kernel, unless that is kNoIndex.
struct Segment {
  u32 begin, end, fingerprint;
  u32 is_first;
};

}  // namespace ptxtune::resident
