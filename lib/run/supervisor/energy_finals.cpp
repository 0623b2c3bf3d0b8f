#include "supervisor/energy_finals.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "protocol/sampling_rules.hpp"

namespace ptxtune::supervisor {

double energy_seconds(const RunOptions& options, std::size_t problems) {
  constexpr double kShareOfBudget = 0.4;
  constexpr double kUsualS = 28;
  constexpr double kLeastS = 0.6;  // A short loop for the fastest, and one for the start.
  if (options.budget_s) return std::max(kShareOfBudget * *options.budget_s / static_cast<double>(problems), kLeastS);
  return problems > 1 ? kUsualS / 2 : kUsualS;
}

void require_energy_counter(WorkerPool& pool) {
  if (pool.found().under_mps) {
    throw MachineError(
        "cannot tune for energy under MPS, as the counter includes the work of its other clients. Use a GPU of your "
        "own, or --objective time");
  }
  if (const worker::Ready ready = pool.ready(); !ready.counts_energy) {
    throw MachineError(
        "cannot tune for energy, as NVML gives no energy counter for this {}. That needs libnvidia-ml.so.1 and a whole "
        "GPU, not a MIG instance. Use such a one, or --objective time",
        ready.device.name);
  }
}

void EnergyFinals::unless_spoilt(const std::function<void()>& step) {
  const std::vector<Verdict*> field = finals_.field();
  std::vector<Metrics> before(field.size());
  std::ranges::transform(field, before.begin(), &Verdict::metrics);
  step();
  for (std::size_t i = 0; !obstacle_.empty() && i < field.size(); ++i) {
    if (can_win(*field[i])) field[i]->metrics = std::move(before[i]);
  }
}

void EnergyFinals::run_race(const std::optional<std::string>& only, bool goes_on) {
  constexpr std::size_t kMostRetimed = 64;
  std::vector<Verdict*> field = finals_.field();
  const bool is_first = !std::exchange(has_raced_, true);
  if (only) std::erase_if(field, [&](const Verdict* one) { return one->id != *only; });
  // Figures of other runs are from other temperatures, or other GPUs.
  if (is_first && !goes_on) {
    for (Verdict* one : field) {
      one->metrics.erase(kEnergyMetric);
      one->metrics.erase(kPowerMetric);
    }
  }
  // Time decides among equals, and is best taken before the loops bring a power cap on.
  const std::vector<Verdict*> close = within_reach(field);
  for (std::size_t i = 0; i < std::min(close.size(), kMostRetimed) && !finals_.out_of_budget(); ++i)
    finals_.time_in_full(close[i]->id);
  if (start_ && !only) finals_.time_in_full(*start_);
  unless_spoilt([&] { race_for_energy(field, start_, *this, is_first ? seconds_ : seconds_ / 4); });
}

void EnergyFinals::measure(const std::string& id) {
  for (Verdict* one : finals_.field()) {
    if (one->id == id && !score(*one, kEnergyMetric)) unless_spoilt([&] { measure_energy(*one, *this); });
  }
}

void EnergyFinals::add_guesses(LossById& losses, const std::string& winner) const {
  constexpr double kLeastGuess = 0.05;
  if (losses.empty() || !obstacle_.empty()) return;
  const std::vector<Verdict*> field = finals_.field();
  const double winner_ms = (*std::ranges::find(field, winner, &Verdict::id))->summary.value().median_ms;
  for (const Verdict* one : field) {
    if (can_win(*one))
      losses.try_emplace(one->id, std::max(one->summary.value().median_ms / winner_ms - 1, kLeastGuess));
  }
}

std::optional<worker::Draw> EnergyFinals::loop(Verdict& candidate, double seconds) {
  if (!obstacle_.empty()) return std::nullopt;
  const std::optional<worker::Outcome> outcome =
      finals_.run_job(candidate.id, {.kind = worker::Job::Kind::kLoop, .flush = candidate.flush, .seconds = seconds});
  if (!outcome) return std::nullopt;
  obstacle_ = outcome->findings.obstacle;
  if (!obstacle_.empty()) return std::nullopt;
  for (const std::string& flag : outcome->verdict.flags) worker::add_flag(candidate, flag);
  return outcome->findings.draw;
}

}  // namespace ptxtune::supervisor
