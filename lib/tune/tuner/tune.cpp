#include "tuner/tune.hpp"

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <utility>
#include <variant>

#include "base/arch.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "base/signals.hpp"
#include "formats/plan_files.hpp"
#include "formats/saved_outputs.hpp"
#include "formats/serialize.hpp"
#include "planner/idle_dimensions.hpp"
#include "planner/inbox.hpp"
#include "planner/interrupts.hpp"
#include "protocol/budget.hpp"
#include "tuner/earlier.hpp"
#include "tuner/proposals.hpp"
#include "tuner/runner_link.hpp"

namespace ptxtune::tune {
namespace {

struct Finished {
  std::uint64_t turn;  ///< Its place among the proposals.
  std::size_t problem;
  planner::Built built;
};
using Event = std::variant<Finished, std::optional<feed::FromRunner>>;

/// The runner's clock starts later, so it is given what is left of the budget.
RunOptions runner_options(const Options& options) {
  RunOptions run = options.run;
  if (run.budget_s) run.budget_s = std::max(*run.budget_s - seconds_since(options.began), 1e-3);
  return run;
}

/// One `ptxtune tune`. All but the inbox belongs to the main thread.
class Session {
 public:
  Session(const spec::Problems& problems, const Options& options)
      : problems_(problems),
        options_(options),
        folder_(options.folder),
        runner_(folder_.plan_file(), is_sweep() ? options.sweep_file() : options.verdicts_file(),
                runner_options(options),
                [this](std::optional<feed::FromRunner> message) { inbox_.put(std::move(message)); }),
        proposals_(problems, options) {}

  ExitCode run() {
    std::exception_ptr failure;
    try {
      if (start()) search();
    } catch (...) {
      failure = std::current_exception();
    }
    planner_.reset();  // No compiler disturbs the finalists.
    if (failure && plans_.empty()) std::rethrow_exception(failure);
    if (failure) stop_runner(caught_signal() != 0 ? caught_signal() : SIGTERM);
    const ExitCode code = finish();
    if (failure && caught_signal() == 0) std::rethrow_exception(failure);
    return caught_signal() != 0 ? interrupt_exit_code() : code;
  }

 private:
  [[nodiscard]] bool is_sweep() const { return problems_.size() > 1; }

  /// Sends each plan's head; false when the runner ended before that.
  bool start() {
    planner_.emplace(problems_, folder_, options_.planner);
    while (planner_->needs_arch() && !device_ && !runner_gone_) {
      planner::throw_if_interrupted();
      take_events();
    }
    if (runner_gone_) return false;
    planner_->begin(device_ ? Arch(device_->compute_capability).name() : "",
                    device_ ? static_cast<int>(device_->cuda_version) : 0);
    if (!proposals_.may_resume()) propose();

    std::vector<Plan> heads;
    std::vector<std::string> setups;
    const PlanFolder files(folder_.root());
    const std::optional<SweepPlan> sweep = is_sweep() ? std::optional(spec::sweep_plan_of(problems_)) : std::nullopt;
    for (std::size_t p = 0; p < problems_.size(); ++p) {
      const Plan& head = heads.emplace_back(planner_->head(p));
      // The runner asks too, but it does not know which files the spec has read.
      if (const auto folder = options_.run.outputs_folder(sweep, p)) require_room_for_outputs(head, *folder);
      setups.push_back(fmt::format("{} {} {} {}", head.kernel, setup_digest(head, files, DefaultTolerances::kFixed),
                                   planner_->code_digest(p), name_of(options_.run.cache.value_or(head.measure.cache))));
    }
    proposals_.identify(setups);
    if (sweep) runner_.send(*sweep);
    for (std::size_t p = 0; p < heads.size(); ++p) runner_.send(p, feed::Start{heads[p], options_.search_info()});
    plans_ = std::move(heads);
    progress_.emplace(proposals_.total(), budget_.deadline());
    return true;
  }

