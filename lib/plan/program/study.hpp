#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/verdicts.hpp"
#include "program/baseline.hpp"
#include "program/workbench.hpp"
#include "spec/settle.hpp"

namespace ptxtune::program {

/// Whether a winner's outputs were the reference's, or differ as right ones may: in partial sums, say.
enum class Outputs { kAlike, kRelated };

/// What running a winner's program to its end has shown.
struct Confirmation {
  /// Without them the study has learnt something, and its blueprint gives another plan.
  std::optional<ProgramTimes> times;
  std::optional<std::string> missing_line;  ///< As in Printout.
};

/// All that is found out about one program by building and running it.
class Study {
 public:
  /// Runs the program as written and with each knob changed, and records it. `settled` must outlive it. Throws
  /// InputError where it does not build, fails as written, or cannot be recorded.
  Study(const spec::Settled& settled, unsigned jobs, std::uint32_t device);
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;
  ~Study();

  [[nodiscard]] const Arch& arch() const { return arch_; }
  [[nodiscard]] bool is_as_written(const Config& config) const { return changes_in(config) == written_; }
  /// It must not outlive the study, nor be in use during confirm().
  std::unique_ptr<Blueprint> blueprint();
  /// The winner may take `slowdown` times as long as the program as written.
  Confirmation confirm(const Config& winner, Outputs outputs, double slowdown);

 private:
  class OwnBlueprint;
  using SharedRun = std::shared_ptr<const Run>;

  void prepare(unsigned jobs);
  [[nodiscard]] Config changes_in(Config config) const;
  [[nodiscard]] std::vector<Config> probes_of(std::size_t dimension) const;
  std::shared_ptr<const Survey> probe(const std::vector<Config>& choices);
  [[nodiscard]] std::set<std::string> wanted_stems() const;
  [[nodiscard]] std::vector<const Survey*> others() const;
  void record_baseline();
  [[nodiscard]] capture::Request scene_request() const;
  [[nodiscard]] Run run_as_written(const capture::Request& request);
  Run run_for_comparison(capture::Request& request, const ResultRules& rules);
  [[nodiscard]] double kernel_ms(const capture::Trace& trace) const;
  Recipe recipe(const Config& config, const capture::Store& store);

  const spec::Settled& settled_;
  const spec::ProgramSpec& program_;
  Arch arch_;
  Workbench bench_;
  Config written_;  ///< What it takes to build the program as written: the macros that the source leaves open.
  std::vector<std::future<void>> helpers_;
  std::shared_future<std::shared_ptr<const Survey>> written_survey_;
  std::vector<std::shared_ptr<const Survey>> others_;
  std::string written_output_;
  std::vector<Knob> knobs_in_use_;
  std::set<std::size_t> dull_;
  std::vector<ScriptedScene> script_;
  std::optional<Baseline> baseline_;
  std::optional<Memo<std::optional<Config>, SharedRun>> recordings_;  ///< Without a key: the second one as written.
  Memo<Config, SharedRun> failures_;  ///< Of whole runs, so that they are not waited for again.
  std::map<Config, std::string> rejected_;
};

}  // namespace ptxtune::program
