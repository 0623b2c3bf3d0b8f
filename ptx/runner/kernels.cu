// The runner's own kernels, which poison and check buffers. The build embeds their machine code, and their PTX marked
// as ISA 6.3 for sm_70 so that every supported driver takes it: use no newer instruction. Buffers start on 16-byte
// boundaries.
#include "arguments.h"

using namespace ptxtune::runner_abi;

namespace {

constexpr u64 kGolden = 0x9e3779b97f4a7c15ULL;

__device__ u64 mix(u64 x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

__device__ u64 first_index() { return u64{blockIdx.x} * kThreads + threadIdx.x; }
__device__ u64 stride() { return u64{gridDim.x} * kThreads; }

__device__ u64 load(u64 address, u32 width, u64 index) {
  if (width == 4) return reinterpret_cast<const u32*>(address)[index];
  if (width == 8) return reinterpret_cast<const u64*>(address)[index];
  if (width == 2) return reinterpret_cast<const unsigned short*>(address)[index];
  return reinterpret_cast<const unsigned char*>(address)[index];
}

__device__ void store(u64 address, u32 width, u64 index, u64 bits) {
  if (width == 4) reinterpret_cast<u32*>(address)[index] = static_cast<u32>(bits);
  if (width == 8) reinterpret_cast<u64*>(address)[index] = bits;
  if (width == 2) reinterpret_cast<unsigned short*>(address)[index] = static_cast<unsigned short>(bits);
  if (width == 1) reinterpret_cast<unsigned char*>(address)[index] = static_cast<unsigned char>(bits);
}

/// Every lane of the warp calls this.
__device__ void add_to_sum(Finding* finding, u64 value) {
  if (!__any_sync(~0U, value != 0)) return;
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&finding->sum, value);
}

__device__ void note_index(Finding* finding, u64 index) { atomicMax(&finding->first_complement, ~index); }

/// This thread's share of ByteDigest (lib/common/arrays/digest.hpp), without the length's term.
__device__ u64 digest_share(u64 address, u64 bytes) {
  const u64 pairs = bytes / 16;
  u64 sum = 0;
#pragma unroll 4
  for (u64 i = first_index(); i < pairs; i += stride()) {
    const ulonglong2 words = reinterpret_cast<const ulonglong2*>(address)[i];
    sum += mix(words.x + (2 * i + 1) * kGolden) + mix(words.y + (2 * i + 2) * kGolden);
  }
  const u64 tail = 2 * pairs + first_index();
  if (tail * 8 < bytes) {
    u64 word = 0;
#pragma unroll 1
    for (u64 at = tail * 8; at < bytes && at < tail * 8 + 8; ++at) word |= load(address, 1, at) << (at % 8 * 8);
    sum += mix(word + (tail + 1) * kGolden);
  }
  return sum;
}

__device__ double number_of(u64 bits, const Comparison& what) {
  if (what.number == Number::kUnsigned) return static_cast<double>(bits);
  if (what.number == Number::kSigned) {
    const u32 unused = 64 - 8 * what.width;
    return static_cast<double>(static_cast<long long>(bits << unused) >> unused);
  }
  if (what.number == Number::kBrainFloat) return __uint_as_float(static_cast<u32>(bits) << 16);
  if (what.width == 8) return __longlong_as_double(static_cast<long long>(bits));
  if (what.width == 4) return __uint_as_float(static_cast<u32>(bits));
  const bool is_e4m3 = what.number == Number::kE4M3;
  u64 half = what.width == 2 ? bits : bits << 8;
  // An f8e4m3 with one more bit of exponent is an f16 of a 256th of its value.
  if (is_e4m3) half = (bits & 0x7f) == 0x7f ? 0x7fff : (bits & 0x80) << 8 | (bits & 0x7f) << 7;
  float widened;
  asm("cvt.f32.f16 %0, %1;" : "=f"(widened) : "h"(static_cast<unsigned short>(half)));
  return is_e4m3 ? 256 * widened : widened;
}

/// Every lane of the warp calls this, with a value that is not negative.
__device__ void raise_to(u64* largest, double value) {
  if (!__any_sync(~0U, value > 0)) return;
  for (int distance = 16; distance > 0; distance /= 2) value = fmax(value, __shfl_xor_sync(~0U, value, distance));
  if (threadIdx.x % 32 == 0) atomicMax(largest, static_cast<u64>(__double_as_longlong(value)));
}

/// |got - expected|. It is infinite where a NaN or an infinity mismatches.
__device__ double error_of(u64 got_bits, u64 expected_bits, double expected, const Comparison& what) {
  if (what.number == Number::kUnsigned || what.number == Number::kSigned) {
    // As integers, because doubles do not tell large neighbours apart.
    const u64 bias = what.number == Number::kSigned ? u64{1} << (8 * what.width - 1) : 0;
    return static_cast<double>(max(got_bits ^ bias, expected_bits ^ bias) - min(got_bits ^ bias, expected_bits ^ bias));
  }
  const double got = number_of(got_bits, what);
  if (isnan(got) || isnan(expected)) return what.equal_nan != 0 && isnan(got) && isnan(expected) ? 0 : HUGE_VAL;
  return got == expected ? 0 : fabs(got - expected);
}

__device__ bool is_one_step_off(u64 got, u64 expected, u32 width) {
  for (u32 field = 8 * width; field >= 2; field /= 2) {
    const u64 mask = ~u64{0} >> (64 - field);
    bool is_near = true;
    u32 moved = 0;
#pragma unroll 1
    for (u32 at = 0; at < 8 * width; at += field) {
      const u64 step = ((got >> at) - (expected >> at)) & mask;
      is_near &= step <= 1 || step == mask;
      moved += step != 0 ? 1 : 0;
    }
    // Most changes of two bits are one step, so only one such field may move.
    if (is_near && (field > 2 || moved == 1)) return true;
  }
  return false;
}

__device__ bool is_near_miss(u64 index, u64 got_bits, u64 expected_bits, double error, const Comparison& what) {
  constexpr u64 kNeighbours = 32;
  if (what.number == Number::kUnsigned || what.number == Number::kSigned)
    return is_one_step_off(got_bits, expected_bits, what.width);
#pragma unroll 1
  for (u64 i = index - min(index, kNeighbours); i < min(index + kNeighbours + 1, what.elements); ++i) {
    const double size = fabs(number_of(load(what.expected, what.width, i), what));
    if (size <= what.near && error <= what.rtol * size) return true;
  }
  return false;
}

/// The largest float that is no more than `size`, which is not negative and below the type's highest.
__device__ u64 bits_of_size(double size, const Comparison& what) {
  if (what.width == 8) return static_cast<u64>(__double_as_longlong(size));
  if (what.width == 4) return __float_as_uint(static_cast<float>(size));
  if (what.number == Number::kBrainFloat) return __float_as_uint(static_cast<float>(size)) >> 16;
  u64 bits = 0;
#pragma unroll 1
  for (u64 bit = u64{1} << (8 * what.width - 2); bit != 0; bit /= 2) {
    if (number_of(bits | bit, what) <= size) bits |= bit;
  }
  return bits;
}

/// row_hash() of lib/common/arrays/digest.hpp.
__device__ u64 hash_row(const Columns& table, u64 row) {
  u64 hash = 0;
  for (u32 column = 0; column < table.count;) {
    const bool first = column == 0;
    const bool pair = column + 1 < table.count && table.width[column] <= 4 && table.width[column + 1] <= 4;
    u64 word = load(table.address[column], table.width[column], row);
    if (pair) word = word << 32 | load(table.address[column + 1], table.width[column + 1], row);
    column += pair ? 2 : 1;
    hash = mix(first ? word : (hash + kGolden) ^ word);
  }
  return hash;
}

__device__ bool follows_previous(const Columns& table, u64 row) {
  for (u32 column = 0; column < table.count; ++column) {
    const u64 previous = load(table.address[column], table.width[column], row - 1);
    const u64 cell = load(table.address[column], table.width[column], row);
    if (cell != previous) return cell > previous;
  }
  return false;
}

}  // namespace

