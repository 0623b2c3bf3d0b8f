#include "workloads/resident/reference/row_ops.hpp"

namespace ptxtune::resident::cpu {
namespace {

bool holds(const Comparison& test, Row row) {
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

u64 constant_of(const Expression& term) { return term.width == 4 ? static_cast<u32>(term.constant) : term.constant; }

}  // namespace

void filter_into(RowStore& result, const Table& input, std::span<const Comparison> tests, Budget& budget) {
  for_each_batch(input, budget, [&](Rows& batch) {
    for (const Comparison& test : tests) {
      budget.spend(batch.count);
      keep_if(batch, [&](std::size_t row) { return holds(test, batch[row]); });
    }
    result.append(batch);
  });
}

void project_into(RowStore& result, const Table& input, std::span<const Expression> terms, Budget& budget) {
  Rows made{terms.size()};
  for_each_batch(input, budget, [&](const Rows& batch) {
    made.count = batch.count;
    made.cells.clear();
    for (std::size_t row = 0; row < batch.count; ++row) {
      for (const Expression& term : terms)
        made.cells.push_back(term.kind == TermKind::kColumn ? batch[row][term.column] : constant_of(term));
    }
    result.append(made);
  });
}

Pairs project_pairs(Pairs pairs, std::span<const Expression> terms, const Schema& schema) {
  const std::vector<Pairs::Term> columns = std::exchange(pairs.terms, {});
  for (const Expression& term : terms)
    pairs.terms.push_back(term.kind == TermKind::kColumn ? columns[term.column]
                                                         : Pairs::Term{.value = constant_of(term)});
  pairs.schema = schema;
  return pairs;
}

}  // namespace ptxtune::resident::cpu
