#include "gate/value.hpp"

#include <algorithm>
#include <utility>

namespace ptxtune::gate {

ThreadSet thread_range(std::uint32_t begin, std::uint32_t end) {
  return (~ThreadSet() << begin) & ~(~ThreadSet() << end);
}

std::uint32_t first_thread(const ThreadSet& threads) {
  std::uint32_t thread = 0;
  while (thread + 1 < kMaxThreads && !threads[thread]) ++thread;
  return thread;
}

Value Value::per_thread(std::vector<std::uint64_t> values) {
  auto least = static_cast<std::int64_t>(values.front());
  std::int64_t most = least;
  for (const std::uint64_t value : values) {
    least = std::min(least, static_cast<std::int64_t>(value));
    most = std::max(most, static_cast<std::int64_t>(value));
  }
  Value result = constant(static_cast<std::uint64_t>(least));
  if (least == most) return result;
  if (least != 0) {
    for (std::uint64_t& value : values) value -= result.base;
  }
  result.offsets =
      std::make_shared<Offsets>(Offsets{std::move(values), static_cast<std::uint64_t>(most) - result.base});
  return result;
}

Value either(const Value& a, const Value& b) {
  if (a.kind == Value::Kind::kUnset) return b;
  if (b.kind == Value::Kind::kUnset) return a;
  if (a.is_exact() && b.is_exact() && a.base == b.base && a.slopes == b.slopes && a.term == b.term &&
      a.factor == b.factor) {
    if (a.offsets == b.offsets || (a.offsets && b.offsets && a.offsets->of_thread == b.offsets->of_thread)) return a;
  }
  const bool blames_b = a.origin == nullptr || (a.is_uniform() && !b.is_uniform());
  return Value::unknown(a.is_uniform() && b.is_uniform(), blames_b ? b.origin : a.origin);
}

ThreadSet threads_where(const Value& predicate) {
  if (!predicate.offsets) return predicate.base % 2 == 1 ? ~ThreadSet() : ThreadSet();
  ThreadSet threads;
  const std::vector<std::uint64_t>& offsets = predicate.offsets->of_thread;
  for (std::size_t first = 0; first < offsets.size(); first += 64) {
    std::uint64_t word = 0;
    for (std::size_t t = std::min(first + 64, offsets.size()); t-- > first;)
      word = 2 * word + (predicate.base + offsets[t]) % 2;
    if (word != 0) threads |= ThreadSet(word) << first;
  }
  return threads;
}

}  // namespace ptxtune::gate