/// Sets each element to something that cannot pass for the expected one, whatever the tolerance.
extern "C" __global__ void poison(const Comparison what) {
  const bool integer = what.number == Number::kUnsigned || what.number == Number::kSigned;
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const u64 expected = load(what.expected, what.width, i);
    store(what.got, what.width, i,
          poison_for(expected, what.width, integer, !integer && isnan(number_of(expected, what))));
  }
}

/// Counts the elements that do not match, finds the first, and measures the largest errors.
extern "C" __global__ void compare(const Comparison what, Deviation* deviation) {
  const auto got_at = [&](u64 index) { return what.got == 0 ? 0 : load(what.got, what.width, index); };
  const u64 first_bits = first_index() < what.elements ? got_at(0) : 0;
  u64 mismatches = 0;
  double abs_error = 0, rel_error = 0, excess = 0;
  bool varies = false;
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const u64 got_bits = got_at(i);
    const u64 expected_bits = load(what.expected, what.width, i);
    const double expected = number_of(expected_bits, what);
    varies |= got_bits != first_bits;
    if (got_bits == expected_bits && !isnan(expected)) continue;
    if (what.ceiling > 0 && !(fabs(expected) <= what.ceiling)) continue;
    const double error = error_of(got_bits, expected_bits, expected, what);
    if (what.slack != 0 && error <= reinterpret_cast<const double*>(what.slack)[i]) continue;
    const double size = isfinite(expected) && isfinite(error) ? fabs(expected) : 1;
    const double beyond = error - what.rtol * size;
    if (beyond > what.atol && what.near > 0 && is_near_miss(i, got_bits, expected_bits, error, what)) continue;
    if (beyond > what.atol && mismatches++ == 0) note_index(&deviation->mismatches, i);
    abs_error = fmax(abs_error, error);
    excess = fmax(excess, beyond);
    if (size > 0 && error > rel_error * size) rel_error = error / size;
  }
  add_to_sum(&deviation->mismatches, mismatches);
  raise_to(&deviation->abs_error, abs_error);
  raise_to(&deviation->rel_error, rel_error);
  raise_to(&deviation->excess, excess);
  if (__any_sync(~0U, varies) && threadIdx.x % 32 == 0) deviation->varies = 1;
}

