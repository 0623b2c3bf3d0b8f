#include "supervisor/run.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <deque>
#include <exception>
#include <set>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "base/signals.hpp"
#include "formats/kept_code.hpp"
#include "formats/saved_outputs.hpp"
#include "supervisor/coverage.hpp"
#include "supervisor/intake.hpp"
#include "supervisor/other_devices.hpp"
#include "supervisor/problem_run.hpp"
#include "supervisor/results_file.hpp"
#include "supervisor/station.hpp"
#include "supervisor/summary.hpp"

namespace ptxtune::supervisor {
namespace {

/// One job, from opening its files to writing them. All problems share the workers.
class Run {
 public:
  Run(Station& station, const RunRequest& request, Intake& intake, Clock::time_point began)
      : options_(request.options),
        time_(Budget(options_.budget_s, began).for_problems(intake.sources().size())),
        intake_(intake),
        station_(station),
        pool_(station.pool),
        results_(request.output, intake.plans(), options_) {
    station.tick = [this] { tick(); };
    pool_.open_job(options_.idle_processes);
  }

  ExitCode complete() {
    std::exception_ptr failure;
    try {
      start();
      measure();
    } catch (const Stopped&) {
      time_.cut_short();
    } catch (...) {
      failure = std::current_exception();
      time_.cut_short();
    }
    const bool has_winners = started_ && write();
    if (failure) std::rethrow_exception(failure);
    if (caught_signal() != 0) return interrupt_exit_code();
    return has_winners ? ExitCode::kDone : ExitCode::kNo;
  }

 private:
  void start() {
    // The workers are starting meanwhile. Bad input is reported ahead of a machine that could not have run it.
    open_outputs();
    const worker::Ready ready = pool_.ready();
    if (is_for_energy()) require_energy_counter(pool_);
    for (ProblemRun& problem : problems_) problem.begin(ready.device);
    if (!ready.watches_clocks) note("NVML cannot read this GPU, so its clocks and its other users were not watched");
    note_spreading_faults();
    results_.begin();
    started_ = true;
    for (ProblemRun& problem : problems_) problem.attend();
    if (options_.only) check_only(*options_.only);
    if (intake_.is_fed()) return;
    const CandidateTable::Totals all = totals();
    if (all.resumed > 0) log::info("resuming: {} of {} candidates are finished", all.resumed, all.candidates);
    progress_.emplace(all.candidates, time_.budget().deadline(), all.resumed);
  }

  [[nodiscard]] bool is_for_energy() const {
    return intake_.sources().front().plan().measure.objective == Objective::kEnergy;
  }

  void note(const std::string& text) {
    for (ProblemRun& problem : problems_) problem.note(text);
  }

  void note_spreading_faults() {
    if (!pool_.faults_spread() || std::exchange(noted_spreading_faults_, true)) return;
    note(
        "a fault reaches every process on this GPU, as under MPS. Workers start cold after one, and killing a hung "
        "kernel can harm other MPS clients");
  }

  void open_outputs() {
    for (const PlanSource& source : intake_.sources()) {
      if (const auto folder = outputs_folder(source.problem())) require_room_for_outputs(source.plan(), *folder);
    }
    const std::vector<ProblemValues> swept = swept_values(values_of(intake_.plans().sweep.problems));
    warn_if_no_choice(options_.selection, swept.size());
    for (PlanSource& source : intake_.sources()) {
      problems_.emplace_back(
          source, results_.files(), swept[source.problem()],
          ProblemRun::Shared{options_, pool_, station_.assembly_queue, time_, energy_seconds(options_, swept.size())});
    }
  }

  [[nodiscard]] std::optional<fs::path> outputs_folder(std::size_t problem) const {
    return results_.files().outputs_folder(options_.save_outputs, problem);
  }

  /// What `--only` would do to the files is known once every candidate has arrived.
  void check_only(const std::string& id) {
    while (!intake_.ended()) pool_.idle();
    if (!intake_.whole()) return;
    started_ = false;  // A refusal leaves the files as they are.
    intake_.require_candidate(id);
    for (ProblemRun& problem : problems_) problem.check_only(id);
    started_ = true;
  }

  [[nodiscard]] CandidateTable::Totals totals() const {
    CandidateTable::Totals all;
    for (const ProblemRun& problem : problems_) {
      const CandidateTable::Totals own = problem.totals();
      all = {all.candidates + own.candidates, all.finished + own.finished, all.resumed + own.resumed};
      if (problems_.size() == 1) all.best_ms = own.best_ms;  // Those of several problems do not compare.
    }
    return all;
  }

