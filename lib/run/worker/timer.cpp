#include "worker/timer.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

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
  for (const Pipeline::Stretch& stretch : pipeline.stretches()) {
    const std::span<StepObservation> own = std::span(steps).subspan(stretch.first, stretch.end - stretch.first);
    const auto overlaps = [&](std::size_t i) {
      return i > 0 && i < own.size() && pipeline.overlaps_previous(stretch.first + i);
    };
    reserve_events(own.size() + 1);
    heartbeat_.begin(Activity::kRunning, settings_.timeout_s * static_cast<double>(own.size()) + 1);
    pipeline.variables().queue_before(stream_, stretch.first);
    hold_.during([&] {
      stream_.record(events_[0]);
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (before_launch && !overlaps(i)) before_launch();
        const driver::Tally before = stream_.tally();
        pipeline.queue_step(stream_, stretch.first + i);
        own[i].tally = stream_.tally() - before;
        // An event would keep the two apart, and hide a race between them that the timed runs have.
        if (overlaps(i + 1)) continue;
        stream_.record(events_[i + 1]);
        ++own[i].event_pairs;
      }
    });
    for (std::size_t i = 0, start = 0; i < own.size(); ++i) {
      if (own[i].event_pairs == 0) continue;
      own[i].ms = await(std::exchange(start, i + 1), i + 1, 0);
      ++own[i].timing_syncs;
    }
  }
  pipeline.look_at_variables(stream_);
  return steps;
}

bool Timer::can_batch(Pipeline& pipeline) {
  if (settings_.cache != CacheMode::kWarm || memory_.needs_restore() || !pipeline.as_one_group()) return false;
  if (!pipeline.changes_symbols()) observe(pipeline);
  return pipeline.changes_symbols() == false;
}

const driver::Graph& Timer::graph_of(Pipeline& pipeline, std::uint32_t batch) {
  if (std::exchange(graphs_epoch_, memory_.epoch()) != memory_.epoch()) forget_batches();
  const auto [entry, added] = graphs_.try_emplace({pipeline.id(), batch});
  if (added && batch > 1) {
    entry->second = stream_.capture([&] {
      for (std::uint32_t run = 0; run < batch; ++run) pipeline.queue(stream_, pipeline.as_one_group().value());
    });
  }
  return entry->second;
}

void Timer::prepare(const Pipeline& pipeline, const Pipeline::Stretch& part, Flush flush) {
  if (part.first == 0) memory_.restore();
  pipeline.variables().queue_before(stream_, part.first);
  if (part.first == 0) flush_.queue(flush);
  flush_.queue_warming(part.fresh);
}

std::vector<Sample> Timer::sample(Pipeline& pipeline, const Sampling& sampling,
                                  const std::function<void()>& meanwhile) {
  heartbeat_.begin(Activity::kLoading);
  const driver::Graph& graph = graph_of(pipeline, sampling.batch);
  // Each part is timed by itself, and those of all samples are numbered through. A batch is one graph.
  const std::vector<Pipeline::Stretch> parts =
      sampling.batch > 1 ? std::vector{pipeline.as_one_group().value()} : pipeline.timed_stretches();
  const auto part_at = [&](std::size_t number) -> const Pipeline::Stretch& { return parts[number % parts.size()]; };
  const auto queue_part = [&](const Pipeline::Stretch& part, std::size_t slot) {
    prepare(pipeline, part, sampling.flush);
    stream_.record(events_[2 * slot]);
    if (graph) stream_.launch(graph);
    for (std::uint32_t run = 0; !graph && run < sampling.batch; ++run) pipeline.queue(stream_, part);
    stream_.record(events_[2 * slot + 1]);
  };
  // Only one launch of a sample may be late: the others get about the time that they are known to take.
  const bool one_launch = sampling.batch == 1 && pipeline.timed_steps() == 1;
  const double allowed_ms = one_launch ? 0 : 1.25 * sampling.run_ms * sampling.batch;
  // No stream can queue the release of kept lines, so those samples go one at a time.
  const bool releases =
      settings_.cache == CacheMode::kCold && (pipeline.keeps_lines() || sampling.flush == Flush::kRead);

  std::vector<Sample> samples(std::size_t{sampling.untimed} + sampling.samples);
  const auto parts_in_hold = [&](std::size_t first) {
    const std::size_t end = (releases ? first / parts.size() + 1 : samples.size()) * parts.size();
    std::size_t count = 0;
    for (std::size_t operations = 0; first + count < end; ++count) {
      operations += 6 + part_at(first + count).operations * (graph ? 1 : sampling.batch);
      if (count > 0 && operations > kOperationsPerHold) break;
    }
    return count;
  };
  for (std::size_t next = 0; next < samples.size() * parts.size();) {
    const std::size_t count = parts_in_hold(next);
    reserve_events(2 * count);
    if (releases && part_at(next).first == 0) driver::Device::release_kept_lines();
    heartbeat_.begin(Activity::kRunning, settings_.timeout_s + 1);
    hold_.during([&] {
      for (std::size_t slot = 0; slot < count; ++slot) {
        heartbeat_.begin(Activity::kRunning, settings_.timeout_s + allowed_ms / 1e3 + 1);
        queue_part(part_at(next + slot), slot);
      }
    });
    for (std::size_t slot = 0; slot < count; ++slot, ++next) {
      const double ms = await(2 * slot, 2 * slot + 1, allowed_ms) / sampling.batch;
      Sample& sample = samples[next / parts.size()];
      const Pipeline::Stretch& part = part_at(next);
      const double own_ms = costs_ && !graph ? costs_->kernels_ms(ms, part.end - part.first, part.fills) : ms;
      sample = {rounded_ms(sample.real_ms + ms), rounded_ms(sample.weighted_ms + part.weight * own_ms)};
      if (meanwhile) meanwhile();
    }
  }
  samples.erase(samples.begin(), samples.begin() + sampling.untimed);
  return samples;
}

}  // namespace ptxtune::worker