/// Raises each element's slack to `factor` times its error, where that is finite.
extern "C" __global__ void widen(const Comparison what, double factor) {
  double* slack = reinterpret_cast<double*>(what.slack);
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const u64 expected_bits = load(what.expected, what.width, i);
    const double error = error_of(load(what.got, what.width, i), expected_bits, number_of(expected_bits, what), what);
    if (isfinite(error)) slack[i] = fmax(slack[i], factor * error);
  }
}

/// Flips some of the bits of `mask` in each float of `got` that is normal and at most `ceiling` in size. A second call
/// flips them back. `atol` is the least normal size.
extern "C" __global__ void jiggle(const Comparison what, u64 mask, u64 seed) {
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const u64 bits = load(what.got, what.width, i);
    const double size = fabs(number_of(bits & ~mask, what));
    if (size >= what.atol && size <= what.ceiling)
      store(what.got, what.width, i, bits ^ (mix(seed * kGolden + i) & mask));
  }
}

extern "C" __global__ void set_elements(const Comparison what, u64 bits) {
  for (u64 i = first_index(); i < what.elements; i += stride()) store(what.got, what.width, i, bits);
}

/// Variation::Kind::kGentle (lib/common/arrays/variations.hpp) of `got`, but for rounding.
extern "C" __global__ void shrink(const Comparison what, double least, double typical) {
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const u64 bits = load(what.got, what.width, i);
    const double size = fabs(number_of(bits, what));
    if (!(size > 0 && size <= 1024 * typical)) continue;
    const double shrunk = least + (size - least) * (0.5 + 0.25 * size / (size + typical));
    store(what.got, what.width, i, (bits & u64{1} << (8 * what.width - 1)) | bits_of_size(shrunk, what));
  }
}

/// Draws the floats of `got` from [0.25, 1).
extern "C" __global__ void draw(const Comparison what, u64 seed) {
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const double unit = static_cast<double>(mix(seed + (i + 1) * kGolden) >> 11) * 0x1p-53;
    store(what.got, what.width, i, bits_of_size(0.25 + 0.75 * unit, what));
  }
}

/// Of `expected`. A thread adds a run of like elements at once, or a constant array would queue up at one counter.
extern "C" __global__ void take_census(const Comparison what, u64 infinity, Census* census) {
  const u32 dropped = what.width > 2 ? 8 * what.width - 16 : 0;
  u64 least = ~u64{0}, most = 0, bin = 0, run = 0;
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const u64 size = load(what.expected, what.width, i) & ~u64{0} >> (65 - 8 * what.width);
    if (size >= infinity) continue;
    least = min(least, size);
    most = max(most, size);
    if (size >> dropped != bin && run > 0) atomicAdd(&census->counts[bin], run);
    run = size >> dropped == bin ? run + 1 : 1;
    bin = size >> dropped;
  }
  if (run == 0) return;
  atomicAdd(&census->counts[bin], run);
  if (~least > census->least_complement) atomicMax(&census->least_complement, ~least);
  if (most > census->most) atomicMax(&census->most, most);
}

