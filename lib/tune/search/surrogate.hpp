#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "search/cholesky.hpp"
#include "search/covariance.hpp"
#include "search/features.hpp"

namespace ptxtune::search {

/// A Gaussian process over the scores, with its predictions for a list of candidates kept up to date. Observing one
/// more point costs one dot product a candidate, not a new solve.
class Surrogate {
 public:
  /// `capacity` bounds the observed and the supposed points together.
  Surrogate(const std::vector<Feature>& features, Covariance covariance, std::size_t capacity);

  /// Forgets every supposed point. set_scores() must follow before any prediction.
  void observe(const space::Point& point);
  /// One for each observed point; ranks change as points come, so all are given each time.
  void set_scores(const std::vector<float>& scores);
  /// Supposes that a pending point turns out as predicted: no mean moves, but the doubt around it shrinks.
  void suppose(const space::Point& point);
  [[nodiscard]] bool full() const { return factor_.size() == capacity_; }

  /// The lowest score, observed or supposed.
  [[nodiscard]] float best_score() const { return best_score_; }

  /// Candidates are numbered in order.
  void add_candidate(const space::Point& point);
  [[nodiscard]] float mean(std::size_t candidate) const { return means_[candidate]; }
  [[nodiscard]] float deviation(std::size_t candidate) const {
    return std::sqrt(std::max(variances_[candidate], 1e-6F));
  }

 private:
  void add_row(const space::Point& point);
  void forget_supposed();
  float* projection(std::size_t candidate) { return &projections_[candidate * stride_]; }

  Covariance covariance_;
  std::size_t capacity_;
  std::size_t stride_;
  std::size_t observed_ = 0;  ///< The rows after these are supposed.
  FeatureTable rows_;
  Cholesky factor_;
  std::vector<float> expected_scores_;  ///< By the trends alone, for each observed point.
  std::vector<float> whitened_scores_;  ///< Without what was expected.
  float best_score_ = std::numeric_limits<float>::infinity();
  FeatureTable candidates_;
  std::vector<float> projections_;  ///< For each candidate, x with L x = its covariances with the rows.
  std::vector<float> expected_means_;
  std::vector<float> means_;
  std::vector<float> variances_;
};

}  // namespace ptxtune::search