  void tick() {
    if (caught_signal() != 0) throw Stopped{};
    if (!started_) return;
    time_.check();
    note_spreading_faults();
    intake_.read(station_.assembly_queue);
    for (ProblemRun& problem : problems_) problem.attend();
    reckon_what_is_owed();
    if (!progress_) return;
    const CandidateTable::Totals all = totals();
    progress_->show_measured(all.finished, all.best_ms, all.finished == all.candidates);
  }

  /// The seconds that a sweep's audits and probes still take.
  [[nodiscard]] double owed_by_sweep() const {
    if (runners_.size() < 2 || options_.shard || options_.only) return 0;
    double owed_s = 0;
    double longest_s = 0;
    for (std::size_t p = 0; p < runners_.size(); ++p) {
      if (p >= winners_chosen_) owed_s += runners_[p].audit_seconds();
      longest_s = std::max(longest_s, runners_[p].reference_seconds());
    }
    return owed_s + (has_probed_ ? 0 : probing_seconds(runners_.front().plan(), longest_s));
  }

  /// Those, the loops for energy and the counters go past the budget, so all else must end that much sooner.
  void reckon_what_is_owed() {
    constexpr double kNewsS = 0.05;
    constexpr double kOpeningCuptiS = 0.6;
    constexpr double kCountingAProblemS = 0.4;
    if (!options_.budget_s) return;
    const std::size_t count = problems_.size();
    double owed_s = owed_by_sweep();
    if (is_for_energy()) owed_s += energy_seconds(options_, count) * static_cast<double>(count - winners_chosen_);
    if (options_.counters) owed_s += kOpeningCuptiS + kCountingAProblemS * static_cast<double>(count);
    time_.budget().owe(owed_s);
    if (std::abs(owed_s - told_owed_s_) > kNewsS) intake_.sources().front().tell(feed::Owing{told_owed_s_ = owed_s});
  }

  void measure() {
    for (ProblemRun& problem : problems_) runners_.emplace_back(pool_, problem.assignment());
    time_.within_budget([&] { screen(); });
    log::debug("screened");
    const std::size_t count = problems_.size();
    // On all cores at once, and not each when its audit is due.
    if (count > 1 && totals().resumed == 0) std::ranges::for_each(runners_, &DeviceRunner::stagger_leader_ahead);
    // A table's members need time too, after the winners.
    const double kept_back = options_.selection.limits() ? 0.3 * static_cast<double>(count) : 0;
    for (std::size_t p = 0; p < count; winners_chosen_ = ++p) {
      reckon_what_is_owed();
      problems_[p].choose_winner(runners_[p], 1 / (static_cast<double>(count - p) + kept_back));
    }
    log::debug("raced");
    for (bool changed = true; std::exchange(changed, false);) {
      if (!options_.shard && !options_.only) choose_table();
      for (std::size_t p = 0; p < count; ++p)
        changed |= problems_[p].audit_runners_up(1 / static_cast<double>(count - p));
      if (changed || chosen_.empty()) continue;
      for (const std::size_t p : where_to_audit_start(tuned_problems(), chosen_)) changed |= problems_[p].audit_start();
    }
    for (std::size_t p = 0; p < count; ++p) {
      if (const auto folder = outputs_folder(p)) problems_[p].save_outputs(*folder);
      problems_[p].keep_answers();
    }
    keep_code();
    probe_sizes();
    has_probed_ = true;
    reckon_what_is_owed();
    bool spoilt = false;
    for (ProblemRun& problem : problems_) problem.measure_unsafe(spoilt);
    if (options_.counters && spoilt) pool_.replace_worker();
    if (options_.counters && !options_.shard) time_.past_budget([&] { read_counters(); });
    if (!options_.only) return;
    for (ProblemRun& problem : problems_) problem.run_bare(*options_.only);
  }

  void read_counters() {
    for (std::size_t p = 0; p < problems_.size(); ++p) {
      const std::string obstacle = problems_[p].read_counters(chosen_.empty() ? std::nullopt : chosen_[p]);
      if (!obstacle.empty()) return note("cannot read the hardware counters: " + obstacle);
    }
    log::debug("read the counters");
  }

