#include "workloads/resident/rules/souffle/values.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ptxtune::resident::rules::souffle {

std::string_view kind_name(ValueKind kind) {
  if (kind == ValueKind::kSymbol) return "symbol";
  return kind == ValueKind::kNumber ? "number" : "unsigned";
}

bool holds(ValueKind kind, std::int64_t number) {
  return kind == ValueKind::kNumber ? std::in_range<std::int32_t>(number) : std::in_range<std::uint32_t>(number);
}

std::string_view range_text(ValueKind kind) {
  return kind == ValueKind::kNumber ? "a number is from -2147483648 to 2147483647"
                                    : "an unsigned is from 0 to 4294967295";
}

u64 Values::add_symbol(std::string_view text) {
  if (const auto known = codes_.find(text); known != codes_.end()) return known->second;
  const auto code = static_cast<u32>(symbols_.size());
  codes_.emplace(symbols_.emplace_back(text), code);
  return code;
}

u64 Values::add_number(ValueKind kind, std::int64_t number) {
  if (kind == ValueKind::kNumber) least_number_ = std::min(least_number_, number);
  return static_cast<u64>(number);
}

Legend Values::settle() {
  std::vector<u32> order(symbols_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [this](u32 a, u32 b) { return symbols_[a] < symbols_[b]; });
  Legend legend{least_number_};
  ranks_.resize(order.size());
  for (u32 rank = 0; rank < order.size(); ++rank) {
    ranks_[order[rank]] = rank;
    (legend.symbols += symbols_[order[rank]]) += '\0';
  }
  return legend;
}

u64 Values::stored(ValueKind kind, u64 code) const {
  if (kind == ValueKind::kSymbol) return ranks_[code];
  return kind == ValueKind::kNumber ? code - static_cast<u64>(least_number_) : code;
}

}  // namespace ptxtune::resident::rules::souffle
