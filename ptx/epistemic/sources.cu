// The part of stage 4 that no candidate changes: which rows hit which literals, and the membership bytes that follow.
// Each source is read once, however many candidates there are.
#include "rows.cuh"

namespace ptxtune::epistemic::device {

__device__ inline u32 thread_row() { return blockIdx.x * kRowThreads + threadIdx.x; }

__device__ inline void add_if_any(bool found, u32* set, u32 member) {
  if (__any_sync(~0U, found) && threadIdx.x % 32 == 0) atomicOr(set, 1U << member);
}

// A thread for each source row, blockIdx.y for each literal. Decides the global ones and hashes the others' rows.
extern "C" __global__ void __launch_bounds__(kRowThreads) epistemic_sources(Relations relations) {
  const Literal literal = relations.literals[blockIdx.y];
  const u32 row = thread_row();
  if (row == 0) atomicAdd(&relations.findings->key_columns, literal.arity);
  const bool matches = row < *literal.source_rows && equals_constants(literal.ground, row);
  if (literal.bound.count == 0) {
    add_if_any(matches, &relations.findings->global_hits, literal.index);
  } else if (matches && relations.hash_sources) {
    insert(literal.matching_rows, literal.bound, row);
  }
}

// A thread for each output row, blockIdx.y for each row-bound literal.
extern "C" __global__ void __launch_bounds__(kRowThreads) epistemic_probe(Relations relations) {
  const Literal literal = relations.literals[relations.bound_literals[blockIdx.y]];
  const u32 row = thread_row();
  if (row < *literal.output_rows && contains(literal.matching_rows, literal.bound, {row, true})) {
    atomicOr(literal.row_hits + row, 1U << literal.index);
  }
}

// The same without a table: blockIdx.z takes tiles of the source, and rows are compared where their hashes agree.
extern "C" __global__ void __launch_bounds__(kRowThreads) epistemic_scan(Relations relations) {
  __shared__ u32 hashes[kRowThreads];  // odd, or 0 for a row that cannot match
  const Literal literal = relations.literals[relations.bound_literals[blockIdx.y]];
  const u32 row = thread_row();
  const u32 source_rows = *literal.source_rows;
  bool searching = row < *literal.output_rows;
  const u32 hash = searching ? hash_row(literal.bound, {row, true}) | 1 : 0;
  for (u32 first = blockIdx.z * kRowThreads; first < source_rows; first += gridDim.z * kRowThreads) {
    const u32 own = first + threadIdx.x;
    const bool matches = own < source_rows && equals_constants(literal.ground, own);
    hashes[threadIdx.x] = matches ? hash_row(literal.bound, {own}) | 1 : 0;
    __syncthreads();
    for (u32 group = 0; searching && group < min(kRowThreads, source_rows - first); group += 16) {
      u32 alike = 0;
#pragma unroll
      for (u32 i = 0; i < 16; ++i) alike |= (hashes[group + i] == hash) << i;
      for (; searching && alike != 0; alike &= alike - 1) {
        searching = !rows_equal(literal.bound, {first + group + __ffs(alike) - 1}, {row, true});
        if (!searching) atomicOr(literal.row_hits + row, 1U << literal.index);
      }
    }
    __syncthreads();
  }
}

__device__ inline u8 slot_byte(const Relations& relations, u32 slot) {
  const Literal& literal = relations.literals[slot % relations.literal_count];
  const u32 model = slot / relations.literal_count % relations.models;
  const u32 reduction = slot / relations.literal_count / relations.models;
  const u32 rows = *literal.output_rows;
  if (relations.placeholder) return model == 0 && rows > 0 ? kActive | kPresent : 0;
  const bool global = literal.bound.count == 0;
  if (reduction != literal.reduction || model >= (global ? min(rows, 1U) : rows)) return 0;
  const u32 hits = global ? relations.findings->global_hits : literal.row_hits[model];
  return kActive | (hits >> literal.index & kPresent);
}

// blockIdx.y 0 has a thread for each byte of `slots`; each further one has a thread for each row of a head.
extern "C" __global__ void __launch_bounds__(kRowThreads) epistemic_slots(Relations relations) {
  const u32 i = thread_row();
  if (blockIdx.y != 0) {
    const u32 head = blockIdx.y - 1;
    add_if_any(passes_bound_literals(relations.heads[head], i), &relations.findings->heads_with_rows, head);
  } else if (i < relations.slot_count) {
    relations.slots[i] = slot_byte(relations, i);
  }
}

}  // namespace ptxtune::epistemic::device
