#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "search/covariance.hpp"
#include "search/translation.hpp"

namespace ptxtune::search {

/// The merit that one earlier run gives each point of a space: what it measured there, or else what a Gaussian process
/// over its results predicts.
class MeritMap {
 public:
  /// `run` has points.
  MeritMap(const std::vector<Dimension>& dimensions, Translation run);
  /// The process points into the features.
  MeritMap(const MeritMap&) = delete;
  MeritMap& operator=(const MeritMap&) = delete;

  [[nodiscard]] const Translation& run() const { return run_; }
  /// From 0 to 1. The first point that the run did not measure fits the process.
  float merit(space::Point point);

 private:
  struct Process {
    Covariance covariance;
    FeatureTable rows;
    std::vector<float> influences;  ///< Of each row on a prediction, in merits.
    float level = 0;                ///< The prediction far from every row.
  };

  [[nodiscard]] Process fitted() const;

  Translation run_;
  std::vector<Feature> features_;
  std::unordered_map<space::Point, float, space::PointHash> measured_;
  std::optional<Process> process_;
};

}  // namespace ptxtune::search
