#pragma once

#include <functional>
#include <optional>

#include "driver/nvml.hpp"
#include "protocol/worker_messages.hpp"
#include "worker/timer.hpp"

namespace ptxtune::worker {

/// Finds the energy of a run: the GPU's power while it repeats the run without a pause, times what a run then takes.
///
/// Runs are prepared as samples are. Restoring buffers and flushing a cold cache take energy too, so a second loop does
/// only that, and its energy is taken off.
class EnergyLoop {
 public:
  struct Tools {
    const driver::Nvml& nvml;
    driver::Stream& stream;
    Heartbeat& heartbeat;
    Timer& timer;
    double timeout_s;
  };

  /// `meanwhile` is called every few milliseconds.
  EnergyLoop(const Tools& tools, std::function<void()> meanwhile) : with_(tools), meanwhile_(std::move(meanwhile)) {}

  /// Launches that stand for many, and work that was timed elsewhere, are taken to draw the run's mean power. Nothing
  /// where the counter gives no figure.
  std::optional<Draw> measure(Pipeline& pipeline, const Job& job);

 private:
  /// Work to repeat.
  struct Round {
    std::function<void()> queue;
    std::size_t launches = 0;
    std::size_t operations = 0;
    double ms = 0;
  };

  /// Of the launches, by their times.
  double mean_weight(Pipeline& pipeline, Flush flush);
  std::optional<Draw> measure_unweighted(Pipeline& pipeline, const Job& job);
  /// Sets its time, roughly.
  void try_out(Round& round);
  std::optional<Draw> repeat(const Round& round, double seconds);

  Tools with_;
  std::function<void()> meanwhile_;
};

}  // namespace ptxtune::worker
