#include "supervisor/run.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <map>

#include "base/log.hpp"
#include "base/progress.hpp"
#include "base/signals.hpp"
#include "formats/serialize.hpp"
#include "supervisor/cubin_folder.hpp"
#include "supervisor/file_header.hpp"
#include "supervisor/finals.hpp"
#include "supervisor/other_devices.hpp"
#include "supervisor/plan_source.hpp"
#include "supervisor/second_opinions.hpp"
#include "supervisor/summary.hpp"

namespace ptxtune::supervisor {
namespace {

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
        source_(request),
        pool_({options_.device, cubin_folder_.path(), options_.only.has_value(), [this] { tick(); }}, assembly_queue_) {
  }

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
    if (table_) write();
    if (failure) std::rethrow_exception(failure);
    if (caught_signal() != 0) return interrupt_exit_code();
    return verdicts_.best ? ExitCode::kDone : ExitCode::kNo;
  }

 private:
  /// False when the feed ended before it sent a plan.
  bool start() {
    // The workers are starting meanwhile. Bad input is reported ahead of a machine that could not have run it.
    if (source_.is_fed()) {
      source_.tell(feed::DeviceReady{pool_.found().device});
      pool_.ready();
    }
    while (!source_.open()) {
      if (source_.ended()) return false;
      pool_.idle();
    }
    verdicts_ = source_.header();
    store_.emplace(request_.output, verdicts_, options_.fresh);
    admit_device(verdicts_, pool_.ready().device);
    store_->begin(verdicts_);
    table_.emplace(*store_, [this](const Verdict& verdict) { source_.tell(verdict); });
    source_.admit(*table_, assembly_queue_, verdicts_.device);
    if (options_.only) check_only(*options_.only);
    if (const std::size_t resumed = table_->totals().resumed; resumed > 0 && !source_.is_fed()) {
      log::info("resuming: {} of {} candidates are finished", resumed, table_->totals().candidates);
    }
    if (!source_.is_fed()) progress_.emplace(table_->totals().candidates, budget_.deadline(), table_->totals().resumed);
    return true;
  }

  /// What `--only` would do to the file is known once every candidate has arrived.
  void check_only(const std::string& id) {
    while (!source_.ended()) pool_.idle();
    if (!source_.whole()) return;
    try {
      source_.require_fed(id);
      store_->require_others_kept(id);
    } catch (const InputError&) {
      table_.reset();  // The file stays as it is.
      throw;
    }
    if (const std::size_t left_out = source_.arrived() - table_->totals().candidates; left_out > 0) {
      verdicts_.notes.push_back(fmt::format("--only left {} of the plan's candidates without a verdict", left_out));
    }
  }

  void tick() {
    if (caught_signal() != 0) throw Stopped{};
    if (!table_) return;
    if (!past_budget_ && !budget_.allows_waiting()) throw Stopped{};
    source_.admit(*table_, assembly_queue_, verdicts_.device);
    table_->sync_if_due();
    if (!progress_) return;
    const CandidateTable::Totals totals = table_->totals();
    progress_->show_measured(totals.finished, totals.best_ms, totals.finished == totals.candidates);
  }

