#pragma once

#include "round.cuh"

// The end of a linear loop's rule. Macros: PEEK.
namespace ptxtune::resident {

/// Inserts keys into a set, and logs the new ones.
class Sink {
 public:
  __device__ Sink(const GrowingSet& set, u64* round) : set_(set), log_(set, round) {}

  __device__ const Packing& packing() const { return set_.packing; }
  __device__ bool is_futile() const { return log_.is_futile(); }

  __device__ __forceinline__ void put(bool exists, u64 key) {
    if (set_.dense) return put_bit(exists, key);
    const HashSet::Outcome outcome = exists && !found_full_ ? set_.hashed().insert(key, GrowingSet::kProbeLimit).outcome
                                                            : HashSet::Outcome::kPresent;
    if (outcome == HashSet::Outcome::kFull) {
      found_full_ = true;
      log_.report_full();
    }
    log_.hold(outcome == HashSet::Outcome::kAdded, key);
  }

  __device__ void finish() {
#pragma unroll 1
    while (__any_sync(kAllLanes, is_missing(peeked_) || is_missing(claimed_))) put_bit(false, 0);
    log_.finish();
  }

 private:
  /// A key, and its word of the bit set as a load or an atomic found it.
  struct Probe {
    u64 key = 0;
    u32 word = ~0U;
  };
  __device__ static bool is_missing(const Probe& probe) { return (probe.word & BitSet::bit(probe.key)) == 0; }

  /// A key is peeked at in one call, claimed in the next and held in the third, so a warp never waits for the access
  /// that it has just started.
  __device__ __forceinline__ void put_bit(bool exists, u64 key) {
    log_.hold(is_missing(claimed_), claimed_.key);
    const bool claims = PEEK ? is_missing(peeked_) : exists;
    claimed_ = {PEEK ? peeked_.key : key};
    if (claims) claimed_.word = atomicOr(set_.word(claimed_.key), BitSet::bit(claimed_.key));
    peeked_ = {key};
    if (PEEK && exists) peeked_.word = *set_.word(key);
  }

  const GrowingSet& set_;
  LogWriter log_;
  Probe peeked_, claimed_;
  bool found_full_ = false;  ///< The round will be run again, and each probe of a full table is long.
};

}  // namespace ptxtune::resident
