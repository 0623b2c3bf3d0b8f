#include "workloads/resident/reference/order.hpp"

#include <numeric>

namespace ptxtune::resident::cpu {
namespace {

/// The bits that each column's values take.
std::vector<u32> bits_in_use(const Rows& rows) {
  std::vector<u64> any(rows.arity);
  for (std::size_t row = 0; row < rows.count; ++row) std::ranges::transform(any, rows[row], any.begin(), std::bit_or());
  std::vector<u32> bits(rows.arity);
  std::ranges::transform(any, bits.begin(), [](u64 value) { return static_cast<u32>(std::bit_width(value)); });
  return bits;
}

void radix_sort(std::vector<u64>& words, u32 bits) {
  constexpr u32 kDigitBits = 10;
  std::vector<u64> other(words.size());
  for (u32 shift = 0; shift < bits; shift += kDigitBits) {
    const auto digit = [shift](u64 word) { return word >> shift & ((1U << kDigitBits) - 1); };
    std::vector<std::size_t> starts(1U << kDigitBits);
    for (const u64 word : words) ++starts[digit(word)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const u64 word : words) other[starts[digit(word)]++] = word;
    words.swap(other);
  }
}

/// Each row takes fewer than 64 bits.
void sort_as_words(Rows& rows, const std::vector<u32>& bits, u32 row_bits) {
  std::vector<u64> words(rows.count);
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (std::size_t column = 0; column < rows.arity; ++column)
      words[row] = words[row] << bits[column] | rows[row][column];
  }
  radix_sort(words, row_bits);
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (std::size_t column = rows.arity; column-- > 0; words[row] >>= bits[column])
      rows.cells[row * rows.arity + column] = words[row] & ((u64{1} << bits[column]) - 1);
  }
}

void sort_by_comparing(Rows& rows) {
  std::vector<u32> order(rows.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](u32 a, u32 b) { return std::ranges::lexicographical_compare(rows[a], rows[b]); });
  Rows sorted{rows.arity};
  sorted.cells.reserve(rows.cells.size());
  for (const u32 row : order) sorted.add(rows[row]);
  rows = std::move(sorted);
}

}  // namespace

std::vector<bool> ops_whose_order_shows(const Schedule& schedule) {
  std::vector<bool> shows(schedule.ops.size());
  std::vector<bool> is_wanted(schedule.relations.size());
  for (std::size_t i = schedule.ops.size(); i-- > 0;) {
    const Op& op = schedule.ops[i];
    if (!writes_output(op)) continue;
    shows[i] = is_wanted[op.out] || schedule.relations[op.out].flags != 0;
    is_wanted[op.out] = false;
    if (shows[i] && (op.kind == OpKind::kFilter || op.kind == OpKind::kProject)) is_wanted[op.in0] = true;
  }
  return shows;
}

Rows in_order(const Slice& slice, Budget& budget) {
  constexpr std::size_t kFewRows = 64;
  const Rows& all = slice.store->rows();
  const auto cells = std::span(all.cells).subspan(slice.range.begin * all.arity, slice.range.size() * all.arity);
  budget.allocate(cells.size_bytes());
  Rows rows{all.arity, slice.range.size(), {cells.begin(), cells.end()}};
  if (!slice.is_set()) return rows;
  const std::vector<u32> bits = bits_in_use(rows);
  if (const u32 row_bits = std::reduce(bits.begin(), bits.end()); row_bits < 64 && rows.count > kFewRows) {
    budget.allocate(2 * rows.count * sizeof(u64));
    sort_as_words(rows, bits, row_bits);
  } else {
    budget.spend(2 * rows.count * static_cast<u64>(std::bit_width(rows.count)));
    sort_by_comparing(rows);
  }
  return rows;
}

}  // namespace ptxtune::resident::cpu
