#pragma once

#include "workloads/resident/program.hpp"

/// The parts of an op that speak of its input's columns.
namespace ptxtune::resident {

/// A join's columns are called "input.column"; the input's name may be left out where only one column matches.
u32 read_column(const Node& node, const Variable& input);

/// "x != y" or "weight < n + 1". Each side is a column or an expression over `[problem]`.
Comparison read_comparison(const Node& node, const Variable& input, const Constants& problem);

struct Projected {
  Expression expression;
  ColumnType type;
  std::string name;
};

/// A column, or a constant such as 7, "7:u64" or "n + 1". An untyped constant has type `wanted`.
Projected read_projected(const Node& node, const Variable& input, const Constants& problem, ColumnType wanted);

}  // namespace ptxtune::resident
