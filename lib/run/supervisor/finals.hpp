#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "formats/run_options.hpp"
#include "supervisor/evidence.hpp"
#include "supervisor/hazards.hpp"
#include "supervisor/race.hpp"

namespace ptxtune::supervisor {

/// The race's track on a real GPU, and the audits of those that could win.
class Finals : public Track {
 public:
  Finals(DeviceRunner& runner, CandidateTable& table, Evidence& evidence, Hazards& hazards, const Budget& budget,
         std::string_view objective, const RunOptions& options);

  /// The winner. With `only`, that candidate alone is sampled, and none is named.
  std::optional<std::string> run_race(const MeasureSettings& settings, const std::optional<std::string>& only,
                                      RaceLimits limits);
  /// True when the cache is cold and a candidate that could win keeps lines in it, so that only a race compares fairly.
  [[nodiscard]] bool flushes_by_reading() const { return flush_ == Flush::kRead; }
  /// The one that wins as the verdicts stand.
  [[nodiscard]] std::optional<std::string> fastest() const { return first_by(objective_); }
  /// Audits the winner unless it has been, however little time is left. False when it fell.
  bool confirm(const std::string& winner);
  /// The same for one that only stands in, and may be slow.
  bool confirm_briefly(const std::string& id);
  /// Gives a candidate that missed the final fresh samples, batched like the winner's, so that the two compare. False
  /// when it needs none, or there is no room for them.
  bool time_beside(const std::string& id, const std::string& winner);
  /// Gives a candidate that missed the final a finalist's samples. Out of time it gets the fewest, if those are quick.
  void time_in_full(const std::string& id);
  /// Audits the winner's ties and the other finalists that have not been, fastest first, while there is time.
  /// Of a handful of candidates it audits all but the very slow, so that no status depends on which of them reached the
  /// final.
  void audit_runners_up(const std::string& winner);

  /// Runs the candidate once more, checks it, and saves its outputs. False when it failed this time.
  bool save_outputs(const std::string& id, const std::filesystem::path& folder);

  /// In the order in which the user listed them.
  [[nodiscard]] std::vector<Verdict*> field() const;
  /// Empty when the candidate failed, which is then its verdict.
  std::optional<worker::Outcome> run_job(const std::string& id, worker::Job job);

  std::optional<Turn> sample(Verdict& candidate, std::uint32_t samples, std::uint32_t batch) override;
  void expect_audit(const Verdict& candidate) override;
  bool recheck(Verdict& candidate, bool leader) override;
  double now() override { return budget_.elapsed(); }
  bool out_of_budget() override { return !budget_.allows_racing(); }

 private:
  bool confirm(const std::string& id, worker::Effort effort);
  bool audit(CandidateTable::Entry& entry, worker::Effort effort);
  /// Settles whether what it keeps depends on an input that never varied. Gives its verdict if so.
  std::optional<Verdict> try_memory(const Candidate& candidate, const worker::Findings& signs);
  [[nodiscard]] std::optional<std::string> first_by(std::string_view metric) const;

  DeviceRunner& runner_;
  CandidateTable& table_;
  Evidence& evidence_;
  Hazards& hazards_;
  const Budget& budget_;
  std::string objective_;
  bool is_for_winner_only_;
  std::size_t expected_audits_ = 0;
  std::unordered_map<std::string, CandidateTable::Entry*> entries_;
  Flush flush_ = Flush::kWrite;  ///< Of all turns.
  std::unordered_set<std::string> sampled_;
};

}  // namespace ptxtune::supervisor
