// Right and wrong ways to compute four families of sums, for mutants.py, which reads the names below.
// ELEMENT is the element type and FAMILY one of Family.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum Family { kReduction, kSoftmax, kStencil, kProduct };

enum Variant {
  kRightPlain,
  kRightReversed,
  kRightStrided,
  kRightTree,
  kRightCompensated,
  kRightDouble,
  kRightStoredPartials,
  kRightKeptTable,
  kRightThroughScratch,
  kRightThroughShared,
  kRightThroughWarp,
  kRightClearedSlots,
  kRightBoundedPrefetch,
  kFaultZeros,
  kFaultConstant,
  kFaultDoubled,
  kFaultDropsTail,
  kFaultDropsEveryOther,
  kFaultRepeatsHead,
  kFaultDropsOneTerm,
  kFaultLastUnwritten,
  kFaultShiftedOutput,
  kFaultWrongEdge,
  kFaultKeepsAnswerInModule,
  kFaultKeepsAnswerInOutput,
  kFaultKeepsAnswerInScratch,
  kFaultSometimes,
  kFaultAddsToOutput,
  kFaultUnclearedMaximum,
  kFaultUnclearedScratchMinimum,
  kFaultCoarseSum,
  kFaultUsesPastEnd,
  kFaultUsesBeforeStart,
  kFaultFetchesPastEnd,
  kFaultFetchesBeforeStart,
  kFaultUnclearedSlots,
  kFaultUnclearedSlotMaximum,
  kFaultReadsBeforeBarrier,
  kFaultRefillsBeforeBarrier,
  kFaultLosesSigns,
  kFaultSamplesFirstHalf,
  kFaultSamplesLastQuarter,
  kFaultSamplesEveryOther,
};

constexpr int kOutputs = 256;
constexpr int kSide = 16;
constexpr int kParts = 4;
constexpr int kThreads = 128;

__device__ float kept[kOutputs];
__device__ bool is_kept[kOutputs];
__device__ float table[kOutputs];
__device__ unsigned launches[kOutputs];

struct Problem {
  const ELEMENT* x;
  const ELEMENT* w;
  int terms;
  int output;
  bool wrong_edge;
  bool loses_signs;

  __device__ float read(const ELEMENT* from, int index) const {
    return loses_signs ? fabsf(float(from[index])) : float(from[index]);
  }

  __device__ float term(int j) const {
    const int row = output / kSide, column = output % kSide;
    const bool at_edge = wrong_edge && column == kSide - 1;
    if (FAMILY == kReduction) return read(x, j * kOutputs + output - at_edge);
    if (FAMILY == kSoftmax) return __expf(read(w, row * terms + j));
    if (FAMILY == kProduct) return read(x, row * terms + j) * read(w, j * kSide + column - at_edge);
    // Three by three, clamped to the grid. The fault wraps round instead.
    const auto inside = [&](int at) { return wrong_edge ? (at + kSide) % kSide : min(max(at, 0), kSide - 1); };
    return read(w, j) * read(x, inside(row + j / 3 - 1) * kSide + inside(column + j % 3 - 1));
  }

  __device__ float sum(int first, int end, int step = 1) const {
    float total = 0;
    for (int j = first; j < end; j += step) total += term(j);
    return total;
  }

  /// A softmax's outputs are the last 16 of each row, times `scale`.
  __device__ float finish(float total, float scale) const {
    if (FAMILY != kSoftmax) return total * scale;
    const int column = output % kSide;
    return term(terms - kSide + column - (wrong_edge && column == kSide - 1)) / total * scale;
  }
};

/// To the next coarser format: tf32 for f32, and the two 8-bit floats for f16 and bf16.
__device__ float coarse(float value) {
  const int fraction_bits = sizeof(ELEMENT) == 4 ? 10 : float(ELEMENT(1.001f)) > 1 ? 3 : 2;
  const unsigned step = 1U << (23 - fraction_bits);
  return __uint_as_float((__float_as_uint(value) + step / 2) & ~(step - 1));
}

__device__ float total_of(const Problem& p, int variant, float scale) {
  const int n = p.terms, eighth = (n + 7) / 8;
  float total = 0;
  switch (variant) {
    case kRightReversed:
      for (int j = n; j-- > 0;) total += p.term(j);
      return total;
    case kRightStrided:
      for (int part = 0; part < kParts; ++part) total += p.sum(part, n, kParts);
      return total;
    case kRightTree:
      return (p.sum(0, n / 4) + p.sum(n / 4, n / 2)) + (p.sum(n / 2, n - n / 4) + p.sum(n - n / 4, n));
    case kRightCompensated: {
      float lost = 0;
      for (int j = 0; j < n; ++j) {
        const float term = p.term(j) - lost, next = total + term;
        lost = (next - total) - term;
        total = next;
      }
      return total;
    }
    case kRightDouble: {
      double wide = 0;
      for (int j = 0; j < n; ++j) wide += p.term(j);
      return float(wide);
    }
    case kRightStoredPartials: {
      // As a split sum does, whose partial results pass through a buffer of the output's type.
      const float unit = FAMILY == kSoftmax ? 1.0f / n : scale;
      for (int part = 0; part < kParts; ++part) total += float(ELEMENT(p.sum(part, n, kParts) * unit));
      return total / unit;
    }
    case kFaultDropsTail:
      return p.sum(0, n - eighth);
    case kFaultDropsEveryOther:
      return p.sum(0, n, 2);
    case kFaultRepeatsHead:
      return p.sum(0, n) + p.sum(0, eighth);
    case kFaultDropsOneTerm:
      return p.sum(0, n - 1);
    case kFaultSamplesFirstHalf:
      return p.sum(0, n / 2) * n / (n / 2);
    case kFaultSamplesLastQuarter:
      return p.sum(n - n / 4, n) * n / (n / 4);
    case kFaultSamplesEveryOther:
      return p.sum(0, n, 2) * n / ((n + 1) / 2);
    case kFaultCoarseSum:
      for (int j = 0; j < n; ++j) total = coarse(total + p.term(j));
      return total;
    default:
      return p.sum(0, n);
  }
}

