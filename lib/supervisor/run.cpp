#include "supervisor/run.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <map>

#include "base/log.hpp"
#include "base/signals.hpp"
#include "formats/serialize.hpp"
#include "supervisor/cubin_folder.hpp"
#include "supervisor/finals.hpp"
#include "supervisor/heading.hpp"
#include "supervisor/intake.hpp"
#include "supervisor/progress.hpp"
#include "supervisor/second_opinions.hpp"
#include "supervisor/side_lanes.hpp"

namespace ptxtune::supervisor {
namespace {

constexpr double kProgressIntervalS = 0.1;

void note_flagged_timings(Verdicts& verdicts) {
  std::map<std::string, std::size_t> flagged;
  for (const Verdict& verdict : verdicts.candidates) {
    for (const std::string& flag : disturbances(verdict)) ++flagged[flag];
  }
  for (const auto& [flag, count] : flagged) {
    const char* cause = flag == "throttled" ? "the GPU's clock was throttled" : "another process was using the GPU";
    add_note(verdicts, fmt::format("{} while {} candidates were timed; they are flagged '{}'", cause, count, flag));
  }
}

/// One invocation of the runner, from starting the workers to writing the file.
class Run {
 public:
  explicit Run(const RunRequest& request)
      : request_(request),
        options_(request.options),
        budget_(options_.budget_s),
        intake_(request),
        crew_({options_.device, cubin_folder_.path(), options_.only.has_value(), [this] { tick(); }}, backlog_) {}

  ExitCode complete() {
    std::exception_ptr failure;
    try {
      if (!start()) return ExitCode::kNo;
      measure();
    } catch (const Stopped&) {
      cut_short_ = true;
    } catch (const ReferenceFailed& reference) {
      give_up_without_reference(reference.verdict);
    } catch (...) {
      failure = std::current_exception();
      cut_short_ = true;
    }
    if (ledger_) write();
    if (failure) std::rethrow_exception(failure);
    if (caught_signal() != 0) return interrupt_exit_code();
    return verdicts_.best ? ExitCode::kDone : ExitCode::kNo;
  }

 private:
  /// False when the feed ended before it sent a plan.
  bool start() {
    // The workers are starting meanwhile. Bad input is reported ahead of a machine that could not have run it.
    if (intake_.is_fed()) {
      intake_.tell(feed::DeviceReady{crew_.found().device});
      crew_.ready();
    }
    while (!intake_.open()) {
      if (intake_.ended()) return false;
      crew_.idle();
    }
    verdicts_ = intake_.heading();
    store_.emplace(request_.output, verdicts_, options_.fresh);
    admit_device(verdicts_, crew_.ready().device);
    store_->begin(verdicts_);
    ledger_.emplace(*store_, [this](const Verdict& verdict) { intake_.tell(verdict); });
    intake_.admit(*ledger_, backlog_, verdicts_.device);
    if (options_.only) check_only(*options_.only);
    if (const std::size_t resumed = ledger_->totals().resumed; resumed > 0 && !intake_.is_fed()) {
      log::info("resuming: {} of {} candidates are finished", resumed, ledger_->totals().candidates);
    }
    measuring_since_ = budget_.elapsed();
    return true;
  }

  /// What `--only` would do to the file is known once every candidate has arrived.
  void check_only(const std::string& id) {
    while (!intake_.ended()) crew_.idle();
    if (!intake_.whole()) return;
    try {
      intake_.require_fed(id);
      store_->require_others_kept(id);
    } catch (const InputError&) {
      ledger_.reset();  // The file stays as it is.
      throw;
    }
    if (const std::size_t left_out = intake_.arrived() - ledger_->totals().candidates; left_out > 0) {
      verdicts_.notes.push_back(fmt::format("--only left {} of the plan's candidates without a verdict", left_out));
    }
  }

  void tick() {
    if (caught_signal() != 0) throw Stopped{};
    if (!ledger_) return;
    if (!past_budget_ && !budget_.allows_waiting()) throw Stopped{};
    intake_.admit(*ledger_, backlog_, verdicts_.device);
    ledger_->sync_if_due();
    if (const double now = budget_.elapsed(); !intake_.is_fed() && now > next_progress_) {
      next_progress_ = now + kProgressIntervalS;
      log::progress(progress_line(ledger_->totals(), now - measuring_since_));
    }
  }

  void measure() {
    Lane lane(crew_, intake_.plan(), intake_.folder(), *ledger_);
    within_budget([&] { screen(lane); });
    log::debug("screened");
    Finals finals(lane, *ledger_, budget_);
    do {
      within_budget([&] { choose_winner(finals); });
    } while (!confirm_winner(finals));
    log::debug("raced");
    if (winner_ && !options_.only) {
      within_budget([&] {
        finals.audit_runners_up(*winner_);
        if (ledger_->totals().resumed < ledger_->totals().candidates) look_for_majority(*ledger_, lane, budget_);
      });
    }
    if (options_.save_outputs) save_winner(finals);
    if (!options_.only) within_budget([&] { try_negative_inputs(finals.audited(), lane, budget_); });
    note_reference(lane);
    for (Ledger::Entry& entry : ledger_->entries()) {
      if (!entry.candidate.unsafe_candidate || entry.verdict.status != Status::kNotRun) continue;
      if (!budget_.allows_racing()) break;
      if (std::exchange(unsafe_has_run_, true)) crew_.replace_worker();
      lane.measure(entry);
    }
  }

  /// Does nothing once a step has been cut short by the budget.
  template <typename Step>
  void within_budget(const Step& step) {
    try {
      if (!cut_short_) step();
    } catch (const Stopped&) {
      if (caught_signal() != 0) throw;
      cut_short_ = true;
    }
  }

