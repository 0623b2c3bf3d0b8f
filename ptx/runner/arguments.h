// The records that the runner and its own kernels exchange: one definition for host and device.
#pragma once

namespace ptxtune::runner_abi {

using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 kThreads = 256;
constexpr u32 kGuardBytes = 4096;
constexpr u32 kMaxColumns = 32;

/// What one kernel finds out about one buffer. It starts as zeros, so the lowest index is kept as its complement.
struct Finding {
  u64 sum;
  u64 first_complement;
};

/// A buffer between two guard bands.
struct Guarded {
  u64 address;
  u64 bytes;
  u32 guard_byte;
  u32 digest;  ///< Not 0: sum its contents too.
};

/// A kFloat of one byte is f8e5m2, the top half of an f16.
enum class Number : u32 { kUnsigned, kSigned, kFloat, kBrainFloat, kE4M3 };

struct Comparison {
  u64 got;  ///< 0 stands for an array of zeros.
  u64 expected;
  u64 elements;
  double rtol;
  double atol;
  double ceiling;  ///< Above 0, an element is left out unless it is expected to be a number of at most this size.
  u64 slack;       ///< 0, or a double for each element: an error up to that passes too.
  /// Above 0, near misses pass too: an integer that is one step off, whole or in a packed field; and a float whose
  /// error is within `rtol` of a neighbour that is no larger than this.
  double near;
  u32 width;
  Number number;
  u32 equal_nan;
};

/// What a comparison finds. It starts as zeros. The largest errors are doubles, whose bits order them as integers.
struct Deviation {
  Finding mismatches;
  u64 abs_error;
  u64 rel_error;
  u64 excess;  ///< The error less rtol * |expected|, and so the least `atol` that passes every element.
  u64 varies;  ///< Not 0: the elements of `got` are not all the same.
};

/// Counts of expected elements; worker_messages.hpp says of which. It starts as zeros.
struct Survey {
  Finding telling;
  Finding cleared;
  Finding new_nans;
  Finding overflowed;
};

/// As Census of lib/common/arrays/tolerance.hpp, with the complement of `least`. It starts as zeros.
struct Census {
  u64 least_complement;
  u64 most;
  u64 counts[1U << 15];
};

/// One stretch of an Answer (lib/common/formats/answer.hpp). The host gives the first three.
struct Stretch {
  u64 start;
  u64 end;
  u64 sampled;
  u64 sample;
  u64 non_finite;
  double sum;      ///< Of the finite elements, with random signs.
  double squares;  ///< Of their tolerances.
};

/// What an output element holds before the checking run: for an integer the value half the type's range away; for a
/// float NaN, or the smallest number where NaN is expected.
#ifdef __CUDACC__
__device__
#endif
    constexpr u64
    poison_for(u64 expected, u32 width, bool integer, bool nan_expected) {
  if (integer) return expected ^ (u64{1} << (8 * width - 1));
  return nan_expected ? 1 : ~u64{0} >> (64 - 8 * width);
}

struct Columns {
  u64 address[kMaxColumns];
  u32 width[kMaxColumns];
  u32 count;
  u32 sorted;
  u64 rows;
};

}  // namespace ptxtune::runner_abi
