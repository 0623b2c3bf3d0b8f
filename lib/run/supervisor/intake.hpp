#pragma once

#include <deque>
#include <optional>
#include <string>

#include "supervisor/plan_source.hpp"
#include "supervisor/run.hpp"

namespace ptxtune::supervisor {

/// What a run is to measure: a PlanSource for each problem, from the plan's files or from `tune`.
class Intake {
 public:
  explicit Intake(const RunRequest& request);

  /// Reads the files, or what the feed has brought. True once every problem has its plan.
  bool read();
  [[nodiscard]] bool is_fed() const { return feed_.has_value(); }
  /// True when nothing more will come.
  [[nodiscard]] bool ended() const { return end_.has_value(); }
  /// True when everything that was meant to come has.
  [[nodiscard]] bool whole() const { return end_ && end_->complete; }

  /// Nothing for a single problem.
  [[nodiscard]] const std::optional<SweepPlan>& sweep() const { return sweep_; }
  std::deque<PlanSource>& sources() { return sources_; }

  void announce(const DeviceInfo& device) { feed_.value().send(0, feed::DeviceReady{device}); }
  /// Throws InputError when no problem has this candidate.
  void require_candidate(const std::string& only) const;

 private:
  void add_sources();
  void take(feed::ToRunner message);

  const RunRequest& request_;
  Fd folder_lock_;  ///< Keeps planners out. Under `tune`, that program does.
  std::optional<FeedLink> feed_;
  std::optional<SweepPlan> sweep_;
  std::deque<PlanSource> sources_;
  std::size_t about_ = 0;
  std::optional<feed::End> end_;
};

}  // namespace ptxtune::supervisor
