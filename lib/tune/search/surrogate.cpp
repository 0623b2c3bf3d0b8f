#include "search/surrogate.hpp"

#include <algorithm>
#include <utility>

#include "search/lanes.hpp"

namespace ptxtune::search {

Surrogate::Surrogate(const std::vector<Feature>& features, Covariance covariance, std::size_t capacity)
    : covariance_(std::move(covariance)),
      capacity_(capacity),
      stride_(padded(capacity)),
      rows_(features),
      candidates_(features) {}

void Surrogate::observe(const space::Point& point) {
  forget_supposed();
  add_row(point);
  expected_scores_.push_back(covariance_.expected(point, rows_));
  ++observed_;
}

void Surrogate::set_scores(const std::vector<float>& scores) {
  forget_supposed();
  best_score_ = std::numeric_limits<float>::infinity();
  std::vector<float> surprises = scores;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    best_score_ = std::min(best_score_, scores[row]);
    surprises[row] -= expected_scores_[row];
  }
  whitened_scores_ = factor_.solve(surprises);
  for (std::size_t c = 0; c < means_.size(); ++c)
    means_[c] = expected_means_[c] + dot(projection(c), whitened_scores_.data(), observed_);
}

void Surrogate::suppose(const space::Point& point) {
  const std::vector<float> solved = factor_.solve(covariance_.with(point, rows_));
  best_score_ = std::min(best_score_,
                         covariance_.expected(point, rows_) + dot(solved.data(), whitened_scores_.data(), observed_));
  add_row(point);
}

void Surrogate::add_candidate(const space::Point& point) {
  const std::vector<float> solved = factor_.solve(covariance_.with(point, rows_));
  projections_.resize(projections_.size() + stride_);
  std::copy(solved.begin(), solved.end(), projection(candidates_.size()));
  candidates_.add(point);
  expected_means_.push_back(covariance_.expected(point, rows_));
  means_.push_back(expected_means_.back() + dot(solved.data(), whitened_scores_.data(), observed_));
  variances_.push_back(covariance_.variance(point, rows_) - dot(solved.data(), solved.data(), factor_.size()));
}

void Surrogate::add_row(const space::Point& point) {
  const std::size_t row = factor_.size();
  factor_.add_row(covariance_.with(point, rows_), covariance_.variance(point, rows_) + covariance_.noise,
                  covariance_.noise);
  rows_.add(point);
  const std::vector<float> covariances = covariance_.with(point, candidates_);
  for (std::size_t c = 0; c < candidates_.size(); ++c) {
    const float element = projection(c)[row] = factor_.solve_next(row, covariances[c], projection(c));
    variances_[c] -= element * element;
  }
}

void Surrogate::forget_supposed() {
  if (factor_.size() == observed_) return;
  for (std::size_t c = 0; c < candidates_.size(); ++c)
    for (std::size_t row = observed_; row < factor_.size(); ++row)
      variances_[c] += projection(c)[row] * projection(c)[row];
  factor_.truncate(observed_);
  rows_.truncate(observed_);
}

}  // namespace ptxtune::search
