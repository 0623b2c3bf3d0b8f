// The kernels' arguments. The planner includes this file too, so both sides agree on the layout.
// A set of literals, or of heads, is a word with a bit for each.
#pragma once

namespace ptxtune::epistemic::device {

using u8 = unsigned char;
using u32 = unsigned int;
using u64 = unsigned long long;

// In a block of the kernels that work on rows, whose time is too short to tune.
constexpr u32 kRowThreads = 256;

enum Reason : u32 {
  kNotRejected = 0,
  kInactiveWorld = 2,
  kInvalidCandidateBit = 3,
  kMissingReducedModel = 4,
  kUnsatisfiedMembership = 5,
  kWorldViewConstraintViolation = 6,
};

constexpr u8 kPresent = 1;
constexpr u8 kActive = 2;
constexpr u32 kNoViolation = 0xFFFFFFFF;

// A column and what it is compared with or copied to.
struct Key {
  const void* column;
  void* other;  // a bound key's output column; a final relation's column
  u64 constant;
  u64 bytes;  // of a cell
};

struct Keys {
  const Key* first;
  u64 count;
};

// A set of rows by open addressing. A slot holds a row's index plus 1, and is zero when a run starts.
struct RowSet {
  u32* slots;
  u64 mask;
};

struct Literal {
  Keys ground, bound;
  RowSet matching_rows;
  const u32 *source_rows, *output_rows;
  u32* row_hits;  // its head's
  u32 index, reduction;
  u32 arity;  // with the wildcards, which have no key
};

struct Head {
  Keys columns;
  RowSet distinct_rows;  // no slots without a projection
  const u32* rows;
  u32* row_hits;  // for each output row, the literals that it hits
  u32 bound, wanted_hits;
};

// Zero when a run starts.
struct Findings {
  u32 global_hits;
  u32 heads_with_rows;  // that pass the row-bound literals
  u32 supported_heads;  // that a survivor lets through
  u32 key_columns;      // of the sources that were visited
};

struct Relations {
  const Literal* literals;
  const u32* bound_literals;  // the row-bound ones' indices
  const Head* heads;
  Findings* findings;
  u8* slots;  // the R × M × L membership bytes that every valid candidate has
  u32 literal_count, models, slot_count;
  u32 placeholder, hash_sources;
};

struct HeadLiterals {
  u32 all, gates;
};

struct Candidates {
  u8 *assumptions, *world_views, *membership;
  u32 *reasons, *violations;
  u32* validated_by_warp;  // how many candidates each warp of stage 3 judged
  u32* active_literals;    // carries stage 5's finding to stage 6 when they are not fused
  const u8 *given_assumptions, *given_world_views, *slots;
  const u64* literals_of_reduction;  // the set, repeated every L bits
  const u32* constraints;
  const HeadLiterals* heads;
  Findings* findings;
  u32 constraint_count, head_count;
  u32 know, negated, bound;
  u32 items;  // candidates that a thread works on
};

// What stage 3 covered, summed over its warps.
struct Coverage {
  u64 candidates, assumption_bytes, world_view_bytes;
};

struct Results {
  const Head* heads;
  const Findings* findings;
  u32* final_rows;  // for each head; zero when the kernel starts
  u8* world_views;
  u32 *reasons, *accepted, *rejected, *rejected_reasons;
  u32* list_lengths;  // accepted, rejected
  u64* tile_totals;
  u32 candidates, row_bytes, head_count;
  u32 list_tiles, warp_span;  // candidates that a warp lists
  u32 row_tiles;              // for each head
};

}  // namespace ptxtune::epistemic::device