  void measure() {
    DeviceRunner runner(pool_, source_.plan(), source_.folder(), *table_);
    within_budget([&] { screen(runner); });
    log::debug("screened");
    Finals finals(runner, *table_, budget_);
    do {
      within_budget([&] { choose_winner(finals); });
    } while (!confirm_winner(finals));
    log::debug("raced");
    if (winner_ && !options_.only) {
      within_budget([&] {
        finals.audit_runners_up(*winner_);
        if (table_->totals().resumed < table_->totals().candidates) look_for_majority(*table_, runner, budget_);
      });
    }
    if (options_.save_outputs) save_winner(finals);
    if (!options_.only) within_budget([&] { try_negative_inputs(finals.audited(), runner, budget_); });
    note_reference(runner);
    for (CandidateTable::Entry& entry : table_->entries()) {
      if (!entry.candidate.unsafe_candidate || entry.verdict.status != Status::kNotRun) continue;
      if (!budget_.allows_racing()) break;
      if (std::exchange(unsafe_has_run_, true)) pool_.replace_worker();
      runner.measure(entry);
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

  void note_reference(const DeviceRunner& runner) {
    if (runner.replaced_reference()) stand_in_ = runner.reference()->id;
    const std::optional<Verdict>& failure = runner.first_failure();
    if (!failure || runner.reference() != nullptr) return;
    const std::string why = fmt::format("no configuration can be the reference; the first, {}, failed with {}: {}",
                                        config_text(failure->dims), name_of(failure->status), failure->detail);
    log::write(log::Level::kError, why);
    verdicts_.notes.push_back(why);
  }

  void screen(DeviceRunner& runner) {
    const std::uint32_t devices = options_.all_devices && !options_.only ? pool_.found().visible_devices : 1;
    OtherDevices others(devices, {source_.plan(), source_.folder(), *table_, assembly_queue_, budget_,
                                  cubin_folder_.path(), verdicts_.device});
    runner.work_through_queue(budget_);
    while (!others.done()) pool_.idle();
    for (std::string& note : others.collect()) add_note(verdicts_, std::move(note));
  }

  void choose_winner(Finals& finals) {
    winner_ = store_->standing_winner();
    if (winner_) return;
    const auto& entries = table_->entries();
    const bool one_device = !store_->was_merged() && std::all_of(entries.begin(), entries.end(), [](const auto& entry) {
      return entry.verdict.device.empty();
    });
    if (verdicts_.settings.stopping == Stopping::kFixed && one_device) return;
    pool_.settle();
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
    for (CandidateTable::Entry& entry : table_->entries()) {
      if (entry.verdict.status != Status::kNotRun) continue;
      const bool itself = entry.candidate.id == reference.id;
      if (itself) entry.verdict.status = reference.status;
      entry.verdict.detail = itself ? reference.detail : "there is no reference result to check it against";
    }
    reference_failed_ = true;
  }

  void write() {
    source_.add_final_fields(verdicts_);
    for (CandidateTable::Entry& entry : table_->entries()) verdicts_.candidates.push_back(std::move(entry.verdict));
    table_->entries().clear();
    std::vector<Verdict>& all = verdicts_.candidates;
    std::stable_partition(all.begin(), all.end(), [](const Verdict& one) { return !one.unsafe_candidate; });
    const Verdict* reference = verdicts_.reference ? find_verdict(verdicts_, *verdicts_.reference) : nullptr;
    if (stand_in_ || (!reference_failed_ && reference != nullptr && cannot_be_reference(*reference))) {
      name_stand_in_reference(verdicts_, stand_in_);
    }
    const bool all_run =
        std::none_of(all.begin(), all.end(), [](const auto& one) { return one.status == Status::kNotRun; });
    verdicts_.complete = all_run && source_.whole() && !cut_short_ && !reference_failed_;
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
    progress_.reset();
    if (!source_.is_fed()) std::fputs(closing_summary(verdicts_).c_str(), store_->is_stream() ? stderr : stdout);
  }

  const RunRequest& request_;
  const RunOptions& options_;
  Budget budget_;
  CubinFolder cubin_folder_;
  AssemblyQueue assembly_queue_;
  PlanSource source_;
  WorkerPool pool_;
  Verdicts verdicts_;
  std::optional<Store> store_;
  std::optional<CandidateTable> table_;
  std::optional<std::string> winner_;
  std::optional<std::string> stand_in_;  ///< The reference, where it is not the plan's.
  std::optional<Progress> progress_;     ///< Under `tune`, that program shows it.
  bool past_budget_ = false;             ///< The winner's audit and the saving of outputs are never cut short.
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
