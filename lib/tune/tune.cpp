#include "tune/tune.hpp"

#include <algorithm>
#include <csignal>
#include <map>
#include <utility>
#include <variant>

#include "base/arch.hpp"
#include "base/log.hpp"
#include "base/progress.hpp"
#include "base/signals.hpp"
#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "planner/idle_dimensions.hpp"
#include "planner/inbox.hpp"
#include "protocol/budget.hpp"
#include "tune/proposals.hpp"
#include "tune/runner_link.hpp"

namespace ptxtune::tune {
namespace {

struct Finished {
  std::uint64_t turn;  ///< Its place among the proposals.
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
  Session(const spec::Settled& settled, const Options& options)
      : settled_(settled),
        options_(options),
        folder_(options.folder),
        runner_(folder_.plan_file(), options.verdicts_file(), runner_options(options),
                [this](std::optional<feed::FromRunner> message) { inbox_.put(std::move(message)); }),
        proposals_(settled, options.search, options.run.budget_s.has_value(), options.folder) {}

  ExitCode run() {
    std::exception_ptr failure;
    try {
      if (start()) search();
    } catch (...) {
      failure = std::current_exception();
    }
    planner_.reset();  // No compiler disturbs the finalists.
    if (failure && !plan_) std::rethrow_exception(failure);
    if (failure) stop_runner(caught_signal() != 0 ? caught_signal() : SIGTERM);
    const ExitCode code = finish();
    if (failure && caught_signal() == 0) std::rethrow_exception(failure);
    return caught_signal() != 0 ? interrupt_exit_code() : code;
  }

 private:
  /// Sends the plan's head; false when the runner ended before that.
  bool start() {
    planner_.emplace(settled_, folder_, options_.planner);
    while (planner_->needs_arch() && !device_ && !runner_gone_) {
      planner::throw_if_interrupted();
      take_events();
    }
    if (runner_gone_) return false;
    planner_->begin(device_ ? Arch(device_->compute_capability).name() : "");
    if (!proposals_.may_resume()) propose();

    Plan head = planner_->head();
    const std::string setup = fmt::format(
        "{} {} {} {}", head.kernel, setup_digest(head, PlanFolder(folder_.root()), DefaultTolerances::kFixed),
        planner_->code_digest(), name_of(options_.run.cache.value_or(head.measure.cache)));
    proposals_.identify(setup, options_.run.fresh);
    const search::Options& search = options_.search;
    runner_.send(feed::Start{head, {std::string(search::to_string(search.strategy)), search.evals, search.seed}});
    plan_ = std::move(head);
    progress_.emplace(proposals_.total(), budget_.deadline());
    return true;
  }

  void search() {
    while (!runner_gone_ && !(all_proposed_ && fed_ == proposed_) && budget_.allows_new_candidate()) {
      planner::throw_if_interrupted();
      propose();
      feed_finished();
      if (!all_proposed_ || fed_ < proposed_) attend();
    }
    log::debug("sent {} configurations", fed_);
    const bool complete = all_proposed_ && fed_ == proposed_;
    runner_.send(feed::End{.complete = complete});
    if (complete && plan_ && !options_.search.evals) planner::warn_of_idle_dimensions(settled_, *plan_);
  }

  /// How many more proposals may be under way. Under a budget, few wait for the runner, as it may never get to them.
  [[nodiscard]] std::uint64_t room() const {
    constexpr std::uint64_t kMostAhead = 4096;
    const unsigned jobs = planner_->jobs();
    const std::uint64_t width = proposals_.learns()     ? proposals_.model_width(jobs)
                                : options_.run.budget_s ? 4 * jobs + 32
                                                        : kMostAhead;
    return width - std::min(width, proposed_ - answered_);
  }

  void propose() {
    const std::uint64_t wanted = all_proposed_ ? 0 : room();
    if (wanted == 0) return;
    std::vector<Config> configs = proposals_.ask(wanted);
    all_proposed_ = configs.size() < wanted || proposed_ + configs.size() == proposals_.total();
    for (Config& config : configs) {
      planner_->submit(std::move(config), [this, turn = proposed_++](planner::Built built) {
        inbox_.put(Finished{turn, std::move(built)});
      });
    }
  }

