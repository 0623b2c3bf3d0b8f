#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "formats/kernel_table.hpp"
#include "supervisor/energy_finals.hpp"
#include "supervisor/plan_source.hpp"
#include "supervisor/trials.hpp"

namespace ptxtune::supervisor {

/// One problem's part of a run, from opening its verdict file to writing it. The steps come in the order given here.
/// Once its reference has failed, those that would measure do nothing.
class ProblemRun {
 public:
  /// What all problems have in common.
  struct Shared {
    const RunOptions& options;
    WorkerPool& pool;
    AssemblyQueue& assembly_queue;
    Timekeeper& time;
    double energy_s;  ///< For a race for energy.
  };

  /// Locks the output. Throws InputError when it holds anything else.
  ProblemRun(PlanSource& source, const RunFiles& files, ProblemValues swept, const Shared& shared);

  void begin(const DeviceInfo& device);
  /// Takes in the candidates that have arrived.
  void attend();
  /// Throws InputError when measuring only this candidate would lose other verdicts.
  void check_only(const std::string& id);
  [[nodiscard]] Assignment assignment() { return {source_.problem(), source_.plan(), source_.folder(), table_}; }
  [[nodiscard]] CandidateTable::Totals totals() const { return table_.totals(); }
  void note(std::string text);

  /// During screening on one GPU: holds an election where most dissent, so that a search is not misled for long.
  void review_reference(DeviceRunner& runner);
  /// Settles what is right, races the screened candidates on `runner` in `share` of the time that is left, audits
  /// the winner and times the start.
  void choose_winner(DeviceRunner& runner, double share);
  [[nodiscard]] LossById losses();
  /// Times and audits a member of the table of kernels as it does a finalist. True when that changed losses().
  bool vouch_for(const std::string& id);
  /// Audits the runners-up, in `share` of the time that is left. True when what fell has changed losses().
  bool audit_runners_up(double share);
  /// A launcher falls back on it. True when that changed losses().
  bool audit_start();
  /// Puts what the outputs were held to into the verdicts, for `diff`.
  void keep_answers();
  /// Its services start as those of an earlier run. False where that run's winner does not stand.
  bool resume_services();
  [[nodiscard]] TunedProblem as_tuned(DeviceRunner& runner) {
    return {runner, table_, source_.folder(), verdicts_.services};
  }
  void save_outputs(const std::filesystem::path& folder);
  /// Keeps the machine code that may ship: that of the start, the finalists and the `members`.
  /// `kept` holds the PTX files that have been seen to.
  void keep_code(const std::set<std::string>& members, std::set<std::string>& kept);
  /// Where keep_code() writes.
  [[nodiscard]] std::filesystem::path code_folder() const { return std::filesystem::absolute(output_).parent_path(); }
  [[nodiscard]] std::set<std::string> ptx_fingerprints();
  /// For a sanitizer to watch. Whatever happens in that run changes no verdict.
  void run_bare(const std::string& id);
  /// Each gets a worker of its own; `spoilt` says whether one has run on the present worker.
  void measure_unsafe(bool& spoilt);

  /// The winner, the start and the `member` of the table of kernels get their hardware counters. Returns what stood in
  /// the way, if anything did. No status changes.
  std::string read_counters(const std::optional<std::string>& member);

  /// Writes the verdict file, and hands its contents over.
  Verdicts write();
  [[nodiscard]] bool writes_to_stream() const { return store_.is_stream(); }

 private:
  template <typename Step>
  void unless_given_up(const Step& step);
  void retake_other_clocks();
  bool were_timed_alike();
  /// Until the winner has passed its audit with no election due, or there is none.
  void settle_winner();
  /// Whose statuses an election depends on.
  [[nodiscard]] std::vector<std::string> electorate();
  void settle_doubts();
  void race_for_winner();
  void race_for_energy();
  bool confirm_winner();
  void time_start();
  void note_error(const std::string& why);
  void note_reference();
  void note_energy();
  void give_up_without_reference(const Verdict& reference);

  PlanSource& source_;
  std::filesystem::path output_;
  bool has_folder_of_its_own_;
  ProblemValues swept_;  ///< What tells it from the other problems.
  Shared with_;
  Verdicts verdicts_;
  Store store_;
  CandidateTable table_;
  Budget budget_;  ///< Of the step under way.
  DeviceRunner* runner_ = nullptr;
  std::optional<Evidence> evidence_;
  std::optional<Hazards> hazards_;
  std::optional<Finals> finals_;
  std::optional<EnergyFinals> energy_;
  std::optional<std::vector<std::string>> settled_for_;  ///< The electorate() when doubts were last settled.
  std::optional<std::string> election_note_;
  std::size_t next_review_ = 3;  ///< The dissenters that it takes.
  std::optional<std::string> winner_;
  std::optional<std::string> stand_in_;  ///< The reference, where it is not the plan's.
};

}  // namespace ptxtune::supervisor
