#pragma once

#include "protocol/worker_messages.hpp"
#include "worker/counting.hpp"
#include "worker/examiner.hpp"
#include "worker/gpu_monitor.hpp"
#include "worker/probes.hpp"
#include "worker/timer.hpp"

namespace ptxtune::worker {

/// What a worker has before it knows a plan.
struct Equipment {
  const driver::Device& device;
  const DeviceInfo& info;
  const CubinCache& cache;
  driver::Stream& stream;
  Hold& hold;
  Inspector& inspector;
  GpuMonitor& monitor;
  Heartbeat& heartbeat;
  const driver::Nvml& nvml;
  Counting& counting;
};

/// Does the jobs of one plan.
class Bench {
 public:
  Bench(Setup setup, const Equipment& equipment, KeptContents& kept, Memory::MakeRoom make_room);

  /// Comes before another bench has a job.
  void suspend() { prober_.clean_up(); }
  void offer_contents() { memory_.offer_contents(); }
  /// Comes before run() when another bench has had the last job.
  void resume() { memory_.unseal(); }
  /// A candidate's failure is its verdict. After a `fault` the process is of no further use.
  Outcome run(const Job& job);

 private:
  void attempt(const Job& job, Verdict& verdict, Findings& findings);
  /// Loads the candidate and sets its symbols. Its buffers must be bound.
  Pipeline load(const Candidate& candidate, Modules& modules);
  void audit(const Job& job, const Subject& subject, Findings& findings);
  void recheck(const Job& job, const Subject& subject);
  void survey(const Job& job, Findings& findings);
  void measure(const Job& job, Pipeline& pipeline, Verdict& verdict);
  void sample_fixed(const Job& job, Pipeline& pipeline, Verdict& verdict, double run_ms);
  void sample_briefly(const Job& job, Pipeline& pipeline, Verdict& verdict, double run_ms);
  void keep_code(const Job& job);
  void take_turn(const Job& job, Pipeline& pipeline, Verdict& verdict);
  void loop(const Job& job, Pipeline& pipeline, Verdict& verdict, Findings& findings);
  void count(const Job& job, Pipeline& pipeline, Findings& findings);

  /// Returns a better estimate of a run's real time than the first run gives.
  double warm_up(Pipeline& pipeline, std::uint32_t runs, double run_ms);
  std::uint32_t batch_for(Pipeline& pipeline, std::uint32_t wanted);
  std::uint32_t first_batch(Pipeline& pipeline, double run_ms);
  /// Adds samples to the verdict.
  void take(const Job& job, Pipeline& pipeline, Verdict& verdict, const Sampling& sampling);

  Equipment with_;
  bool is_short_of_memory_;  ///< Others held much of it when the run began.
  Plan plan_;
  PlanFolder folder_;
  Sizes sizes_;
  Modules modules_;
  Memory memory_;
  CacheFlush flush_;
  Timer timer_;
  Examiner::Tools tools_;
  Examiner examiner_;
  Placements placements_;
  Prober prober_;
};

}  // namespace ptxtune::worker
