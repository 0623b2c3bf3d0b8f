// Stages 1 to 6, which treat each candidate by itself. epistemic_stages<First, Last> runs a range of them: it loads
// what earlier launches left, keeps the rest in registers, and writes every buffer of the stages that it runs.
#include "membership.cuh"

namespace ptxtune::epistemic::device {

constexpr u32 kCandidates = 1U << kLiterals;
constexpr u32 kPackedBytes = (kLiterals + 7) / 8;

using Assumptions = Bytes<kLiterals>;

__device__ __forceinline__ Assumptions generate(const Candidates& all, u32 c) {
  if (GIVEN_ASSUMPTIONS) return Assumptions::load(all.given_assumptions + c * kLiterals);
  Assumptions assumptions;
#pragma unroll
  for (u32 w = 0; w < Assumptions::kWords; ++w) assumptions.words[w] = spread_bits(c >> 4 * w);
  return assumptions;
}

__device__ __forceinline__ u32 nonzero_assumptions(Assumptions assumptions) {
#pragma unroll
  for (u32& word : assumptions.words) word |= (word & 0x7F7F7F7F) + 0x7F7F7F7F;
  return assumptions.plane(7);
}

__device__ __forceinline__ u32 load_packed(const u8* world_views, u32 c) {
  u32 packed = 0;
#pragma unroll
  for (u32 i = 0; i < kPackedBytes; ++i) packed |= u32{world_views[u64{c} * ROW_BYTES + i]} << 8 * i;
  return packed;
}

__device__ __forceinline__ void store_world_view(const Candidates& all, u32 c, u32 packed) {
  const u64 row = u64{c} * ROW_BYTES;
#pragma unroll
  for (u32 i = 0; i < kPackedBytes; ++i) all.world_views[row + i] = static_cast<u8>(packed >> 8 * i);
  for (u64 i = row + kPackedBytes; i < row + ROW_BYTES; ++i) {
    all.world_views[i] = GIVEN_WORLD_VIEWS ? all.given_world_views[i] : 0;
  }
}

__device__ __forceinline__ u32 validate_candidate(const Assumptions& assumptions, u32 packed) {
  u32 above_one = 0;
#pragma unroll
  for (const u32 word : assumptions.words) above_one |= word & 0xFEFEFEFE;
  return above_one != 0 || assumptions.plane(0) != (packed & kAllLiterals) ? kInvalidCandidateBit : kNotRejected;
}

__device__ __forceinline__ u32 validate_world_view(const Candidates& all, u32 guess, const Evidence& evidence) {
  if (all.head_count == 0 && evidence.active == 0) return kMissingReducedModel;
  const u32 holds = (all.know & evidence.active & ~evidence.active_but_absent) | (~all.know & evidence.present);
  return (guess & kAllLiterals) == ((holds ^ all.negated) | all.bound) ? kNotRejected : kUnsatisfiedMembership;
}

__device__ inline u32 first_violation(const Candidates& all, u32 guess) {
#pragma unroll 1
  for (u32 i = 0; i < all.constraint_count; ++i) {
    if ((all.constraints[i] & ~guess) == 0) return i;
  }
  return kNoViolation;
}

// Tells stage 7 which heads a survivor lets through.
__device__ inline void support_heads(const Candidates& all, u32 guess, u32 active) {
  u32 heads = 0;
#pragma unroll 1
  for (u32 h = 0; h < all.head_count; ++h) {
    if ((all.heads[h].all & active) != 0 && (all.heads[h].gates & ~guess) == 0) heads |= 1U << h;
  }
  if ((heads & ~all.findings->supported_heads) != 0) atomicOr(&all.findings->supported_heads, heads);
}

// Stage 4, stage 5's reading, or both at once.
template <bool Write, bool Gather>
__device__ __forceinline__ Evidence visit_membership(const Candidates& all, u32 c, bool live, bool valid) {
  u8* own = all.membership + c * kCandidateBytes;
  return sweep<Gather>(all.literals_of_reduction, live, [&](u32 offset) {
    if (!Write) return Vector::load(own + offset);
    const Vector bytes = valid ? Vector::load(all.slots + offset) : Vector{};
    bytes.store(own + offset);
    return bytes;
  });
}

// `writer` is true in one of the threads that work on candidate c, if it is `live`.
template <int First, int Last>
__device__ __forceinline__ void run_candidate(const Candidates& all, u32 c, bool live, bool writer) {
  const auto runs = [](int stage) { return First <= stage && stage <= Last; };
  Assumptions assumptions{};
  if (First <= 3) assumptions = runs(1) ? generate(all, c) : Assumptions::load(all.assumptions + c * kLiterals);
  if (runs(1) && writer) {
    assumptions.store(all.assumptions + c * kLiterals);
    all.violations[c] = kNoViolation;
  }
  if (Last == 1) return;

  const u32 packed = !runs(2)            ? load_packed(all.world_views, c)
                     : GIVEN_WORLD_VIEWS ? load_packed(all.given_world_views, c)
                                         : nonzero_assumptions(assumptions);
  if (runs(2) && writer) store_world_view(all, c, packed);

  u32 reason = runs(3) ? validate_candidate(assumptions, packed) : runs(2) ? kNotRejected : all.reasons[c];

  Evidence evidence{};
  if constexpr (First <= 5 && Last >= 4) {
    evidence = visit_membership<(First <= 4 && !GIVEN_MEMBERSHIP), (Last >= 5)>(all, c, live, reason == kNotRejected);
  }
  if (!writer || (First == 4 && Last == 4)) return;
  if (runs(5) && reason == kNotRejected) reason = validate_world_view(all, packed, evidence);
  if (Last == 5 && reason == kNotRejected) all.active_literals[c] = evidence.active;

  if (runs(6) && reason == kNotRejected) {
    const u32 violation = first_violation(all, packed);
    if (violation == kNoViolation) {
      support_heads(all, packed, runs(5) ? evidence.active : all.active_literals[c]);
    } else {
      reason = kWorldViewConstraintViolation;
      all.violations[c] = violation;
    }
  }
  all.reasons[c] = reason;
}

template <int First, int Last>
__global__ void __launch_bounds__(1024) epistemic_stages(Candidates all) {
  constexpr u32 kLanes = First <= 5 && Last >= 4 ? LANES : 1;
  const u32 at_once = blockDim.x / kLanes;
  const u32 first = blockIdx.x * all.items * at_once;
  const u32 end = min(first + all.items * at_once, kCandidates);
  constexpr bool kValidates = First <= 3 && Last >= 3;
  u32 validated = 0;
#pragma unroll 1
  for (u32 base = first; base < end; base += at_once) {
    const u32 c = base + threadIdx.x / kLanes;
    const bool live = c < kCandidates;
    const bool writer = live && threadIdx.x % kLanes == 0;
    if (kValidates) validated += __popc(__ballot_sync(~0U, writer));
    run_candidate<First, Last>(all, live ? c : 0, live, writer);
  }
  if (kValidates && threadIdx.x % 32 == 0)
    all.validated_by_warp[(blockIdx.x * blockDim.x + threadIdx.x) / 32] = validated;
}

}  // namespace ptxtune::epistemic::device
