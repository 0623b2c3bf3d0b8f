#include "search/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/lanes.hpp"

namespace ptxtune::search {

void Cholesky::truncate(std::size_t size) {
  rows_.resize(size);
  inverse_diagonal_.resize(size);
}

void Cholesky::add_row(const std::vector<float>& covariances, float variance, float floor) {
  std::vector<float> row = solve(covariances);
  inverse_diagonal_.push_back(1 / std::sqrt(std::max(variance - dot(row.data(), row.data(), size()), floor)));
  rows_.push_back(std::move(row));
}

std::vector<float> Cholesky::solve(const std::vector<float>& b) const {
  std::vector<float> x(padded(size()));
  for (std::size_t row = 0; row < size(); ++row) x[row] = solve_next(row, b[row], x.data());
  return x;
}

float Cholesky::solve_next(std::size_t row, float b, const float* x) const {
  return (b - dot(rows_[row].data(), x, row)) * inverse_diagonal_[row];
}

std::vector<float> Cholesky::solve_both(const std::vector<float>& b) const {
  std::vector<float> x = solve(b);
  for (std::size_t row = size(); row-- > 0;) {
    x[row] *= inverse_diagonal_[row];
    for (std::size_t column = 0; column < row; ++column) x[column] -= rows_[row][column] * x[row];
  }
  return x;
}

}  // namespace ptxtune::search
