#include "worker/timer.hpp"

#include <algorithm>
#include <cmath>

#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

/// The driver's queue takes about a thousand operations before a call blocks.
constexpr std::size_t kOperationsPerHold = 256;

/// To the picosecond, which is far below the events' resolution and keeps the files short.
double rounded_ms(double ms) { return std::round(ms * 1e9) / 1e9; }

/// How long past its limit a launch is left alive; if it ends by then, its event time still judges it. The driver can
/// take tenths of a second to report a fault, and a short limit must not turn that into a timeout.
double grace_s(double limit_s) {
  constexpr double kFaultReportS = 0.6;
  constexpr double kLeastS = 0.05;
  constexpr double kMostS = 0.35;
  return std::clamp(kFaultReportS - limit_s, kLeastS, kMostS);
}

}  // namespace

Timer::Timer(driver::Stream& stream, Hold& hold, CacheFlush& flush, Memory& memory, Heartbeat& heartbeat,
             const MeasureSettings& settings)
    : stream_(stream), memory_(memory), heartbeat_(heartbeat), settings_(settings), hold_(hold), flush_(flush) {}

void Timer::reserve_events(std::size_t count) {
  while (events_.size() < count) events_.push_back(driver::make_event());
}

double Timer::await(std::size_t start, std::size_t stop, double allowed_ms) {
  heartbeat_.begin(Activity::kCopying);
  driver::wait_for(events_[start], "running the kernel");
  const double limit_ms = settings_.timeout_s * 1e3 + allowed_ms;
  heartbeat_.begin(Activity::kRunning, limit_ms / 1e3 + grace_s(limit_ms / 1e3));
  driver::wait_for(events_[stop], "running the kernel");
  heartbeat_.begin(Activity::kChecking);
  const double ms = driver::elapsed_ms(events_[start], events_[stop]);
  if (ms > limit_ms) {
    throw Rejection(Status::kTimeout, "a launch took {:.3g} s, more than the limit of {} s", (ms - allowed_ms) / 1e3,
                    settings_.timeout_s);
  }
  return ms;
}

std::vector<StepObservation> Timer::observe(Pipeline& pipeline, const std::function<void()>& before_launch) {
  std::vector<StepObservation> steps(pipeline.steps());
  reserve_events(steps.size() + 1);
  heartbeat_.begin(Activity::kRunning, settings_.timeout_s * static_cast<double>(steps.size()) + 1);
  hold_.during([&] {
    stream_.record(events_[0]);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (before_launch && (i == 0 || !pipeline.overlaps_previous(i))) before_launch();
      const driver::Tally before = stream_.tally();
      pipeline.queue_step(stream_, i);
      steps[i].tally = stream_.tally() - before;
      // An event would keep the two apart, and hide a race between them that the timed runs have.
      if (pipeline.overlaps_previous(i + 1)) continue;
      stream_.record(events_[i + 1]);
      ++steps[i].event_pairs;
    }
  });
  for (std::size_t i = 0, start = 0; i < steps.size(); ++i) {
    if (steps[i].event_pairs == 0) continue;
    steps[i].ms = await(std::exchange(start, i + 1), i + 1, 0);
    ++steps[i].timing_syncs;
  }
  return steps;
}

const driver::Graph& Timer::graph_of(Pipeline& pipeline, std::uint32_t batch) {
  if (std::exchange(graphs_epoch_, memory_.epoch()) != memory_.epoch()) forget_batches();
  const auto [entry, added] = graphs_.try_emplace({pipeline.id(), batch});
  if (added && batch > 1) {
    entry->second = stream_.capture([&] {
      for (std::uint32_t run = 0; run < batch; ++run) pipeline.queue_run(stream_);
    });
  }
  return entry->second;
}

std::vector<double> Timer::sample(Pipeline& pipeline, const Sampling& sampling,
                                  const std::function<void()>& meanwhile) {
  heartbeat_.begin(Activity::kLoading);
  const driver::Graph& graph = graph_of(pipeline, sampling.batch);
  const auto queue_sample = [&](std::size_t slot) {
    memory_.restore();
    flush_.queue(sampling.flush);
    stream_.record(events_[2 * slot]);
    if (graph) stream_.launch(graph);
    for (std::uint32_t run = 0; !graph && run < sampling.batch; ++run) pipeline.queue_run(stream_);
    stream_.record(events_[2 * slot + 1]);
  };
  // Only one launch of a sample may be late: the others get about the time that they are known to take.
  const bool one_launch = sampling.batch == 1 && pipeline.timed_steps() == 1;
  const double allowed_ms = one_launch ? 0 : 1.25 * sampling.run_ms * sampling.batch;
  const std::size_t operations = 6 + pipeline.operations() * (graph ? 1 : sampling.batch);
  // No stream can queue the release of kept lines, so those samples go one at a time.
  const bool releases =
      settings_.cache == CacheMode::kCold && (pipeline.keeps_lines() || sampling.flush == Flush::kRead);
  const std::size_t per_hold = releases ? 1 : std::max<std::size_t>(1, kOperationsPerHold / operations);

  std::vector<double> times;
  const std::size_t wanted = std::size_t{sampling.untimed} + sampling.samples;
  while (times.size() < wanted) {
    const std::size_t count = std::min(per_hold, wanted - times.size());
    reserve_events(2 * count);
    if (releases) driver::Device::release_kept_lines();
    heartbeat_.begin(Activity::kRunning, settings_.timeout_s + 1);
    hold_.during([&] {
      for (std::size_t slot = 0; slot < count; ++slot) {
        heartbeat_.begin(Activity::kRunning, settings_.timeout_s + allowed_ms / 1e3 + 1);
        queue_sample(slot);
      }
    });
    for (std::size_t slot = 0; slot < count; ++slot) {
      times.push_back(rounded_ms(await(2 * slot, 2 * slot + 1, allowed_ms) / sampling.batch));
      if (meanwhile) meanwhile();
    }
  }
  times.erase(times.begin(), times.begin() + sampling.untimed);
  return times;
}

}  // namespace ptxtune::worker
