#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "supervisor/device_runner.hpp"

namespace ptxtune::supervisor {

/// Puts candidates through the probes of worker/probes.hpp, and decides what a failure means.
///
/// A hazard that the reference and all configurations share is not made worse by choosing among them, so it is only
/// named. One that some configuration is free of fails those that have it.
class Hazards {
 public:
  Hazards(DeviceRunner& runner, CandidateTable& table) : runner_(runner), table_(table) {}

  /// Gives the candidate's verdict if it has a hazard that is not shared. Else adds the probes, and the shared hazards
  /// that they found, to `audit`. On kPeerBasis, it is compared with itself.
  std::optional<Verdict> probe(const Candidate& candidate, worker::Basis basis, worker::Effort effort, Audit& audit);

 private:
  struct Hazard {
    Probe probe;
    std::optional<worker::Edge> edge;  ///< Of a probe of guards, where one edge is enough to fail it.
    auto operator<=>(const Hazard&) const = default;
    /// Completes "it ...".
    [[nodiscard]] std::string text() const;
  };

  [[nodiscard]] std::vector<worker::Edge> edges_for(Probe probe, const Candidate& candidate) const;
  [[nodiscard]] bool is_known_as_shared(const Hazard& hazard) const;
  /// Tries the edges one at a time.
  Hazard locate(worker::Job job);
  /// In words, with how many were tried; empty when one is free of it.
  std::optional<std::string> sharing_of(const Hazard& hazard, const worker::Job& failed);

  DeviceRunner& runner_;
  CandidateTable& table_;
  std::map<Hazard, std::optional<std::string>> sharing_;
};

}  // namespace ptxtune::supervisor
