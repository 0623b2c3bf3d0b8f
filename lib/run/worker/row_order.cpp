#include "worker/row_order.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace ptxtune::worker {
namespace {

/// An integer that ascends as the element does. Both zeros are equal, and so is every NaN, above all numbers.
Bits order_key(const HostColumn& column, std::size_t row, Bits infinity) {
  const std::size_t width = size_of(column.type);
  Bits bits = 0;
  std::memcpy(&bits, column.bytes.data() + row * width, width);
  const Bits sign = Bits{1} << (8 * width - 1);
  if (!is_float(column.type)) return is_signed_integer(column.type) ? bits ^ sign : bits;
  const Bits size = bits & ~sign;
  if (size > infinity) return ~Bits{0};
  return (bits & sign) != 0 ? sign - size : sign + size;
}

}  // namespace

void sort_rows(std::vector<HostColumn>& columns) {
  const std::size_t rows = columns.front().bytes.size() / size_of(columns.front().type);
  std::vector<std::pair<Bits, std::size_t>> order(rows);
  for (std::size_t row = 0; row < rows; ++row) order[row].second = row;
  // From the last column to the first, each sort keeping the order of the one before among equals.
  for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
    const Bits infinity = is_float(column->type) ? to_bits(column->type, HUGE_VAL) : 0;
    for (auto& [key, row] : order) key = order_key(*column, row, infinity);
    std::ranges::stable_sort(order, {}, &std::pair<Bits, std::size_t>::first);
  }
  for (HostColumn& column : columns) {
    const std::size_t width = size_of(column.type);
    std::string sorted(column.bytes.size(), '\0');
    for (std::size_t row = 0; row < rows; ++row)
      std::memcpy(&sorted[row * width], &column.bytes[order[row].second * width], width);
    column.bytes = std::move(sorted);
  }
}

}  // namespace ptxtune::worker
