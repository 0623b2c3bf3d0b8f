#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gate/block_range.hpp"
#include "gate/value.hpp"

namespace ptxtune::gate {

/// How far a range of blocks may shrink to keep a value known.
enum class Shrinking : std::uint8_t {
  kNever,
  kAtBounds,    ///< To where a comparison changes its answer, which splits a grid into few ranges.
  kToOneBlock,  ///< Also for arithmetic that is not linear in the block index, which may visit every block.
};

/// Computes operations for all threads of a range of blocks at once.
class Evaluator {
 public:
  /// `threads` is 0 for a block of unknown shape, of which no value is known thread by thread.
  Evaluator(std::uint32_t threads, const BlockRange& blocks, Shrinking shrinking)
      : threads_(threads), blocks_(blocks), shrinking_(shrinking) {}

  /// `active` are the threads that execute it; null stands for all.
  Value evaluate(const Op& op, std::span<const Value> registers, const ThreadSet* active);
  /// `a` in the `chosen` threads and `b` in the others.
  Value blend(const ThreadSet& chosen, Value a, Value b);

  [[nodiscard]] std::uint32_t threads() const { return threads_; }
  [[nodiscard]] const BlockRange& blocks() const { return blocks_; }
  /// True once a value became unknown only because the range might not shrink.
  [[nodiscard]] bool lost_precision() const { return lost_precision_; }

  /// Work so far, in steps of about one thread's operation. Counting it, not time, keeps verdicts repeatable.
  [[nodiscard]] std::uint64_t effort() const { return effort_; }
  void spend(std::uint64_t steps) {
    allowance_.spend(steps);
    effort_ += steps;
  }
  /// A walk stops itself well before this ends. A proof cannot stop halfway.
  Allowance& allowance() { return allowance_; }

 private:
  /// The sign of a difference, for sum().
  static constexpr std::uint64_t kMinus = ~std::uint64_t{0};

  template <typename Function>
  Value map_threads(bool uniform, const Function& value_in) {
    if (uniform) return Value::constant(value_in(0));
    spend(threads_);
    std::vector<std::uint64_t> values(threads_);
    for (std::uint32_t thread = 0; thread < threads_; ++thread) values[thread] = value_in(thread);
    return Value::per_thread(std::move(values));
  }

  void drop_idle_slopes(Value& value) const;
  bool confine(const std::array<Wide, 3>& slopes, Wide down, Wide up, Shrinking needed);
  /// Shrinks the range until the value is the same in all its blocks.
  bool pin(Value& value);
  Value select(const Value& a, const Value& b, const Value& predicate);
  Value thread_by_thread(const Op& op, Value a, Value b);

  // linear.cpp: results that keep their slopes; nullopt where the operation is not linear in the block index.
  std::optional<Value> linear(const Op& op, const Value& a, const Value& b);
  std::optional<Value> as_integer(Value value, Type type);
  /// These two also take relative values, of one term.
  Value sum(const Value& a, const Value& b, std::uint64_t sign);
  Value scaled(const Value& a, std::uint64_t factor);
  std::optional<Value> compare(Code code, Type type, const Value& left, const Value& right);
  std::optional<Value> divide(const Op& op, const Value& dividend, std::uint64_t operand);
  /// `dividend` is as as_integer() gives it, and never negative.
  Value quotient(const Value& dividend, std::int64_t divisor);
  std::optional<Value> combine_bits(const Op& op, const Value& sloped, const Value& flat);
  std::optional<Value> mask_bits(Type type, const Value& value, std::uint64_t mask);
  std::optional<Value> multiply_high(Type type, const Value& sloped, std::uint64_t factor);

  // relative.cpp: operations on values with a term; nullopt where the result needs the term's own value.
  std::optional<Value> relative(const Op& op, const Value& a, const Value& b);
  /// Leaves a value without a term: known if the range may shrink to where its quotient is level, or else unknown.
  void resolve(Value& value);
  /// Resolves inputs until the operation can keep its term; nullopt if that leaves none.
  std::optional<Value> with_terms(const Op& op, std::vector<Value>& inputs);
  std::optional<Value> quotient_as_integer(const Value& value, Type type);
  std::optional<Value> compare_quotient(const Op& op, const Value& left, const Value& right);
  std::optional<Value> divide_quotient(const Op& op, const Value& value, std::uint64_t operand);
  std::optional<Value> compare_addresses(const Op& op, const Value& a, const Value& b);
  std::optional<Value> offset_from_buffer(Value address);

  // collective.cpp
  Value reduce_block(const Op& op, std::vector<Value>& inputs, const ThreadSet* active);
  Value across_warp(const Op& op, std::vector<Value>& inputs, const ThreadSet* active);

  std::uint32_t threads_;
  BlockRange blocks_;
  Shrinking shrinking_;
  bool lost_precision_ = false;
  std::uint64_t effort_ = 0;
  Allowance allowance_;
  std::vector<Value> inputs_;
};

/// What a division, remainder or right shift divides by; 0 unless that is a positive number below 2^63.
std::int64_t divisor_of(const Op& op, std::uint64_t operand);

/// The threads that a barrier counts in a block of this many: whole warps.
inline std::uint32_t counted_threads(std::uint32_t threads) {
  return (threads + kWarpSize - 1) / kWarpSize * kWarpSize;
}

}  // namespace ptxtune::gate
