#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "search/covariance.hpp"
#include "search/surrogate.hpp"
#include "search/sweep_ledger.hpp"

namespace ptxtune::search {

/// Predicts speeds at one problem. A Gaussian process learns from that problem's results and those of the problems
/// near it. Its features are the dimensions' and the constants', so it finds out how far results carry.
class Forecast {
 public:
  struct Prospect {
    float doubts_to_win = 0;  ///< The deviations between its expected score and a clear win; lower is better.
    float hopeful_speed = 0;  ///< As a share of the problem's best.
  };

  Forecast(const Ledger& ledger, std::size_t problem);
  Forecast(const Forecast&) = delete;
  Forecast& operator=(const Forecast&) = delete;

  /// For points of the problem's space. The `pending` count as having turned out as predicted.
  std::vector<Prospect> of(const std::vector<const space::Point*>& points, const std::vector<Ledger::Place>& pending);

 private:
  [[nodiscard]] std::vector<Ledger::Place> most_telling() const;
  /// A point of this problem's space, followed by the place of problem `at`.
  [[nodiscard]] space::Point extended(space::Point point, std::size_t at) const;

  const Ledger& ledger_;
  std::size_t problem_;
  std::vector<Feature> features_;
  Covariance covariance_;
  std::size_t fit_at_ = 0;
};

}  // namespace ptxtune::search
