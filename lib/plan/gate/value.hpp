#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "gate/program.hpp"

namespace ptxtune::gate {

inline constexpr std::uint32_t kWarpSize = 32;
inline constexpr std::uint32_t kMaxThreads = 1024;
inline constexpr std::uint32_t kBarrierNumbers = 16;

/// Threads of a block, by linear index.
using ThreadSet = std::bitset<kMaxThreads>;
/// What a value gains with each step of the block index, along x, y and z.
using Slopes = std::array<std::int64_t, 3>;
__extension__ using Wide = __int128;

inline constexpr Wide kUnbounded = Wide{1} << 100U;

inline Wide signed_wide(std::uint64_t bits) { return static_cast<std::int64_t>(bits); }
inline std::array<Wide, 3> widened(const Slopes& slopes) { return {slopes[0], slopes[1], slopes[2]}; }

/// Threads `begin` up to but not including `end`.
ThreadSet thread_range(std::uint32_t begin, std::uint32_t end);
/// The lowest member of a set that is not empty.
std::uint32_t first_thread(const ThreadSet& threads);

/// What differs between threads: each one's distance above the least.
struct Offsets {
  std::vector<std::uint64_t> of_thread;
  std::uint64_t greatest = 0;
};

struct Term;

/// What a register holds, in every thread of a range of blocks.
struct Value {
  enum class Kind : std::uint8_t {
    kUnset,
    kKnown,     ///< base + offsets[thread] + slopes * (block - first block of the range), modulo 2^64.
    kRelative,  ///< The same, plus factor * term.
    kUniform,   ///< Unknown, but the same in all threads of a block that read it together.
    kVarying,
  };
  Kind kind = Kind::kUnset;
  std::uint64_t base = 0;
  std::shared_ptr<const Offsets> offsets;  ///< Null when all threads agree, which keeps most steps scalar.
  Slopes slopes{};
  Site origin = nullptr;  ///< For an unknown value, the instruction that made it so, if one did.
  std::shared_ptr<const Term> term;
  std::uint64_t factor = 0;

  static Value constant(std::uint64_t bits) { return {.kind = Kind::kKnown, .base = bits}; }
  static Value per_thread(std::vector<std::uint64_t> values);
  static Value unknown(bool uniform, Site origin) {
    return {.kind = uniform ? Kind::kUniform : Kind::kVarying, .origin = origin};
  }

  [[nodiscard]] bool is_known() const { return kind == Kind::kKnown; }
  [[nodiscard]] bool is_relative() const { return kind == Kind::kRelative; }
  [[nodiscard]] bool is_exact() const { return is_known() || is_relative(); }
  [[nodiscard]] bool is_uniform() const;
  [[nodiscard]] bool is_constant() const { return is_known() && !offsets && slopes == Slopes{}; }
  [[nodiscard]] std::uint64_t spread() const { return offsets ? offsets->greatest : 0; }
  /// In the first block of the range, and without the term.
  [[nodiscard]] std::uint64_t at(std::uint32_t thread) const {
    return base + (offsets ? offsets->of_thread[thread] : 0);
  }
  /// For an exact value. A factor of 0 leaves it known.
  void set_term(std::shared_ptr<const Term> new_term, std::uint64_t new_factor) {
    kind = new_factor == 0 ? Kind::kKnown : Kind::kRelative;
    term = new_factor == 0 ? nullptr : std::move(new_term);
    factor = new_factor;
  }
};

/// A part of a value that is not linear in the block index: a quotient, or the address of a buffer.
struct Term {
  Value dividend;            ///< Never negative, and does not wrap.
  std::int64_t divisor = 0;  ///< 0 for an address.
  Site site = nullptr;       ///< Where an address is first read.

  [[nodiscard]] bool is_address() const { return divisor == 0; }
};

inline bool Value::is_uniform() const {
  return kind == Kind::kUniform || (is_exact() && !offsets && !(term && term->dividend.offsets));
}

/// What is still true of a register that holds either, when all threads make the same choice.
Value either(const Value& a, const Value& b);

/// The threads in which a known predicate is true, among others that do not exist.
ThreadSet threads_where(const Value& predicate);

}  // namespace ptxtune::gate
