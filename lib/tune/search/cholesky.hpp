#pragma once

#include <cstddef>
#include <vector>

namespace ptxtune::search {

/// The lower triangular factor L of a covariance matrix that grows by one row and column at a time.
class Cholesky {
 public:
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  void truncate(std::size_t size);

  /// `covariances` are with the earlier rows. `floor` is the least variance that the new row keeps given those, which
  /// holds rounding errors off.
  void add_row(const std::vector<float>& covariances, float variance, float floor);

  /// x with L x = b, padded with zeros.
  [[nodiscard]] std::vector<float> solve(const std::vector<float>& b) const;
  /// Element `row` of that x, given b's and x's earlier ones.
  [[nodiscard]] float solve_next(std::size_t row, float b, const float* x) const;
  /// x with L L' x = b, padded with zeros.
  [[nodiscard]] std::vector<float> solve_both(const std::vector<float>& b) const;

 private:
  std::vector<std::vector<float>> rows_;  ///< Without the diagonal, padded with zeros.
  std::vector<float> inverse_diagonal_;
};

}  // namespace ptxtune::search
