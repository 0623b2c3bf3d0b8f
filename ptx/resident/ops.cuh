#pragma once

#include "bit_set.cuh"
#include "join_index.cuh"
#include "sort.cuh"

// The relational ops, one at a time over the whole grid. Each returns the size of its result, and writes no cell unless
// that fits the output.
namespace ptxtune::resident {

/// Stands for a result's size when the arena is too small to find it.
constexpr u64 kNoWorkspace = ~0ULL;

/// Each block's copy of the task.
struct Operands {
  View out, in0, in1;
  u32 rows0, rows1;
  Packing packing;
  KeyColumns left_keys, right_keys;
};
__shared__ Operands operands;

__device__ inline void copy_row(const View& from, u64 row, u32 first_column, u64 position) {
#pragma unroll 1
  for (u32 column = 0; column < from.arity; ++column) {
    store_cell(operands.out, first_column + column, position, load_cell(from, column, row));
  }
}

/// Keeps the rows of `in0` that pass, in order.
template <typename Passes>
__device__ inline u64 select_rows(const Passes& passes) {
  return place(operands.rows0, operands.out.capacity, passes, [](u64 row, u32 kept, u64 position) {
    if (kept != 0) copy_row(operands.in0, row, 0, position);
  });
}

__device__ inline u64 term_value(TermKind kind, u32 column, u64 constant, u64 row) {
  return kind == TermKind::kColumn ? load_cell(operands.in0, column, row) : constant;
}

__device__ __noinline__ u64 run_filter(const Comparison* tests, u32 count) {
  return select_rows([=](u64 row) {
#pragma unroll 1
    for (u32 i = 0; i < count; ++i) {
      const Comparison& test = tests[i];
      if (!compare(test.op, term_value(test.left_kind, test.left_column, test.left_constant, row),
                   term_value(test.right_kind, test.right_column, test.right_constant, row))) {
        return false;
      }
    }
    return true;
  });
}

__device__ inline u64 run_project(const Expression* terms) {
  if (operands.rows0 > operands.out.capacity) return operands.rows0;
#pragma unroll 1
  for (u32 column = 0; column < operands.out.arity; ++column) {
    const Expression term = terms[column];
    FOR_EACH_IN_GRID (row, operands.rows0) {
      store_cell(operands.out, column, row, term_value(term.kind, term.column, term.constant, row));
    }
  }
  return operands.rows0;
}

/// Where a left row's pairs begin: in the output, and in the index.
struct alignas(8) PairStart {
  u32 position, match;
};

__device__ __noinline__ JoinIndex::Run matches_of(JoinIndex index, u64 row) {
  return index.find(operands.right_keys, StoredKey{operands.left_keys, row});
}

/// Each thread looks up the left row of its own output row, so keys with many matches slow no one thread down.
__device__ inline u64 write_pairs(const JoinIndex& index, const u32* right_rows, PairStart* starts) {
  const auto count = [&](u64 row) {
    const JoinIndex::Run run = matches_of(index, row);
    return run.end - run.begin;
  };
  const u64 pairs = place(operands.rows0, operands.out.capacity, count, [&](u64 row, u32, u64 position) {
    starts[row] = {static_cast<u32>(position), matches_of(index, row).begin};
  });
  if (pairs > operands.out.capacity) return pairs;
  grid_sync();
  FOR_EACH_IN_GRID (position, pairs) {
    u32 row = 0;
#pragma unroll 1
    for (u32 step = 1U << (31 - __clz(operands.rows0)); step > 0; step /= 2) {
      if (row + step < operands.rows0 && starts[row + step].position <= position) row += step;
    }
    copy_row(operands.in0, row, 0, position);
    copy_row(operands.in1, right_rows[starts[row].match + (position - starts[row].position)], operands.in0.arity,
             position);
  }
  return pairs;
}

/// For one thread of each block.
__device__ inline void take_keys(const Op& op, const Comparison* further) {
  operands.left_keys.view = &operands.in0;
  operands.right_keys.view = &operands.in1;
  operands.left_keys.count = operands.right_keys.count = op.aux_count + 1;
#pragma unroll 1
  for (u32 i = 0; i <= op.aux_count; ++i) {
    operands.left_keys.columns[i] = i == 0 ? op.left_key : further[i - 1].left_column;
    operands.right_keys.columns[i] = i == 0 ? op.right_key : further[i - 1].right_column;
  }
}

__device__ __noinline__ u64 run_join(bool semi, bool negated) {
  const u32 rows = operands.rows1;
  if (operands.rows0 == 0 || (rows == 0 && !negated)) return 0;
  Arena arena;
  // Finding the keys' bounds costs more than it saves in a single join.
  const JoinIndex index = JoinIndex::allocate(arena, rows, JoinIndex::any_keys());
  u32* right_rows = at<u32>(arena.take(4 * u64{rows}));
  PairStart* starts = at<PairStart>(arena.take(semi ? 0 : sizeof(PairStart) * u64{operands.rows0}));
  if (arena.overdrawn()) return kNoWorkspace;
  index.clear();
  grid_sync();
  index.count(operands.right_keys, rows);
  grid_sync();
  if (semi) return select_rows([&](u64 row) { return (matches_of(index, row).end == 0) == negated; });
  index.reserve(control().index_cursors[0]);
  grid_sync();
  index.assign(operands.right_keys, rows, [=](u64 row, u32 position) { right_rows[position] = row; });
  grid_sync();
  return write_pairs(index, right_rows, starts);
}

}  // namespace ptxtune::resident