  /// The model wants each outcome soon. Other strategies keep their order, so that their plans repeat.
  void feed_finished() {
    while (!finished_.empty() && (proposals_.learns() || finished_.begin()->first == fed_)) {
      planner::Built built = std::move(finished_.extract(finished_.begin()).mapped());
      built.rethrow_failure();
      if (const auto* candidate = std::get_if<Candidate>(&built.result)) {
        proposals_.record(candidate->dims);
        runner_.send(*candidate);
      } else {
        const auto& excluded = std::get<Excluded>(built.result);
        proposals_.record(excluded.dims);
        runner_.send(excluded);
        note_outcome(excluded.dims, std::nullopt);
      }
      planner::add_to_plan(*plan_, std::move(built));
      ++fed_;
    }
  }

  void note_outcome(const Config& config, search::Outcome time_ms) {
    proposals_.tell(config, time_ms);
    ++answered_;
    if (time_ms) best_ms_ = std::min(*time_ms, best_ms_.value_or(*time_ms));
  }

  void take_message(const std::optional<feed::FromRunner>& message) {
    if (!message) {
      runner_gone_ = true;
    } else if (const auto* verdict = std::get_if<Verdict>(&*message)) {
      runner_accepted_ = true;
      note_outcome(verdict->dims,
                   can_win(*verdict) && verdict->summary ? std::optional(verdict->summary->median_ms) : std::nullopt);
    } else {
      device_ = std::get<feed::DeviceReady>(*message).device;
      log::debug("the device is {}", device_->name);
    }
  }

  void take_events() {
    for (Event& event : inbox_.take()) {
      if (auto* finished = std::get_if<Finished>(&event)) {
        finished_.emplace(finished->turn, std::move(finished->built));
      } else {
        take_message(std::get<std::optional<feed::FromRunner>>(event));
      }
    }
  }

  /// Waits briefly for news, and keeps the progress line and plan.json up to date.
  void attend() {
    take_events();
    if (!plan_ || !progress_) return;
    progress_->show_measured(std::min(answered_, fed_), best_ms_.value_or(0), !planner_ && answered_ >= fed_);

    const Clock::time_point now = Clock::now();
    if (!runner_accepted_ || runner_stopped_ || saved_ == fed_ || (planner_ && now < next_save_)) return;
    save_plan(*plan_);
    next_save_ = Clock::now() + std::max<Clock::duration>(std::chrono::seconds(2), 20 * (Clock::now() - now));
  }

  void save_plan(const Plan& plan) {
    if (saved_ != fed_) folder_.write(plan);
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
    if (plan_ && (runner_accepted_ || code == ExitCode::kDone || code == ExitCode::kNo)) {
      save_plan(*plan_);
      folder_.remove_stale_files(*plan_);
    }
    if (code == ExitCode::kMachine && !device_) {
      log::info(
          "Measuring needs a GPU. `ptxtune plan` needs none; copy its folder and ptxtune-runner to a machine with "
          "one.");
    }
    return code;
  }

  const spec::Settled& settled_;
  const Options& options_;
  Budget budget_{options_.run.budget_s, options_.began};
  planner::Inbox<Event> inbox_;
  planner::OutputFolder folder_;
  RunnerLink runner_;
  Proposals proposals_;
  std::optional<planner::Planner> planner_;
  std::optional<Progress> progress_;
  std::optional<Plan> plan_;  ///< What the runner has been sent.
  std::optional<DeviceInfo> device_;
  std::map<std::uint64_t, planner::Built> finished_;  ///< By turn, until they are fed.

  std::uint64_t proposed_ = 0;
  std::uint64_t fed_ = 0;
  std::uint64_t answered_ = 0;
  std::optional<std::uint64_t> saved_;  ///< How many of the fed are in plan.json.
  std::optional<double> best_ms_;
  Clock::time_point next_save_;
  bool all_proposed_ = false;
  bool runner_accepted_ = false;  ///< It has answered, so it does not refuse the output file.
  bool runner_stopped_ = false;
  bool runner_gone_ = false;
};

}  // namespace

ExitCode tune(const spec::Settled& settled, const Options& options) { return Session(settled, options).run(); }

}  // namespace ptxtune::tune
