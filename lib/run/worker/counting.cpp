#include "worker/counting.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "protocol/sampling_rules.hpp"

namespace ptxtune::worker {
namespace {

// As in the sections "Speed Of Light" and "Occupancy" of Nsight Compute.
constexpr const char* kDurationCounter = "gpu__time_duration.sum";
constexpr const char* kDramCounter = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kL2Counter = "lts__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kL1Counter = "l1tex__throughput.avg.pct_of_peak_sustained_active";
constexpr const char* kSmCounter = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kBytesCounter = "dram__bytes.sum";
constexpr const char* kWarpsCounter = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* kActiveCounter = "sm__cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kFloatCounter = "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kDoubleCounter = "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kTensorCounter = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";

/// Each range costs some milliseconds, so a run of more launches is counted a stretch at a time.
constexpr std::size_t kMostLaunchesApart = 32;

/// The highest of these counters. Nothing where the GPU has none of them.
std::optional<double> highest_of(const driver::CounterValues& values, std::initializer_list<const char*> names) {
  std::optional<double> highest;
  for (const char* name : names) {
    if (const auto found = values.find(name); found != values.end())
      highest = std::max(highest.value_or(0), found->second);
  }
  return highest;
}

/// The counters of a launch, or of several together.
struct CountedRange {
  driver::CounterValues values;
  double weight = 1;
};

/// A run's metrics. Shares are means by weighted time, and bytes are weighted sums.
std::map<std::string, double> metrics_of(const std::vector<CountedRange>& ranges) {
  std::map<std::string, double> sums;
  std::map<std::string, double> times;
  for (const CountedRange& range : ranges) {
    const auto read = [&](std::initializer_list<const char*> names) { return highest_of(range.values, names); };
    const auto add = [&](std::string_view metric, std::optional<double> percent, double time) {
      if (!percent || time <= 0) return;
      sums[std::string(metric)] += *percent * time;
      times[std::string(metric)] += time;
    };
    const double time = range.weight * read({kDurationCounter}).value_or(0);
    const double active = read({kActiveCounter}).value_or(100) / 100;
    add(counters::kDram, read({kDramCounter}), time);
    add(counters::kL2, read({kL2Counter}), time);
    add(counters::kSm, read({kSmCounter}), time);
    add(counters::kMath, read({kFloatCounter, kDoubleCounter, kTensorCounter}), time);
    add(counters::kActive, read({kActiveCounter}), time);
    // These two are shares of the time in which an SM had work.
    add(counters::kL1, read({kL1Counter}), time * active);
    add(counters::kOccupancy, read({kWarpsCounter}), time * active);
    const double busiest = read({kDramCounter, kL2Counter, kSmCounter}).value_or(0);
    add(counters::kLimit, std::max(busiest, read({kL1Counter}).value_or(0) * active), time);
    if (const auto bytes = read({kBytesCounter})) sums[std::string(counters::kDramBytes)] += range.weight * *bytes;
  }
  for (auto& [metric, sum] : sums)
    sum = times.contains(metric) ? std::round(sum / times[metric] * 100) / 100 : std::round(sum);
  return sums;
}

}  // namespace

std::map<std::string, double> Counting::measure(Pipeline& pipeline, Timer& timer, const Job& job, double timeout_s) {
  using Ranges = driver::Profiler::Ranges;
  heartbeat_.begin(Activity::kLoading);
  if (!profiler_) {
    profiler_.emplace(device_,
                      std::vector{kDurationCounter, kDramCounter, kL2Counter, kL1Counter, kSmCounter, kBytesCounter,
                                  kWarpsCounter, kActiveCounter, kFloatCounter, kDoubleCounter, kTensorCounter});
  }
  const std::vector<Pipeline::Stretch> parts = pipeline.timed_stretches();
  const Ranges kind = pipeline.timed_steps() <= kMostLaunchesApart ? Ranges::kKernels : Ranges::kMarked;
  std::vector<driver::Graph> graphs(parts.size());
  for (std::size_t i = 0; kind == Ranges::kMarked && i < parts.size(); ++i)
    graphs[i] = stream_.capture([&] { pipeline.queue(stream_, parts[i]); });

  std::vector<double> weights;  // By range. A kernel that prepares a later part weighs nothing.
  const auto start_run = [&] {
    heartbeat_.begin(Activity::kRunning, timeout_s * static_cast<double>(pipeline.timed_steps()) + setup_timeout_s());
    timer.prepare(pipeline, parts.front(), job.flush);
    stream_.synchronize("preparing a run");
  };
  const auto finish_run = [&](bool is_counted) {
    const driver::Tally before = stream_.tally();
    const auto ranges_until = [&](std::size_t part) {
      return kind == Ranges::kMarked ? part : (stream_.tally() - before).kernel_launches;
    };
    weights.clear();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (i > 0) timer.prepare(pipeline, parts[i], job.flush);
      weights.resize(ranges_until(i), 0);
      const auto queue = [&] { graphs[i] ? stream_.launch(graphs[i]) : pipeline.queue(stream_, parts[i]); };
      if (is_counted && kind == Ranges::kMarked) {
        profiler_->mark(queue);
      } else {
        queue();
      }
      weights.resize(ranges_until(i + 1), parts[i].weight);
    }
    stream_.synchronize("running the kernel");
  };
  const auto run_uncounted = [&] {
    start_run();
    finish_run(false);
  };
  const auto prepare_pass = [&] {
    if (job.run_ms <= kLongRunMs) run_uncounted();  // It leaves the caches as the sample before a sample does.
    start_run();
  };
  run_uncounted();
  std::vector<CountedRange> ranges;
  for (driver::CounterValues& values :
       profiler_->count({kind, weights.size(), prepare_pass, [&] { finish_run(true); }}))
    ranges.push_back({std::move(values), weights.at(ranges.size())});
  return metrics_of(ranges);
}

}  // namespace ptxtune::worker