  void screen() {
    const std::uint32_t devices = options_.all_devices && !options_.only ? pool_.found().visible_devices : 1;
    std::vector<Assignment> assignments;
    assignments.reserve(problems_.size());
    for (ProblemRun& problem : problems_) assignments.push_back(problem.assignment());
    OtherDevices others(devices, {std::move(assignments), station_.assembly_queue, time_.budget(),
                                  station_.cubin_folder.path(), pool_.found().device, options_.idle_processes});
    work_through_queues(runners_, pool_, time_.budget(), [&](std::size_t p) {
      if (devices == 1) problems_[p].review_reference(runners_[p]);
    });
    while (!others.done()) pool_.idle();
    for (const std::string& text : others.collect()) note(text);
  }

  /// A member's closer look may change its loss or fail it, so the table is chosen again until it stands.
  void choose_table() {
    std::vector<double> weights;
    for (const PlannedProblem& one : intake_.plans().sweep.problems) weights.push_back(one.weight);
    for (bool changed = true; std::exchange(changed, false);) {
      std::vector<LossById> losses;
      losses.reserve(problems_.size());
      for (ProblemRun& problem : problems_) losses.push_back(problem.losses());
      chosen_ = choose_kernels(losses, weights, options_.selection);
      for (std::size_t p = 0; p < chosen_.size(); ++p) {
        if (const std::optional<std::string>& id = chosen_[p]) changed |= problems_[p].vouch_for(*id);
      }
    }
    log::debug("chose the table");
  }

  std::vector<TunedProblem> tuned_problems() {
    std::vector<TunedProblem> tuned;
    tuned.reserve(problems_.size());
    for (std::size_t p = 0; p < problems_.size(); ++p) tuned.push_back(problems_[p].as_tuned(runners_[p]));
    return tuned;
  }

  /// A launcher cannot do without it, so it goes past the budget as an audit does.
  void probe_sizes() {
    bool all_stand = true;
    for (ProblemRun& problem : problems_) all_stand &= problem.resume_services();
    if (chosen_.empty()) return;
    const std::vector<TunedProblem> tuned = tuned_problems();
    for (const TunedProblem& one : tuned) {
      if (!all_stand) one.services.clear();
    }
    try {
      time_.past_budget([&] { find_services(tuned, chosen_); });
    } catch (const ReferenceFailed& reference) {
      note("no other size was probed, as the reference failed: " + reference.verdict.detail);
    }
  }

  void keep_code() {
    std::set<std::string> members;
    for (const std::optional<std::string>& id : chosen_) {
      if (id) members.insert(*id);
    }
    std::set<std::string> kept;
    for (ProblemRun& problem : problems_) problem.keep_code(members, kept);
    if (!kept.empty()) remove_stale_code();
  }

  /// Only where the folder of code is this plan's alone, and all of the plan is known.
  void remove_stale_code() {
    const bool is_alone = results_.files().verdicts_folder() || intake_.plans().file.filename() == "plan.json";
    if (!is_alone || options_.only) return;
    std::set<std::string> in_use;
    for (ProblemRun& problem : problems_) in_use.merge(problem.ptx_fingerprints());
    remove_other_cubins(problems_.front().code_folder(), in_use);
  }

  /// True when every problem has a winner.
  bool write() {
    std::vector<Verdicts> runs;
    runs.reserve(problems_.size());
    for (ProblemRun& problem : problems_) runs.push_back(problem.write());
    const Results& results = results_.finish(std::move(runs), chosen_);
    log::debug("wrote the verdicts");
    progress_.reset();
    if (!intake_.is_fed())
      std::fputs(closing_summary(results).c_str(), problems_.front().writes_to_stream() ? stderr : stdout);
    return results.has_every_winner();
  }

  const RunOptions& options_;
  Timekeeper time_;
  Intake& intake_;
  Station& station_;
  WorkerPool& pool_;
  ResultsFile results_;
  std::deque<ProblemRun> problems_;
  std::deque<DeviceRunner> runners_;                ///< Of the first GPU, by problem.
  std::vector<std::optional<std::string>> chosen_;  ///< Each problem's member of the table of kernels.
  std::optional<Progress> progress_;                ///< A tuner shows its own.
  std::size_t winners_chosen_ = 0;
  double told_owed_s_ = 0;
  bool has_probed_ = false;
  bool noted_spreading_faults_ = false;
  bool started_ = false;  ///< The files are this run's, and are written however it ends.
};

}  // namespace

ExitCode run_plan(const RunRequest& request) {
  catch_interrupts();
  const Clock::time_point began = Clock::now();
  Station station(request.options.device, request.options.only.has_value());
  Intake intake(request);
  return run_on(station, request, intake, began);
}

ExitCode run_on(Station& station, const RunRequest& request, Intake& intake, Clock::time_point began) {
  return Run(station, request, intake, began).complete();
}

}  // namespace ptxtune::supervisor
