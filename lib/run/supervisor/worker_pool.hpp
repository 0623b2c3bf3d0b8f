#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/gpu_turns.hpp"
#include "supervisor/worker_process.hpp"

namespace ptxtune::supervisor {

/// The worker processes on one GPU: one that measures, and standbys.
///
/// A fault ruins a CUDA context, and only the death of its process stops a hung kernel. So a failure costs the worker,
/// and a new one needs a few hundred milliseconds for its context, as long as dozens of candidates take. A standby has
/// paid for that beforehand, and takes over at once. The reference's outputs are in shared memory, so they survive.
///
/// Meanwhile a standby assembles the PTX of the coming candidates into the cubin cache, on all cores. The measuring
/// worker does so only when there is no standby, and never during a job, so that a crash has one possible cause.
///
/// There is one standby at first. After a failure there are three, on a GPU with 20 GiB or more: failures come in
/// clusters, and each context takes about 0.5 GB. Where a standby cannot start, as on a GPU in exclusive mode, the pool
/// does without. It polls every 2 ms, and the watchdog is its look at each worker's Heartbeat.
///
/// A job whose worker was killed, stopped or found dead is tried once more. Under MPS a fault kills every context, and
/// no new one can be made until all are gone; there, all workers start anew after a failure.
///
/// A job starts only while none of the tuner's programs runs; see base/gpu_turns.hpp.
///
/// A pool must stay on the thread that made it, because a worker dies with the thread that started it.
class WorkerPool {
 public:
  struct Options {
    std::uint32_t ordinal = 0;
    std::filesystem::path cubin_folder;
    bool alone = false;  ///< No standby, and an orderly exit: for a run under a profiler.
    /// Called every few milliseconds while waiting. It may throw to end the wait.
    std::function<void()> tick;
    std::uint32_t idle_processes = 0;  ///< As in RunOptions.
  };

  /// Starts the workers, and does not wait for them.
  WorkerPool(Options options, AssemblyQueue& assembly_queue);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Any of these throws MachineError when no worker can be started or one cannot be reaped.
  worker::Found found();
  /// Also starts warming the GPU up.
  worker::Ready ready();
  void open_job(std::uint32_t idle_processes);
  /// Frees all that the job had on the GPU. The workers stay, with their contexts.
  void close_job();
  void set_up(const worker::Setup& setup);
  /// Looks after the workers for a moment, in which programs may have the GPU.
  void idle();
  /// Waits until no worker is creating its context, which disturbs timings.
  void settle();

  void assemble_ahead(const worker::Assemble& order) { assembly_queue_.add(order); }
  /// True when a standby is there to assemble these files, and has yet to.
  bool is_assembling_ahead(const std::vector<worker::Assemble>& ptx_files);

  /// Runs the job under the watchdog, once these files are assembled. Replaces the worker after a timeout or a fault.
  worker::Outcome run(worker::Job job, const std::vector<worker::Assemble>& ptx_files);
  void replace_worker();

  /// The slowest pace of the GPU over the fastest, among the outcomes that had one.
  [[nodiscard]] double drift() const { return slowest_pace_ms_ > 0 ? slowest_pace_ms_ / fastest_pace_ms_ : 1; }
  /// True under MPS, or once a standby has been found dead as it would be there.
  [[nodiscard]] bool faults_spread() const { return faults_spread_; }

 private:
  WorkerProcess& acquire(const std::vector<worker::Assemble>& ptx_files);
  /// As acquire(), once it is this pool's turn.
  WorkerProcess& acquire_in_turn(const std::vector<worker::Assemble>& ptx_files);
  /// Unless it is the last attempt, empty when something other than the job ended the worker.
  std::optional<worker::Outcome> attempt(const worker::Job& job, WorkerProcess& worker, bool is_last);
  /// What the worker was doing, if it passed its deadline.
  std::optional<worker::Activity> await_outcome(WorkerProcess& worker);
  worker::Outcome accept(worker::Outcome outcome);
  void start_cold();
  ExitStatus retire(WorkerProcess& worker);
  void start_workers();
  void attend();
  void drop_lost(WorkerProcess& worker);
  void hand_out_assemblies(WorkerProcess& worker);
  WorkerProcess* ready_standby();
  [[nodiscard]] bool any_pending(const std::vector<worker::Assemble>& ptx_files) const;

  Options options_;
  AssemblyQueue& assembly_queue_;
  Fd reference_file_ = memory_file("reference");
  MeasuringTurn turn_;  ///< Ends after the workers.
  std::list<WorkerProcess> workers_;
  WorkerProcess* active_ = nullptr;
  WorkerProcess* on_job_ = nullptr;
  Clock::time_point eager_until_;
  std::optional<Clock::time_point> closed_at_;
  std::size_t standbys_;
  int failed_starts_ = 0;
  bool warmed_ = false;
  bool ran_unsafe_ = false;  ///< In this job.
  bool faults_spread_ = false;
  bool follows_fault_ = false;  ///< No job has ended since one faulted.
  bool gpu_is_shared_ = false;  ///< As the latest samples found it.
  double fastest_pace_ms_ = HUGE_VAL;
  double slowest_pace_ms_ = 0;
  std::map<std::size_t, std::string> setups_;  ///< Encoded, by problem.
  std::map<std::size_t, double> timeouts_s_;
};

}  // namespace ptxtune::supervisor
