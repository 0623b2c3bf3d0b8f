#pragma once

#include <optional>
#include <vector>

#include "supervisor/election_rules.hpp"
#include "supervisor/hazards.hpp"

namespace ptxtune::supervisor {

struct Voter {
  const Candidate* candidate = nullptr;
  CandidateTable::Entry* entry = nullptr;  ///< Null for a reference that is not among the run's candidates.
  bool is_vetted = false;
  bool is_out = false;
};

/// The questions that an election puts to single configurations, on the GPU. One that shows a fault of its own in
/// answering is failed for it, and is out.
class Ballot {
 public:
  Ballot(DeviceRunner& runner, CandidateTable& table, Hazards& hazards, worker::Effort effort)
      : runner_(runner), table_(table), hazards_(hazards), effort_(effort) {}

  /// Its verdict if its outputs differ from those of `basis`.
  std::optional<Verdict> objection(Voter& voter, worker::Basis basis);
  /// Makes its outputs on these inputs, and on the planned ones, those of kPeerBasis. Returns the sets that it could.
  std::vector<InputSet> take_as_peer(Voter& voter, const std::vector<InputSet>& sets);
  /// Looks for a result that depends on poison or timing.
  void vet(Voter& voter);
  /// True when the outputs of `basis` hold NaN, though the inputs are finite.
  bool has_nans(const Voter& voter, worker::Basis basis);
  /// To single elements of each of these sets.
  std::vector<worker::Response> responses(Voter& voter, const std::vector<InputSet>& sets);
  void disqualify(Voter& voter, Verdict failure);

 private:
  /// For a job that failed otherwise than by disagreeing.
  void take_failure(Voter& voter, InputSet inputs, Verdict failure);

  DeviceRunner& runner_;
  CandidateTable& table_;
  Hazards& hazards_;
  worker::Effort effort_;
  const Candidate* peer_ = nullptr;
};

}  // namespace ptxtune::supervisor
