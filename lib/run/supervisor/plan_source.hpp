#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/plan_files.hpp"
#include "formats/results.hpp"
#include "formats/run_options.hpp"
#include "supervisor/assembly_queue.hpp"
#include "supervisor/candidate_table.hpp"
#include "supervisor/feed_link.hpp"

namespace ptxtune::supervisor {

/// Brings one problem's candidates into its table: all at once from a file, or as a tuner feeds them.
class PlanSource {
 public:
  struct Feed {
    Plan head;
    SearchInfo search;
    FeedLink& link;
  };

  /// Reads the problem's file.
  PlanSource(const PlanList& plans, std::size_t problem, const RunOptions& options);
  PlanSource(const PlanList& plans, std::size_t problem, const RunOptions& options, Feed feed);

  void take(feed::Measure measure);
  void take(Excluded excluded) { fed_excluded_.push_back(std::move(excluded)); }
  void take(feed::Ending /*ending*/) { is_ending_ = true; }
  void take(feed::End end) { end_ = end; }

  [[nodiscard]] std::size_t problem() const { return problem_; }
  /// Without candidates, and with the settings in force.
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const PlanFolder& folder() const { return folder_; }
  /// The verdict file as far as the plan decides it.
  [[nodiscard]] Verdicts header() const;

  /// Adds the candidates that have arrived. Closes the table after the last.
  void admit(CandidateTable& table, AssemblyQueue& assembly_queue, const DeviceInfo& device);
  /// True when every candidate that was meant to come has.
  [[nodiscard]] bool whole() const { return end_ && end_->complete; }
  /// The candidates so far, with those that `--shard` or `--only` passed over.
  [[nodiscard]] std::size_t arrived() const { return arrived_; }
  /// Their IDs, which are kept only under `--only`.
  [[nodiscard]] const std::vector<std::string>& ids() const { return ids_; }
  [[nodiscard]] std::vector<Excluded> excluded() const;
  /// Gives the table the plan's order. That moves its entries, so its queue must be done with.
  void put_in_order(CandidateTable& table);
  /// Adds what is only known at the end.
  void add_final_fields(Verdicts& verdicts);

  /// These do nothing without a feed.
  void tell(const Verdict& verdict);
  void tell(feed::Owing owing);

 private:
  struct Fed {
    std::string id;
    std::string digest;
  };
  struct Arrival {
    Candidate candidate;
    std::string digest;
    CandidateTable::Use use = CandidateTable::Use::kResume;
  };

  void take_plan(Plan plan);
  void arrive(Candidate candidate, std::size_t overtaken_by);

  std::filesystem::path file_;
  std::size_t problem_;
  const RunOptions& options_;
  FeedLink* feed_ = nullptr;
  PlanFolder folder_;
  Plan plan_;
  MeasureSettings planned_settings_;
  bool is_ending_ = false;
  std::optional<SearchInfo> search_;
  std::optional<feed::End> end_;
  std::string plan_digest_;
  std::string setup_digest_;
  std::string shared_key_;
  std::string entry_;
  std::size_t arrived_ = 0;
  std::vector<Arrival> arrivals_;
  std::vector<Excluded> fed_excluded_;
  std::vector<std::string> ids_;
  std::vector<Fed> fed_;  ///< In the plan's order.
  bool is_shuffled_ = false;
};

}  // namespace ptxtune::supervisor