/// `got` is what the buffer starts with, or 0 where that is poison.
extern "C" __global__ void survey(const Comparison what, Survey* counts) {
  u64 telling = 0, cleared = 0, new_nans = 0, overflowed = 0;
  for (u64 i = first_index(); i < what.elements; i += stride()) {
    const u64 bits = load(what.expected, what.width, i);
    if (what.got != 0 && load(what.got, what.width, i) == bits) continue;
    const double value = number_of(bits, what);
    if (isnan(value)) {
      ++new_nans;
    } else if (what.ceiling > 0 && fabs(value) > what.ceiling) {
      ++overflowed;
    } else if (value != 0) {
      ++telling;
    } else if (what.got == 0 || number_of(load(what.got, what.width, i), what) != 0) {
      ++cleared;
    }
  }
  add_to_sum(&counts->telling, telling);
  add_to_sum(&counts->cleared, cleared);
  add_to_sum(&counts->new_nans, new_nans);
  add_to_sum(&counts->overflowed, overflowed);
}

/// A warp for each stretch, so that the order of each sum is fixed.
extern "C" __global__ void sketch(const Comparison what, Stretch* stretches) {
  Stretch& own = stretches[blockIdx.x];
  const u64 end = own.end;
  double sum = 0, squares = 0;
  u64 non_finite = 0;
#pragma unroll 1
  for (u64 i = own.start + threadIdx.x; i < end; i += 32) {
    const double value = number_of(load(what.expected, what.width, i), what);
    const double tolerance = what.atol + what.rtol * fabs(value);
    const bool counts = isfinite(value);
    non_finite += counts ? 0 : 1;
    sum += !counts ? 0 : (mix((i + 1) * kGolden) & 1) != 0 ? -value : value;
    squares += counts ? tolerance * tolerance : 0;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(~0U, sum, distance);
    squares += __shfl_xor_sync(~0U, squares, distance);
    non_finite += __shfl_xor_sync(~0U, non_finite, distance);
  }
  if (threadIdx.x != 0) return;
  own.sample = load(what.expected, what.width, own.sampled);
  own.non_finite = non_finite;
  own.sum = sum;
  own.squares = squares;
}

/// Shared memory keeps its contents from one kernel to the next. A block takes all that an SM has.
extern "C" __global__ void fill_shared(u32 word, u32 vectors) {
  extern __shared__ uint4 whole[];
  for (u32 i = threadIdx.x; i < vectors; i += kThreads) {
    asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %1, %1, %1};" ::"l"(__cvta_generic_to_shared(whole + i)),
                 "r"(word));
  }
}

extern "C" __global__ void digest(u64 address, u64 bytes, Finding* finding) {
  add_to_sum(finding, digest_share(address, bytes));
}

/// Sums the rows' hashes, and finds the first row that is out of order.
extern "C" __global__ void hash_rows(const __grid_constant__ Columns table, Finding* finding) {
  u64 sum = 0;
  bool in_order = table.sorted != 0;
  for (u64 row = first_index(); row < table.rows; row += stride()) {
    sum += hash_row(table, row);
    if (in_order && row > 0 && !follows_previous(table, row)) {
      note_index(finding, row);
      in_order = false;
    }
  }
  add_to_sum(finding, sum);
}

/// For buffer blockIdx.y: its digest if asked for, and the first changed byte of its two guard bands taken as one.
extern "C" __global__ void inspect(const Guarded* buffers, Finding* findings) {
  const Guarded buffer = buffers[blockIdx.y];
  Finding* finding = findings + blockIdx.y;
  for (u64 i = first_index(); i < 2 * kGuardBytes; i += stride()) {
    const u64 address = buffer.address + i - kGuardBytes + (i < kGuardBytes ? 0 : buffer.bytes);
    if (load(address, 1, 0) != buffer.guard_byte) note_index(finding, i);
  }
  if (buffer.digest != 0) add_to_sum(finding, digest_share(buffer.address, buffer.bytes));
}

/// Its time shows how fast the SM clock really is.
extern "C" __global__ void count_cycles(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

/// Brings each line of so many words into L2. Nothing is written unless a word is not 0.
extern "C" __global__ void read_lines(u64 address, u64 lines, u64 words, Finding* finding) {
  u64 sum = 0;
  for (u64 i = first_index(); i < lines; i += stride()) sum += load(address, 4, words * i);
  add_to_sum(finding, sum);
}

/// Keeps the GPU from idling, so that its clocks rise.
extern "C" __global__ void stay_busy(u64 nanoseconds) {
  const auto now = [] {
    u64 time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const u64 start = now(); now() - start < nanoseconds;) __nanosleep(100000);
}
