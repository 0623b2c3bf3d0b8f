#include "workloads/resident/reference_ops.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace ptxtune::resident {
namespace {

using HostRow = std::span<const u64>;

bool precedes(HostRow a, HostRow b) { return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end()); }

bool holds(const Comparison& test, HostRow row) {
  const u64 left = test.left_kind == TermKind::kColumn ? row[test.left_column] : test.left_constant;
  const u64 right = test.right_kind == TermKind::kColumn ? row[test.right_column] : test.right_constant;
  switch (test.op) {
    case Relop::kEqual:
      return left == right;
    case Relop::kNotEqual:
      return left != right;
    case Relop::kLess:
      return left < right;
    case Relop::kLessEqual:
      return left <= right;
    case Relop::kGreater:
      return left > right;
    case Relop::kGreaterEqual:
      return left >= right;
  }
  return false;
}

/// Calls `visit(left row, matches)`, where each match is a right row's number.
template <typename Visit>
void match_keys(const Rows& left, const Rows& right, std::span<const KeyPair> keys, const Visit& visit) {
  std::map<std::vector<u64>, std::vector<std::size_t>> index;
  std::vector<u64> key(keys.size());
  for (std::size_t row = 0; row < right.count; ++row) {
    std::ranges::transform(keys, key.begin(), [&](const KeyPair& pair) { return right[row][pair.right]; });
    index[key].push_back(row);
  }
  for (std::size_t row = 0; row < left.count; ++row) {
    std::ranges::transform(keys, key.begin(), [&](const KeyPair& pair) { return left[row][pair.left]; });
    visit(left[row], std::span<const std::size_t>(index[key]));
  }
}

void add_unless_repeated(Rows& sorted, HostRow row) {
  if (sorted.count == 0 || precedes(sorted[sorted.count - 1], row)) sorted.add(row);
}

}  // namespace

Rows filter_rows(const Rows& input, std::span<const Comparison> tests) {
  Rows result{input.arity};
  for (std::size_t row = 0; row < input.count; ++row) {
    const auto passes = [&](const Comparison& test) { return holds(test, input[row]); };
    if (std::all_of(tests.begin(), tests.end(), passes)) result.add(input[row]);
  }
  return result;
}

Rows project_rows(const Rows& input, std::span<const Expression> terms) {
  Rows result{terms.size(), input.count};
  result.cells.reserve(result.arity * result.count);
  for (std::size_t row = 0; row < input.count; ++row) {
    for (const Expression& term : terms) {
      const u64 value = term.kind == TermKind::kColumn ? input[row][term.column] : term.constant;
      result.cells.push_back(term.width == 4 ? static_cast<u32>(value) : value);
    }
  }
  return result;
}

u64 count_pairs(const Rows& left, const Rows& right, std::span<const KeyPair> keys) {
  u64 pairs = 0;
  match_keys(left, right, keys, [&](HostRow, auto matches) { pairs += matches.size(); });
  return pairs;
}

Rows join_rows(const Rows& left, const Rows& right, std::span<const KeyPair> keys) {
  Rows result{left.arity + right.arity};
  match_keys(left, right, keys, [&](HostRow row, auto matches) {
    for (const auto& match : matches) {
      result.cells.insert(result.cells.end(), row.begin(), row.end());
      result.add(right[match]);
    }
  });
  return result;
}

Rows semi_join_rows(const Rows& left, const Rows& right, std::span<const KeyPair> keys, bool negated) {
  Rows result{left.arity};
  match_keys(left, right, keys, [&](HostRow row, auto matches) {
    if (matches.empty() == negated) result.add(row);
  });
  return result;
}

Rows sorted_rows(const Rows& input) {
  std::vector<std::size_t> order(input.count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return precedes(input[a], input[b]); });
  Rows result{input.arity};
  result.cells.reserve(input.cells.size());
  for (const std::size_t row : order) result.add(input[row]);
  return result;
}

bool is_sorted(const Rows& rows) {
  for (std::size_t row = 1; row < rows.count; ++row) {
    if (precedes(rows[row], rows[row - 1])) return false;
  }
  return true;
}

Rows union_rows(const Rows& a, const Rows& b) {
  Rows result{a.arity};
  result.cells.reserve(a.cells.size() + b.cells.size());
  for (std::size_t i = 0, j = 0; i < a.count || j < b.count;) {
    const bool from_a = j == b.count || (i < a.count && precedes(a[i], b[j]));
    add_unless_repeated(result, from_a ? a[i++] : b[j++]);
  }
  return result;
}

Rows diff_rows(const Rows& a, const Rows& b) {
  Rows result{a.arity};
  for (std::size_t i = 0, j = 0; i < a.count; ++i) {
    while (j < b.count && precedes(b[j], a[i])) ++j;
    if (j == b.count || precedes(a[i], b[j])) add_unless_repeated(result, a[i]);
  }
  return result;
}

}  // namespace ptxtune::resident
