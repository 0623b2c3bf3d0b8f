#pragma once

#include "effects.cuh"
#include "neighbours.cuh"
#include "sort.cuh"

// Gives a fused loop dense codes to work on, in place of the user's values. Macros: RENUMBER, RELATED.
//
// No op makes new values, so the sources and the constants hold them all. Sorted, they give each value a rank. Ranks
// compare as their values do, so they serve as codes for any rules, and a set's rows come out in the user's order. With
// RELATED, neighbours.cuh shuffles the codes where no test needs their order, and rows go back to ranks at the end.
namespace ptxtune::resident {

#ifndef RENUMBER

__device__ inline const Header* renumber(const Header& header, const FusedLoop&) { return &header; }
__device__ inline u64 code_of(u64 value) { return value; }
__device__ inline bool codes_are_shuffled() { return false; }
__device__ inline Bounds all_codes() { return {}; }
__device__ inline u64 in_ranks(const Packing&, u64 key) { return key; }

#else

struct Numbering {
  u32 count;
  u32* codes;  ///< By rank; null where they are the ranks.
  u32* ranks;  ///< By code.
};
__shared__ Numbering numbering;

__device__ inline bool codes_are_shuffled() { return RELATED && numbering.codes != nullptr; }
__device__ inline Bounds all_codes() { return {~0ULL, numbering.count - 1}; }

/// That of the greatest value that is not above it.
__device__ inline u32 rank_of(u64 value) {
  u32 rank = 0;
#pragma unroll 1
  for (u32 step = 1U << (31 - __clz(numbering.count)); step > 0; step /= 2) {
    if (rank + step < numbering.count && user_value(rank + step) <= value) rank += step;
  }
  return rank;
}

__device__ inline u64 code_of(u64 value) {
  const u32 rank = rank_of(value);
  if (user_value(rank) != value) control().unknown_values = 1;
  return codes_are_shuffled() ? numbering.codes[rank] : rank;
}

/// Where codes are shuffled, every column has room for all of them.
__device__ inline u64 in_ranks(const Packing& packing, u64 key) {
  if (!codes_are_shuffled()) return key;
  u64 ranked = 0;
#pragma unroll 1
  for (u32 column = 0; column < packing.end; ++column)
    ranked |= packing.field(column, numbering.ranks[packing.cell(column, key)]);
  return ranked;
}

/// Calls `visit(view, rows, first)` for each source, whose cells are numbered from `first`, column by column. Returns
/// the number of cells.
template <typename Visit>
__device__ inline u64 each_source(const Header& header, const Visit& visit) {
  u64 cells = 0;
#pragma unroll 1
  for (u32 i = 0; i < header.slot_count; ++i) {
    const Slot& slot = slot_at(header, i);
    if ((slot.flags & kSource) == 0) continue;
    const u32 rows = min(rows_of(slot), slot.relation.capacity);
    visit(slot.relation, rows, cells);
    cells += u64{rows} * slot.relation.arity;
  }
  return cells;
}

/// Writes every cell of the sources, and then every constant. Where there is none, the first value stands in.
__device__ inline void gather_values(const Header& header, const FusedLoop& table, u64* values) {
  const u64 cells = each_source(header, [=](const View& view, u32 rows, u64 first) {
#pragma unroll 1
    for (u32 column = 0; column < view.arity; ++column) {
      FOR_EACH_IN_GRID (row, rows) values[first + u64{column} * rows + row] = load_cell(view, column, row);
    }
  });
  grid_sync();
  const u64 filler = cells > 0 ? values[0] : 0;
  FOR_EACH_IN_GRID (i, header.project_expression_count) {
    const Expression& term = at<Expression>(header.project_expressions)[i];
    const u64 constant = term.width == 4 ? static_cast<u32>(term.constant) : term.constant;
    values[cells + i] = term.kind == TermKind::kConstant ? constant : filler;
  }
  FOR_EACH_IN_GRID (i, kMaxOrigins) {
    const Origin& origin = table.origins[i];
    const bool is_constant = i < table.origin_count && origin.slot == kNoIndex;
    values[cells + header.project_expression_count + i] = is_constant ? join_halves(origin.low, origin.high) : filler;
  }
  grid_sync();
}

/// Leaves each of the `count` gathered values once in `user_values`, and returns how many that is.
__device__ inline u32 sort_values(SortBuffers buffers, u32 count) {
  __shared__ View gathered;
  if (threadIdx.x == 0) gathered = {{buffers.keys}, {8}};
  __syncthreads();
  widen_bounds(control().all_values, gathered, 0, count);
  grid_sync();
  radix_sort<false>(buffers, count, 64 - __clzll(control().all_values.high));
  const u64* sorted = at<u64>(buffers.keys);
  const u32 distinct = place(
      count, count, [=](u64 i) { return i == 0 || sorted[i] != sorted[i - 1]; },
      [=](u64 i, u32 kept, u64 position) {
        if (kept != 0) at<u64>(user_values)[position] = sorted[i];
      });
  grid_sync();
  return distinct;
}

__device__ inline bool may_shuffle(const FusedLoop& table) {
  // A word takes five bits at least.
  const u32 bits = max(32 - __clz(numbering.count - 1), 5);
  bool may = RELATED && table.needs_order == 0;
#pragma unroll 1
  for (u32 i = 0; i < table.set_count; ++i) may &= table.sets[i].arity * bits <= 64;
  return may;
}

/// Neighbouring columns of a source's row link their values. `spare` has room for the sources' cells as ranks.
__device__ inline void shuffle_codes(const Header& header, u64 cells, u32* codes, u32* ranks, Arena spare) {
  u32* ranked = at<u32>(spare.take(4 * cells));
  Neighbours neighbours(spare, numbering.count);
  if (spare.overdrawn()) return;
  each_source(header, [=](const View& view, u32 rows, u64 first) {
    FOR_EACH_IN_GRID (i, u64{rows} * view.arity) ranked[first + i] = rank_of(load_cell(view, i / rows, i % rows));
  });
  neighbours.order(codes, [&](const auto& visit) {
    each_source(header, [&](const View& view, u32 rows, u64 first) {
      FOR_EACH_IN_GRID (i, u64{rows} * (max(view.arity, 1) - 1)) visit(ranked[first + i], ranked[first + i + rows]);
    });
  });
  FOR_EACH_IN_GRID (rank, numbering.count) ranks[codes[rank]] = rank;
  if (threadIdx.x == 0) {
    numbering.codes = codes;
    numbering.ranks = ranks;
  }
  __syncthreads();
}

/// Writes a slot's rows as codes into `arena`, and a slot for them into `coded`.
__device__ inline void code_slot(const Slot& slot, Slot& coded, Arena& arena) {
  const View& view = slot.relation;
  if (is_leader()) coded = slot;
#pragma unroll 1
  for (u32 column = 0; column < view.arity; ++column) {
    const Address cells = arena.take(4 * u64{rows_of(slot)});
    if (arena.overdrawn()) return;
    FOR_EACH_IN_GRID (row, rows_of(slot)) at<u32>(cells)[row] = code_of(load_cell(view, column, row));
    if (is_leader()) {
      coded.relation.columns[column] = cells;
      coded.relation.widths[column] = 4;
    }
  }
}

/// Returns a header in which the slots that the loop reads hold codes, and takes their room off the arena. Null when
/// that is too small, or a slot holds a value that the run did not put there.
__device__ __noinline__ const Header* renumber(const Header& header, const FusedLoop& table) {
  __shared__ Header coded;
  const u64 cells = each_source(header, [](const View&, u32, u64) {});
  const u64 count = cells + header.project_expression_count + kMaxOrigins;
  Arena arena;
  const Address slots = arena.take(header.slot_count * sizeof(Slot));
  const Address values = arena.take(8 * count);
  u32* codes = at<u32>(arena.take(RELATED ? 4 * count : 0));
  u32* ranks = at<u32>(arena.take(RELATED ? 4 * count : 0));
  Arena spare = arena;
  const SortBuffers buffers{spare.take(8 * count), spare.take(8 * count)};
  if (spare.overdrawn() || count >> 31 != 0) return nullptr;
  if (threadIdx.x == 0) user_values = values;
  gather_values(header, table, at<u64>(buffers.keys));
  const u32 distinct = sort_values(buffers, count);
  if (threadIdx.x == 0) numbering = {distinct};
  __syncthreads();
  if (may_shuffle(table)) shuffle_codes(header, cells, codes, ranks, arena);
#pragma unroll 1
  for (u32 i = 0; i < table.read_count; ++i)
    code_slot(slot_at(header, table.reads[i]), at<Slot>(slots)[table.reads[i]], arena);
  if (arena.overdrawn()) return nullptr;
  grid_sync();
  if (control().unknown_values != 0) return nullptr;
  if (is_leader()) ++control().profile.renumbered;
  if (threadIdx.x == 0) {
    coded = header;
    coded.slots = slots;
    engine.arena += arena.used();
    engine.arena_bytes -= arena.used();
  }
  __syncthreads();
  return &coded;
}

#endif

}  // namespace ptxtune::resident
