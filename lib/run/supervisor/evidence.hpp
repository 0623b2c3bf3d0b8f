#pragma once

#include <optional>
#include <vector>

#include "supervisor/device_runner.hpp"

namespace ptxtune::supervisor {

/// Chooses the inputs on which one problem's candidates are tried, so that its check could fail.
///
/// The harder sets serve wherever their outputs are known. Where some expected output is blank on all of those, that
/// is zero, NaN or untouched, the livelier ones are added. So is the milder of them where given floats are all alike.
/// If even then all are blank, agreeing with them proves nothing.
class Evidence {
 public:
  Evidence(DeviceRunner& runner, CandidateTable& table) : runner_(runner), table_(table) {}

  /// The sets besides the planned one on which a candidate can be checked. It must have run through.
  std::vector<InputSet> inputs(const Candidate& candidate);
  /// True when every expected output is blank on all of those.
  bool is_blank(const Candidate& candidate);
  /// Where nothing says what other inputs should give, candidates can only be compared with each other on them.
  [[nodiscard]] std::vector<InputSet> inputs_among_peers(const Candidate& candidate) const;

  /// For blank outputs, once the candidates that are `ok` have been compared on other inputs if they could be. Empty
  /// when the outputs are an answer all the same.
  std::optional<Doubt> doubt_of_blank();

 private:
  void gather(const Candidate& candidate);
  std::vector<worker::Survey> survey(const Candidate& candidate, worker::Basis basis);
  /// True when its own outputs are not blank on some set of inputs.
  bool shows_something(const Candidate& candidate);
  /// True when some input changes its outputs.
  bool responds(const Candidate& candidate);

  DeviceRunner& runner_;
  CandidateTable& table_;
  std::optional<std::size_t> reference_number_;  ///< That the rest was gathered for.
  std::vector<InputSet> inputs_;
  bool is_blank_ = false;
  bool clears_ = false;  ///< The planned outputs are zeros, written over something else.
};

}  // namespace ptxtune::supervisor
