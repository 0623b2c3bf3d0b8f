#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <optional>
#include "protocol/heartbeat.hpp"
#include "worker/cache_flush.hpp"
#include "worker/hold.hpp"
#include "worker/launch_costs.hpp"
#include "worker/pipeline.hpp"

namespace ptxtune::worker {

/// What was seen of one launch, with its fills, in a checking run.
struct StepObservation {
  double ms = 0;
  driver::Tally tally;
  std::uint32_t event_pairs = 0;
  std::uint32_t timing_syncs = 0;
};

struct Sampling {
  std::uint32_t untimed = 0;  ///< Samples that are taken first and thrown away.
  std::uint32_t samples = 0;
  std::uint32_t batch = 1;
  double run_ms = 0;  ///< About how long one run really takes; it extends the deadline of a sample of several launches.
  Flush flush = Flush::kWrite;
};

/// The time of a run.
struct Sample {
  double real_ms = 0;
  double weighted_ms = 0;  ///< Each launch counts as often as its weight says.
};

/// Runs pipelines between CUDA events, every launch under the watchdog's deadline.
class Timer {
 public:
  Timer(driver::Stream& stream, Hold& hold, CacheFlush& flush, Memory& memory, Heartbeat& heartbeat,
        const MeasureSettings& settings);

  /// One run and its untimed steps, with an event between the launches. Buffers are taken as they are.
  /// `before_launch` may queue work ahead of each launch that does not overlap the one before it.
  std::vector<StepObservation> observe(Pipeline& pipeline, const std::function<void()>& before_launch = {});
  /// Restores buffers, sets variables and flushes a cold cache outside the timed region. Calls `meanwhile` as each
  /// sample, or stretch of one, ends, when the next may be running.
  std::vector<Sample> sample(Pipeline& pipeline, const Sampling& sampling, const std::function<void()>& meanwhile = {});

  /// Queues what comes before this part of a sample, and is not timed.
  void prepare(const Pipeline& pipeline, const Pipeline::Stretch& part, Flush flush);

  /// From now on, the weighted times of samples that are not batched hold only their kernels' own.
  void leave_out_launch_costs(Inspector& inspector) {
    if (!costs_) costs_.emplace(stream_, hold_, inspector);
  }

  /// False when something must happen between any two runs, or within one. It may take a run to tell.
  bool can_batch(Pipeline& pipeline);
  /// Drops the graphs that batches were made into. They name modules, and must go before those do.
  void forget_batches() { graphs_.clear(); }

 private:
  const driver::Graph& graph_of(Pipeline& pipeline, std::uint32_t batch);
  void reserve_events(std::size_t count);
  /// Waits for the work between two events, which may take `allowed_ms` more than one launch may.
  double await(std::size_t start, std::size_t stop, double allowed_ms);

  driver::Stream& stream_;
  Memory& memory_;
  Heartbeat& heartbeat_;
  MeasureSettings settings_;
  Hold& hold_;
  CacheFlush& flush_;
  std::optional<LaunchCosts> costs_;
  std::vector<driver::Event> events_;
  std::map<std::pair<std::string, std::uint32_t>, driver::Graph> graphs_;
  std::uint64_t graphs_epoch_ = 0;
};

}  // namespace ptxtune::worker
