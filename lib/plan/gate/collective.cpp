#include <algorithm>

#include "gate/evaluator.hpp"
#include "gate/scalar.hpp"

namespace ptxtune::gate {
namespace {

constexpr std::uint64_t kWholeWarp = 0xFFFF'FFFF;

bool is_shuffle(Code code) { return code >= Code::kShuffleIndex && code <= Code::kShuffleXor; }

std::uint32_t shuffle_source(Code code, std::uint32_t thread, std::uint64_t operand, std::uint64_t clamp) {
  const auto lane = static_cast<int>(thread % kWarpSize);
  const auto step = static_cast<int>(operand % kWarpSize);
  const auto segment = static_cast<int>((clamp >> 8U) % kWarpSize);
  const int bound = (lane & segment) | (static_cast<int>(clamp % kWarpSize) & ~segment);
  int source = (lane & segment) | (step & ~segment);
  if (code == Code::kShuffleUp) source = lane - step;
  if (code == Code::kShuffleDown) source = lane + step;
  if (code == Code::kShuffleXor) source = lane ^ step;
  const bool in_range = code == Code::kShuffleUp ? source >= bound : source <= bound;
  return in_range ? thread - thread % kWarpSize + static_cast<std::uint32_t>(source) : thread;
}

std::uint64_t reduce_threads(const Op& op, const Value& value, std::uint32_t begin, std::uint32_t end) {
  auto result = static_cast<std::int64_t>(extended(value.at(begin), op.type));
  for (std::uint32_t thread = begin + 1; thread < end; ++thread) {
    const auto next = static_cast<std::int64_t>(extended(value.at(thread), op.type));
    if (op.code == Code::kWarpMin || op.code == Code::kBlockMin) {
      result = std::min(result, next);
    } else if (op.code == Code::kWarpMax || op.code == Code::kBlockMax) {
      result = std::max(result, next);
    } else {
      result += op.code == Code::kBallot ? next << (thread - begin) : next;
    }
  }
  return static_cast<std::uint64_t>(result);
}

/// Whether each warp executes as a whole or not at all.
bool whole_warps(const ThreadSet* active, std::uint32_t threads) {
  for (std::uint32_t thread = 0; active != nullptr && thread < threads; ++thread) {
    if ((*active)[thread] != (*active)[thread - thread % kWarpSize]) return false;
  }
  return true;
}

}  // namespace

Value Evaluator::reduce_block(const Op& op, std::vector<Value>& inputs, const ThreadSet* active) {
  const Value& count = inputs.back();
  if (inputs.size() > 1 && !(count.is_constant() && extended(count.base, kWord) == counted_threads(threads_))) {
    return Value::unknown(false, op.site);
  }
  if (threads_ == 0 || active != nullptr || !inputs[0].is_known() || !pin(inputs[0]))
    return Value::unknown(true, op.site);
  spend(threads_);
  return Value::constant(reduce_threads(op, inputs[0], 0, threads_));
}

Value Evaluator::across_warp(const Op& op, std::vector<Value>& inputs, const ThreadSet* active) {
  Value& value = inputs.front();
  const bool keeps_uniform = op.code != Code::kBallot && op.code != Code::kWarpSum;
  if (value.is_uniform() && keeps_uniform) return value;
  const Value& members = inputs.back();
  const std::uint64_t present = threads_ >= kWarpSize ? kWholeWarp : (std::uint64_t{1} << threads_) - 1;
  if (threads_ == 0 || !members.is_constant() || (members.base & present) != present ||
      !whole_warps(active, threads_)) {
    return Value::unknown(false, op.site);
  }
  const bool one_warp = threads_ <= kWarpSize;
  if (!is_shuffle(op.code)) {
    if (!value.is_known() || !pin(value)) {
      return Value::unknown(one_warp || (value.is_uniform() && threads_ % kWarpSize == 0), op.site);
    }
    std::uint64_t result = 0;
    return map_threads(false, [&](std::uint32_t thread) {
      if (thread % kWarpSize == 0) result = reduce_threads(op, value, thread, std::min(thread + kWarpSize, threads_));
      return result;
    });
  }
  if (!inputs[1].is_known() || !inputs[2].is_known() || !pin(inputs[1]) || !pin(inputs[2])) {
    return Value::unknown(false, op.site);
  }
  const Value sources = map_threads(false, [&](std::uint32_t thread) {
    return shuffle_source(op.code, thread, inputs[1].at(thread), inputs[2].at(thread));
  });
  if (sources.base + sources.spread() >= threads_) return Value::unknown(false, op.site);
  if (!value.is_known()) return Value::unknown(sources.is_uniform(), value.origin);
  Value result =
      map_threads(false, [&](std::uint32_t t) { return value.at(static_cast<std::uint32_t>(sources.at(t))); });
  result.slopes = value.slopes;
  return result;
}

}  // namespace ptxtune::gate