  [[nodiscard]] bool all_fed() const { return proposals_.finished() && fed_ == proposed_; }

  void search() {
    while (!runner_gone_ && !all_fed() && budget_.allows_new_candidate()) {
      planner::throw_if_interrupted();
      propose();
      feed_finished();
      if (!all_fed()) attend();
    }
    log::debug("sent {} configurations", fed_);
    const bool complete = all_fed() && !proposals_.was_hurried();
    runner_.send(feed::End{.complete = complete});
    const bool whole_space = !options_.search.evals && !(is_sweep() && proposals_.learns());
    if (complete && whole_space) planner::warn_of_idle_dimensions(problems_, plans_);
  }

  void propose() {
    for (search::Cell& cell : proposals_.ask(planner_->jobs(), budget_.allows_exploring())) {
      planner_->submit(cell.problem, std::move(cell.config),
                       [this, turn = proposed_++, problem = cell.problem](planner::Built built) {
                         inbox_.put(Finished{turn, problem, std::move(built)});
                       });
    }
  }

  /// The model wants each new outcome soon. What it resumes keeps its order, as other strategies do, so plans repeat.
  [[nodiscard]] bool keeps_order() const { return !proposals_.learns() || fed_ < proposals_.resumed(); }

  /// Whether a candidate may be measured before an earlier one has compiled. It still gets its place in the files.
  /// Until one is right, the order chooses the reference; and it always chooses what a budget or a shard covers.
  /// A sweep has no `best_ms_`, so it never overtakes: `ahead_` does not tell problems apart.
  [[nodiscard]] bool may_overtake() const {
    return best_ms_ && !proposals_.learns() && !options_.run.budget_s && !options_.run.shard;
  }

  void feed_finished() {
    for (auto next = finished_.begin(); next != finished_.end();) {
      const bool is_due = !keeps_order() || next->first == fed_ - ahead_.size();
      if (!is_due && !may_overtake()) return;
      if (is_due || std::holds_alternative<Candidate>(next->second.built.result)) {
        send_on(std::move(finished_.extract(next++).mapped()), is_due);
      } else {
        ++next;
      }
    }
  }

  void send_on(Finished next, bool is_due) {
    Plan& plan = plans_[next.problem];
    spec::for_problem(plan.problem, plans_.size(), [&] { next.built.rethrow_failure(); });
    std::ptrdiff_t overtaken_by = 0;
    if (auto* candidate = std::get_if<Candidate>(&next.built.result)) {
      if (options_.search.strategy != search::StrategyKind::kExhaustive && candidate->listed.empty()) {
        const space::Point point = problems_[next.problem].space.locate(candidate->dims).value_or(space::Point{});
        candidate->listed.assign(point.begin(), point.end());
      }
      proposals_.record({next.problem, candidate->dims});
      overtaken_by = std::distance(ahead_.upper_bound(next.turn), ahead_.end());
      if (overtaken_by > 0) runner_.send(next.problem, feed::Overtaken{static_cast<std::size_t>(overtaken_by)});
      runner_.send(next.problem, *candidate);
    } else {
      const auto& excluded = std::get<Excluded>(next.built.result);
      proposals_.record({next.problem, excluded.dims});
      runner_.send(next.problem, excluded);
      proposals_.tell({next.problem, excluded.dims}, std::nullopt);
    }
    planner::add_to_plan(plan, std::move(next.built));
    const auto end = plan.candidates.end();
    if (overtaken_by > 0) std::rotate(end - 1 - overtaken_by, end - 1, end);
    ++fed_;
    if (!is_due) ahead_.insert(next.turn);
    while (!ahead_.empty() && *ahead_.begin() == fed_ - ahead_.size()) ahead_.erase(ahead_.begin());
  }

