#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "formats/plan_files.hpp"
#include "supervisor/assembly_queue.hpp"
#include "supervisor/candidate_table.hpp"
#include "supervisor/feed_link.hpp"
#include "supervisor/run.hpp"

namespace ptxtune::supervisor {

/// Brings a plan's candidates into the table: all at once from a file, or as `tune` feeds them.
class PlanSource {
 public:
  explicit PlanSource(const RunRequest& request);

  /// Reads the file, or looks for the feed's Start. True once plan() is there; the feed may also have ended().
  bool open();
  /// Without candidates, and with the settings in force.
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const PlanFolder& folder() const { return folder_; }
  /// The verdict file as far as the plan decides it.
  [[nodiscard]] Verdicts header() const;

  /// Adds the candidates that have arrived. Closes the table after the last.
  void admit(CandidateTable& table, AssemblyQueue& assembly_queue, const DeviceInfo& device);
  [[nodiscard]] bool ended() const { return end_.has_value(); }
  /// True when every candidate that was meant to come has.
  [[nodiscard]] bool whole() const { return end_ && end_->complete; }
  /// The candidates so far, with those that `--shard` or `--only` passed over.
  [[nodiscard]] std::size_t arrived() const { return arrived_; }
  /// Throws InputError when a feed has not brought the candidate of `--only`. A file is checked as it is read.
  void require_fed(const std::string& only) const;
  /// Adds what is only known at the end.
  void add_final_fields(Verdicts& verdicts);

  [[nodiscard]] bool is_fed() const { return feed_.has_value(); }
  /// Does nothing without a feed.
  void tell(const feed::FromRunner& message);

 private:
  struct Arrival {
    Candidate candidate;
    std::string digest;
    CandidateTable::Use use = CandidateTable::Use::kResume;
  };

  void read_file();
  void read_feed();
  void take_plan(Plan plan);
  void arrive(Candidate candidate);

  const RunRequest& request_;
  PlanFolder folder_;
  std::optional<FeedLink> feed_;
  std::mutex telling_;
  Plan plan_;
  MeasureSettings planned_settings_;
  bool open_ = false;
  std::optional<SearchInfo> search_;
  std::optional<feed::End> end_;
  std::string plan_digest_;
  std::string setup_digest_;
  std::string shared_key_;
  std::string released_setup_digest_;
  std::string released_shared_key_;
  std::string entry_;
  std::size_t arrived_ = 0;
  std::vector<Arrival> arrivals_;
  std::vector<Excluded> fed_excluded_;
  std::vector<std::string> fed_ids_;  ///< Only under `--only`.
  std::string fed_digests_;
};

}  // namespace ptxtune::supervisor
