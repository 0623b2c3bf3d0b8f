#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/progress.hpp"
#include "formats/results.hpp"
#include "protocol/budget.hpp"
#include "tuner/compilations.hpp"
#include "tuner/lane.hpp"
#include "tuner/proposals.hpp"
#include "tuner/tuner.hpp"

namespace ptxtune::tune {

/// One spec's way through a Tuner: proposals are compiled, put in order, added to the plan and fed to the runner.
/// All but the news belongs to the calling thread.
class Job {
 public:
  struct Means {
    planner::Pool& compilers;
    News& news;
    planner::MakeBlueprint make_blueprint;
    RunnerLink* runner = nullptr;
  };

  /// Locks the folder. All three must outlive it.
  Job(const spec::Problems& problems, const Options& options, Means means);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// Call one of these, once: the first with a runner, the second without.
  Tuned tune();
  std::vector<Plan> plan();

 private:
  /// Until the last candidate is in its plan, the budget ends or the runner does.
  void compile();
  /// False when the runner ended first.
  bool begin_planner();
  void open();
  void propose();
  void compile_ahead();
  void feed_compiled();
  void add(std::size_t problem, planner::Built built, std::size_t overtaken_by);
  [[nodiscard]] Lane::Rule rule_of(std::size_t problem) const;
  [[nodiscard]] bool all_added() const { return proposals_.finished() && added_ == proposed_; }

  /// Waits briefly for news, and keeps the progress line and plan.json up to date.
  void attend();
  void take(Compiled compiled);
  void take(const feed::FromRunner& message);
  void take(RunnerGone gone);
  void send(const feed::ToRunner& message) const;
  void save_plans();
  void stop_runner(int signal);
  void await_runner();

  const spec::Problems& problems_;
  const Options& options_;
  Means with_;
  Budget budget_;
  SweepPlan listed_;
  RunFiles files_;
  planner::OutputFolder folder_;
  Proposals proposals_;
  std::optional<planner::Planner> planner_;
  std::optional<Compilations> compilations_;
  std::optional<Progress> progress_;
  std::vector<Plan> plans_;  ///< By problem, as are the next two. Empty until the job is open.
  std::vector<Lane> lanes_;
  std::vector<std::optional<double>> best_;
  std::set<std::size_t> stirred_;  ///< The problems whose lanes may have something to let through.

  std::uint64_t proposed_ = 0;
  std::uint64_t compiled_ = 0;
  std::uint64_t added_ = 0;
  std::optional<std::uint64_t> saved_;  ///< How many of the added are in plan.json.
  Clock::time_point next_save_;
  bool told_of_ending_ = false;
  bool runner_accepted_ = false;  ///< It has answered, so it does not refuse the output file.
  bool runner_stopped_ = false;
  std::optional<feed::Closed> closed_;
};

}  // namespace ptxtune::tune
