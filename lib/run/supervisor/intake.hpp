#pragma once

#include <deque>
#include <optional>
#include <string>

#include "formats/results.hpp"
#include "supervisor/plan_source.hpp"
#include "supervisor/run.hpp"

namespace ptxtune::supervisor {

/// What a run is to measure: a PlanSource for each problem, from the plan's files or from a tuner.
class Intake {
 public:
  /// Reads the files.
  explicit Intake(const RunRequest& request);
  Intake(const RunRequest& request, feed::Open open, FeedLink& feed);

  /// Takes what the feed has brought.
  void read(AssemblyQueue& assembly_queue);
  [[nodiscard]] bool is_fed() const { return feed_ != nullptr; }
  /// True when nothing more will come.
  [[nodiscard]] bool ended() const { return end_.has_value(); }
  /// True when everything that was meant to come has.
  [[nodiscard]] bool whole() const { return end_ && end_->complete; }

  [[nodiscard]] const PlanList& plans() const { return plans_; }
  std::deque<PlanSource>& sources() { return sources_; }

  /// Throws InputError when no problem has this candidate.
  void require_candidate(const std::string& only) const;

 private:
  void take(feed::ToRunner message, AssemblyQueue& assembly_queue);

  const RunRequest& request_;
  Fd folder_lock_;  ///< Keeps planners out. A tuner does that itself.
  FeedLink* feed_ = nullptr;
  PlanList plans_;
  std::deque<PlanSource> sources_;
  std::optional<feed::End> end_;
};

}  // namespace ptxtune::supervisor
