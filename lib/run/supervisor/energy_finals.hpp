#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/kernel_table.hpp"
#include "supervisor/energy_race.hpp"
#include "supervisor/finals.hpp"

namespace ptxtune::supervisor {

/// The seconds that each problem's race for energy gets.
double energy_seconds(const RunOptions& options, std::size_t problems);

/// Throws MachineError where no run on this GPU could give a figure of energy.
void require_energy_counter(WorkerPool& pool);

/// The track of the race for energy on a real GPU. Once the machine has spoilt a loop, no more are run, and the step
/// under way leaves the figures as it found them.
class EnergyFinals : public EnergyTrack {
 public:
  EnergyFinals(Finals& finals, std::optional<std::string> start, double seconds)
      : finals_(finals), start_(std::move(start)), seconds_(seconds) {}

  /// With `only`, that candidate alone is measured. A second race, after a winner has fallen, builds on the first. So
  /// does one that `goes_on` with an earlier run's, whose verdicts all stand.
  void run_race(const std::optional<std::string>& only, bool goes_on);
  /// Gives a member of a table of kernels its figure, if it has none.
  void measure(const std::string& id);
  /// Adds a guess for each candidate that has only a time, so that a table may choose it and have it measured.
  void add_guesses(LossById& losses, const std::string& winner) const;

  /// Why there are no figures, with the fix.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  /// The contenders that there was no time for.
  [[nodiscard]] std::size_t left_out() const { return left_out_of_energy_race(finals_.field()); }

  std::optional<worker::Draw> loop(Verdict& candidate, double seconds) override;
  double now() override { return finals_.now(); }

 private:
  void unless_spoilt(const std::function<void()>& step);

  Finals& finals_;
  std::optional<std::string> start_;
  double seconds_;
  bool has_raced_ = false;
  std::string obstacle_;
};

}  // namespace ptxtune::supervisor