  void note_reference(const Lane& lane) {
    if (lane.replaced_reference()) stand_in_ = lane.reference()->id;
    const std::optional<Verdict>& failure = lane.first_failure();
    if (!failure || lane.reference() != nullptr) return;
    const std::string why = fmt::format("no configuration can be the reference; the first, {}, failed with {}: {}",
                                        config_text(failure->dims), name_of(failure->status), failure->detail);
    log::write(log::Level::kError, why);
    verdicts_.notes.push_back(why);
  }

  void screen(Lane& lane) {
    const std::uint32_t devices = options_.all_devices && !options_.only ? crew_.found().visible_devices : 1;
    SideLanes others(devices, {intake_.plan(), intake_.folder(), *ledger_, backlog_, budget_, cubin_folder_.path(),
                               verdicts_.device});
    lane.work_through_queue(budget_);
    while (!others.done()) crew_.idle();
    for (std::string& note : others.collect()) add_note(verdicts_, std::move(note));
  }

  void choose_winner(Finals& finals) {
    winner_ = store_->standing_winner();
    if (winner_) return;
    const auto& entries = ledger_->entries();
    const bool one_device = !store_->was_merged() && std::all_of(entries.begin(), entries.end(), [](const auto& entry) {
      return entry.verdict.device.empty();
    });
    if (verdicts_.settings.stopping == Stopping::kFixed && one_device) return;
    crew_.settle();
    winner_ = finals.run_race(verdicts_.settings, options_.only);
  }

  /// Where no race has named a winner, the fastest is it. False when it fell in its audit, and another must be chosen.
  bool confirm_winner(Finals& finals) {
    if (!winner_) winner_ = finals.fastest();
    const std::optional<std::string> id = options_.only ? options_.only : winner_;
    past_budget_ = true;
    const bool stands = !id || finals.confirm(*id);
    past_budget_ = false;
    if (!stands) winner_.reset();
    return stands;
  }

  void save_winner(Finals& finals) {
    past_budget_ = true;
    for (auto id = options_.only ? options_.only : winner_; id; id = winner_ = finals.fastest()) {
      if ((finals.confirm(*id) && finals.save_outputs(*id, *options_.save_outputs)) || options_.only) break;
    }
    past_budget_ = false;
  }

  void give_up_without_reference(const Verdict& reference) {
    const std::string why = fmt::format("the reference {} failed with {}: {}", config_text(reference.dims),
                                        name_of(reference.status), reference.detail);
    log::write(log::Level::kError, why);
    verdicts_.notes.push_back(why);
    for (Ledger::Entry& entry : ledger_->entries()) {
      if (entry.verdict.status != Status::kNotRun) continue;
      const bool itself = entry.candidate.id == reference.id;
      if (itself) entry.verdict.status = reference.status;
      entry.verdict.detail = itself ? reference.detail : "there is no reference result to check it against";
    }
    reference_failed_ = true;
  }

  void write() {
    intake_.sign_off(verdicts_);
    for (Ledger::Entry& entry : ledger_->entries()) verdicts_.candidates.push_back(std::move(entry.verdict));
    ledger_->entries().clear();
    std::vector<Verdict>& all = verdicts_.candidates;
    std::stable_partition(all.begin(), all.end(), [](const Verdict& one) { return !one.unsafe_candidate; });
    const Verdict* reference = verdicts_.reference ? find_verdict(verdicts_, *verdicts_.reference) : nullptr;
    if (stand_in_ || (!reference_failed_ && reference != nullptr && cannot_be_reference(*reference))) {
      name_stand_in_reference(verdicts_, stand_in_);
    }
    const bool all_run =
        std::none_of(all.begin(), all.end(), [](const auto& one) { return one.status == Status::kNotRun; });
    verdicts_.complete = all_run && intake_.whole() && !cut_short_ && !reference_failed_;
    verdicts_.budget_exhausted = !verdicts_.complete && options_.budget_s && caught_signal() == 0 && !reference_failed_;
    const Verdict* winner = winner_ ? find_verdict(verdicts_, *winner_) : nullptr;
    if (!reference_failed_) rank(verdicts_, winner != nullptr && can_win(*winner) ? winner_ : std::nullopt);
    for (Verdict& one : all) {
      one.cautions.erase(Caution::kUnaudited);
      if (one.id == verdicts_.best && one.checked && !one.audit) one.cautions.insert(Caution::kUnaudited);
    }
    note_flagged_timings(verdicts_);
    store_->finish(verdicts_);
    log::debug("wrote the verdicts");
    log::progress("");
    if (!intake_.is_fed()) std::fputs(closing_summary(verdicts_).c_str(), store_->is_stream() ? stderr : stdout);
  }

  const RunRequest& request_;
  const RunOptions& options_;
  Budget budget_;
  CubinFolder cubin_folder_;
  Backlog backlog_;
  Intake intake_;
  Crew crew_;
  Verdicts verdicts_;
  std::optional<Store> store_;
  std::optional<Ledger> ledger_;
  std::optional<std::string> winner_;
  std::optional<std::string> stand_in_;  ///< The reference, where it is not the plan's.
  double measuring_since_ = 0;
  double next_progress_ = 0;
  bool past_budget_ = false;  ///< The winner's audit and the saving of outputs are never cut short.
  bool unsafe_has_run_ = false;
  bool cut_short_ = false;
  bool reference_failed_ = false;
};

}  // namespace

ExitCode run_plan(const RunRequest& request) {
  catch_interrupts();
  return Run(request).complete();
}

}  // namespace ptxtune::supervisor