  void take_message(const std::optional<feed::FromRunner>& message) {
    if (!message) {
      runner_gone_ = true;
    } else if (const auto* about = std::get_if<feed::About>(&*message)) {
      heard_about_ = about->problem;
    } else if (const auto* verdict = std::get_if<Verdict>(&*message)) {
      runner_accepted_ = true;
      const search::Outcome time_ms = outcome_of(*verdict);
      proposals_.tell({heard_about_, verdict->dims}, time_ms);
      if (time_ms && !is_sweep()) best_ms_ = std::min(*time_ms, best_ms_.value_or(*time_ms));
    } else {
      device_ = std::get<feed::DeviceReady>(*message).device;
      log::debug("the device is {}", device_->name);
    }
  }

  void take_events() {
    for (Event& event : inbox_.take()) {
      if (auto* finished = std::get_if<Finished>(&event)) {
        const std::uint64_t turn = finished->turn;
        finished_.emplace(turn, std::move(*finished));
      } else {
        take_message(std::get<std::optional<feed::FromRunner>>(event));
      }
    }
  }

  /// Waits briefly for news, and keeps the progress line and plan.json up to date.
  void attend() {
    take_events();
    if (!progress_) return;
    const std::uint64_t answered = proposals_.answered();
    progress_->show_measured(std::min(answered, fed_), best_ms_.value_or(0), !planner_ && answered >= fed_);

    const Clock::time_point now = Clock::now();
    if (!runner_accepted_ || runner_stopped_ || saved_ == fed_ || (planner_ && now < next_save_)) return;
    save_plans();
    next_save_ = Clock::now() + std::max<Clock::duration>(std::chrono::seconds(2), 20 * (Clock::now() - now));
  }

  void save_plans() {
    if (saved_ != fed_) folder_.write(spec::sweep_plan_of(problems_), plans_);
    saved_ = fed_;
  }

  void stop_runner(int signal) {
    if (!std::exchange(runner_stopped_, true)) runner_.interrupt(signal);
  }

  /// Waits for the runner. An earlier plan.json stays unless the runner took up this one.
  ExitCode finish() {
    while (!runner_gone_) {
      if (caught_signal() != 0) stop_runner(caught_signal());
      attend();
    }
    progress_.reset();
    const ExitCode code = runner_.wait();
    log::debug("the runner has ended");
    if (!plans_.empty() && (runner_accepted_ || code == ExitCode::kDone || code == ExitCode::kNo)) {
      save_plans();
      folder_.remove_stale_files(plans_);
    }
    if (code == ExitCode::kMachine && !device_) {
      log::info(
          "Measuring needs a GPU. `ptxtune plan` needs none; copy its folder and ptxtune-runner to a machine with "
          "one.");
    }
    return code;
  }

  const spec::Problems& problems_;
  const Options& options_;
  Budget budget_ = Budget(options_.run.budget_s, options_.began).for_problems(problems_.size());
  planner::Inbox<Event> inbox_;
  planner::OutputFolder folder_;
  RunnerLink runner_;
  Proposals proposals_;
  std::optional<planner::Planner> planner_;
  std::optional<Progress> progress_;
  std::vector<Plan> plans_;  ///< What the runner has been sent, by problem.
  std::optional<DeviceInfo> device_;
  std::map<std::uint64_t, Finished> finished_;  ///< By turn, until they are fed.
  std::set<std::uint64_t> ahead_;  ///< The turns that were fed before an earlier one that is still to come.

  std::uint64_t proposed_ = 0;
  std::uint64_t fed_ = 0;
  std::size_t heard_about_ = 0;
  std::optional<std::uint64_t> saved_;  ///< How many of the fed are in plan.json.
  std::optional<double> best_ms_;
  Clock::time_point next_save_;
  bool runner_accepted_ = false;  ///< It has answered, so it does not refuse the output file.
  bool runner_stopped_ = false;
  bool runner_gone_ = false;
};

}  // namespace

ExitCode tune(const spec::Problems& problems, const Options& options) { return Session(problems, options).run(); }

}  // namespace ptxtune::tune