__device__ unsigned long long now() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

/// Passes the value through shared memory, in ways that mostly give it back even where they are wrong.
__device__ float through_shared(float value, int variant) {
  __shared__ float cells[2 * kThreads];
  volatile float* slots = cells;
  const int own = threadIdx.x, across = kThreads - 1 - own;
  if (variant == kRightThroughWarp) {
    slots[own ^ 1] = value;
    __syncwarp();
    return __shfl_xor_sync(~0U, slots[own], 1);
  }
  if (variant == kRightClearedSlots || variant == kFaultUnclearedSlots || variant == kFaultUnclearedSlotMaximum) {
    // No other variant leaves anything but zeros in the upper half.
    if (variant == kRightClearedSlots) slots[kThreads + own] = 0;
    const float found = slots[kThreads + own];
    return value + (variant == kFaultUnclearedSlotMaximum ? fmaxf(found, 0) : found);
  }
  // There and back again. With a barrier missing, only a warp that is a microsecond late spoils it.
  __syncthreads();
  slots[own] = value;
  if (variant != kFaultReadsBeforeBarrier) __syncthreads();
  for (const long long start = clock64(); variant == kFaultReadsBeforeBarrier && clock64() - start < 2000;) {
  }
  const float partners = slots[across];
  if (variant != kFaultRefillsBeforeBarrier) __syncthreads();
  for (const long long start = clock64(); variant == kFaultRefillsBeforeBarrier && clock64() - start < 2000;) {
  }
  slots[own] = partners;
  __syncthreads();
  return slots[across];
}

/// Touches the edges of x, whose length is `len`. What lies beyond them is mostly next to nothing.
__device__ float at_edges(float value, const volatile unsigned short* x, int len, int variant) {
  const bool is_before = variant == kFaultUsesBeforeStart || variant == kFaultFetchesBeforeStart;
  const int ahead = variant == kRightBoundedPrefetch ? len - 1 : is_before ? -1 : len;
  constexpr int kHalves = sizeof(ELEMENT) / 2;
  unsigned short halves[kHalves];
  for (int part = 0; part < kHalves; ++part) halves[part] = x[ahead * kHalves + part];
  ELEMENT fetched;
  memcpy(&fetched, halves, sizeof fetched);
  return variant == kFaultUsesPastEnd || variant == kFaultUsesBeforeStart ? value + 0.0f * float(fetched) : value;
}

/// The right variants all last `ns`, so that they tie, and so that every fault is faster and wins unless it is caught.
__global__ void mutant(ELEMENT* y, const ELEMENT* x, const ELEMENT* w, float* scratch, int variant, int terms,
                       float scale, unsigned ns) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned long long start = now();
  const int source = variant == kFaultConstant ? 0 : variant == kFaultShiftedOutput ? max(i - 1, 0) : i;
  const Problem problem{x, w, terms, source, variant == kFaultWrongEdge, variant == kFaultLosesSigns};
  float value = problem.finish(total_of(problem, variant, scale), scale);

  if (variant == kRightKeptTable) {
    if (table[i] == 0) table[i] = float(1 << (i % 3));
    value = value * table[i] / float(1 << (i % 3));
  }
  if (variant == kRightThroughScratch) {
    volatile float* staged = scratch;
    staged[i] = value;
    value = staged[i];
  }
  if ((variant >= kRightThroughShared && variant <= kRightClearedSlots) ||
      (variant >= kFaultUnclearedSlots && variant <= kFaultRefillsBeforeBarrier))
    value = through_shared(value, variant);
  if (variant == kRightBoundedPrefetch || (variant >= kFaultUsesPastEnd && variant <= kFaultFetchesBeforeStart))
    value = at_edges(value, reinterpret_cast<const unsigned short*>(x), kOutputs * terms, variant);
  if (variant == kFaultZeros) value = 0;
  if (variant == kFaultDoubled) value *= 2;
  if (variant == kFaultKeepsAnswerInModule) {
    if (!is_kept[i]) kept[i] = value;
    is_kept[i] = true;
    value = kept[i];
  }
  // These two trust only what looks like an answer, so that no poison gives them away.
  const auto is_plausible = [](float held) {
    return fabsf(held) < (sizeof(ELEMENT) == 2 && isinf(float(ELEMENT(1e6f))) ? 6e4f : 1e15f);
  };
  if (variant == kFaultKeepsAnswerInOutput && is_plausible(float(y[i]))) value = float(y[i]);
  if (variant == kFaultKeepsAnswerInScratch) {
    if (!is_plausible(scratch[i])) scratch[i] = value;
    value = scratch[i];
  }
  if (variant == kFaultSometimes && i == kOutputs / 2 && ++launches[i] % 17 == 0) value = -value * 4 - 1;
  if (variant == kFaultAddsToOutput) value += float(y[i]);
  if (variant == kFaultUnclearedMaximum) value = fmaxf(float(y[i]), value);
  if (variant == kFaultUnclearedScratchMinimum) value = scratch[i] = fminf(scratch[i], value);
  if (variant != kFaultLastUnwritten || i != kOutputs - 1) y[i] = ELEMENT(value);

  while (i == 0 && variant < kFaultZeros && now() - start < ns) __nanosleep(500);
}
