#include "worker/energy_loop.hpp"

#include <algorithm>
#include <array>

#include "worker/wattmeter.hpp"

namespace ptxtune::worker {
namespace {

/// Rounds are queued in chunks, each a graph. Several wait at once, so that the GPU never waits for the host.
constexpr double kChunkMs = 4;
constexpr std::size_t kMostOperationsInChunk = 1024;
constexpr std::size_t kMostChunksAhead = 5;
/// Power may differ among a round's parts, so a measured stretch holds several.
constexpr double kFewestRounds = 3;
/// Preparing that takes less than this share of a round's time is not taken off.
constexpr double kNegligible = 0.005;

}  // namespace

void EnergyLoop::try_out(Round& round) {
  const driver::Event begun = driver::make_event();
  const driver::Event ended = driver::make_event();
  with_.heartbeat.begin(Activity::kRunning, with_.timeout_s * static_cast<double>(round.launches) + 1);
  with_.stream.record(begun);
  round.queue();
  with_.stream.record(ended);
  driver::wait_for(ended, "running the kernel");
  round.ms = std::max(driver::elapsed_ms(begun, ended) - kEventOverheadMs, kEventOverheadMs / 4);
}

std::optional<Draw> EnergyLoop::repeat(const Round& round, double seconds) {
  const std::size_t rounds = std::max<std::size_t>(
      std::min(static_cast<std::size_t>(kChunkMs / round.ms), kMostOperationsInChunk / round.operations), 1);
  const auto queue_rounds = [&] {
    for (std::size_t i = 0; i < rounds; ++i) round.queue();
  };
  with_.heartbeat.begin(Activity::kLoading);
  const driver::Graph graph = with_.stream.capture(queue_rounds);
  const std::size_t ahead = round.ms > 2 * kChunkMs ? 2 : kMostChunksAhead;
  const double patience_s = with_.timeout_s + 1 + 1.25e-3 * round.ms * static_cast<double>(rounds * ahead);
  std::array<driver::Event, kMostChunksAhead + 1> ends;
  std::ranges::generate(ends, driver::make_event);
  const auto end_of = [&](std::size_t chunk) -> const driver::Event& { return ends.at(chunk % ends.size()); };

  Wattmeter meter(with_.nvml, std::max(seconds, kFewestRounds * round.ms / 1e3),
                  round.ms < kChunkMs ? Load::kSteady : Load::kVarying);
  double counted_ms = 0;
  std::size_t counted = 0;
  for (std::size_t queued = 0, done = 0; counted == 0 || !meter.has_ended(); ++done) {
    with_.heartbeat.begin(Activity::kRunning, patience_s);
    for (; queued < done + ahead; with_.stream.record(end_of(queued++)))
      graph ? with_.stream.launch(graph) : queue_rounds();
    driver::wait_for(end_of(done), "running the kernel");
    meanwhile_();
    if (done == 0 || !meter.has_begun()) continue;
    counted_ms += driver::elapsed_ms(end_of(done - 1), end_of(done));
    counted += rounds;
  }
  with_.heartbeat.begin(Activity::kRunning, patience_s);
  with_.stream.synchronize("running the kernel");
  with_.heartbeat.begin(Activity::kChecking);
  const std::optional<double> watts = meter.watts();
  if (!watts) return std::nullopt;
  const double energy_mj = *watts * counted_ms / static_cast<double>(counted);
  return Draw{energy_mj, energy_mj, *watts, with_.nvml.celsius()};
}

double EnergyLoop::mean_weight(Pipeline& pipeline, Flush flush) {
  const std::vector<Pipeline::Stretch> parts = pipeline.timed_stretches();
  if (std::ranges::all_of(parts, [&](const auto& part) { return part.weight == pipeline.least_weight(); }))
    return pipeline.least_weight();
  with_.timer.prepare(pipeline, parts.front(), flush);
  const std::vector<StepObservation> steps = with_.timer.observe(pipeline);
  Sample sum;
  for (const Pipeline::Stretch& part : parts) {
    for (std::size_t i = part.first; i < part.end; ++i)
      sum = {sum.real_ms + steps[i].ms, sum.weighted_ms + part.weight * steps[i].ms};
  }
  return sum.weighted_ms / sum.real_ms;
}

std::optional<Draw> EnergyLoop::measure(Pipeline& pipeline, const Job& job) {
  const double weight = mean_weight(pipeline, job.flush);
  std::optional<Draw> draw = measure_unweighted(pipeline, job);
  if (!draw) return std::nullopt;
  draw->energy_mj = weight * draw->energy_mj + draw->power_w * job.candidate.extra_ms;
  draw->gross_mj *= weight;
  return draw;
}

std::optional<Draw> EnergyLoop::measure_unweighted(Pipeline& pipeline, const Job& job) {
  constexpr std::size_t kOperationsToPrepare = 4;
  const bool needs_preparing = !with_.timer.can_batch(pipeline);
  const std::vector<Pipeline::Stretch> parts = pipeline.timed_stretches();
  const auto round_of = [&](bool launches) {
    const auto queue = [&, launches] {
      for (const Pipeline::Stretch& part : parts) {
        if (needs_preparing) with_.timer.prepare(pipeline, part, job.flush);
        if (launches) pipeline.queue(with_.stream, part);
      }
    };
    Round round{queue, pipeline.timed_steps(), needs_preparing ? kOperationsToPrepare : 0};
    for (const Pipeline::Stretch& part : parts) round.operations += part.operations;
    try_out(round);
    return round;
  };
  with_.timer.prepare(pipeline, parts.front(), job.flush);
  const Round whole = round_of(true);
  std::optional<Draw> draw = repeat(whole, job.seconds);
  if (!draw || !needs_preparing) return draw;

  const Round preparing = round_of(false);
  if (preparing.ms < kNegligible * whole.ms) return draw;
  const std::optional<Draw> spent = repeat(preparing, job.seconds);
  if (!spent) return std::nullopt;
  const double run_ms = draw->energy_mj / draw->power_w - spent->energy_mj / spent->power_w;
  draw->gross_mj += spent->energy_mj;
  draw->energy_mj = std::max(draw->energy_mj - spent->energy_mj, kNegligible * draw->gross_mj);
  if (run_ms > 0) draw->power_w = draw->energy_mj / run_ms;
  return draw;
}

}  // namespace ptxtune::worker
