#include "supervisor/worker_pool.hpp"

#include <poll.h>

#include <algorithm>
#include <thread>

#include <unistd.h>
#include "base/error.hpp"
#include "base/log.hpp"
#include "protocol/needs.hpp"

namespace ptxtune::supervisor {
namespace {

constexpr int kPollMs = 2;
/// Long enough for a GPU that has idled to reach its working clocks.
constexpr double kFirstWarmUpS = 0.2;
constexpr int kMostFailedStarts = 4;
/// An MPS server refuses new clients while it recovers from a fault.
constexpr int kMostFailedStartsAfterSpread = 50;
constexpr std::uint64_t kMemoryForMoreStandbys = std::uint64_t{20} << 30U;

worker::Outcome failure(const worker::Job& job, Status status, Cause cause, std::string detail) {
  return {{.id = job.candidate.id,
           .dims = job.candidate.dims,
           .status = status,
           .cause = cause,
           .detail = std::move(detail)}};
}

}  // namespace

WorkerPool::WorkerPool(Options options, AssemblyQueue& assembly_queue)
    : options_(std::move(options)), assembly_queue_(assembly_queue), standbys_(options_.alone ? 0 : 1) {
  start_workers();
}

WorkerPool::~WorkerPool() {
  for (WorkerProcess& worker : workers_) {
    if (options_.alone) worker.dismiss();
    worker.kill();
  }
}

void WorkerPool::start_workers() {
  while (workers_.size() < 1 + standbys_) {
    workers_.emplace_back(options_.ordinal, options_.cubin_folder, reference_file_.get(), assembly_queue_);
  }
}

worker::Found WorkerPool::found() {
  while (true) {
    for (const WorkerProcess& worker : workers_) {
      if (worker.found()) return *worker.found();
    }
    idle();
  }
}

worker::Ready WorkerPool::ready() {
  WorkerProcess& worker = acquire({});
  faults_spread_ = faults_spread_ || worker.found().value().under_mps;
  if (!std::exchange(warmed_, true)) worker.begin(worker::WarmUp{kFirstWarmUpS});
  return worker.ready().value();
}

void WorkerPool::open_job(std::uint32_t idle_processes) {
  constexpr double kCoolsInS = 1;
  options_.idle_processes = idle_processes;
  if (closed_at_ && seconds_since(*closed_at_) > kCoolsInS) warmed_ = false;
}

void WorkerPool::close_job() {
  turn_.give_up();
  assembly_queue_.clear();
  if (std::exchange(ran_unsafe_, false)) replace_worker();
  for (WorkerProcess& worker : workers_) worker.forget_problems();
  while (std::ranges::any_of(workers_, &WorkerProcess::busy)) attend();
  if (::ftruncate(reference_file_.get(), 0) != 0) throw MachineError("cannot free the reference's outputs");
  setups_.clear();
  timeouts_s_.clear();
  fastest_pace_ms_ = HUGE_VAL;
  slowest_pace_ms_ = 0;
  closed_at_ = Clock::now();
}

void WorkerPool::set_up(const worker::Setup& setup) {
  setups_[setup.problem] = worker::encode(worker::Request(setup));
  timeouts_s_[setup.problem] = setup.plan.measure.timeout_s;
}

void WorkerPool::idle() {
  turn_.give_up();
  start_workers();
  attend();
}

void WorkerPool::settle() {
  standbys_ = std::min(standbys_, std::max<std::size_t>(workers_.size(), 2) - 1);
  const auto starting = [](const WorkerProcess& worker) { return !worker.ready(); };
  for (start_workers(); std::any_of(workers_.begin(), workers_.end(), starting);) attend();
}

WorkerProcess* WorkerPool::ready_standby() {
  for (WorkerProcess& worker : workers_) {
    if (&worker != active_ && worker.ready()) return &worker;
  }
  return nullptr;
}

bool WorkerPool::any_pending(const std::vector<worker::Assemble>& ptx_files) const {
  return std::any_of(ptx_files.begin(), ptx_files.end(),
                     [&](const auto& order) { return assembly_queue_.is_pending(order); });
}

bool WorkerPool::is_assembling_ahead(const std::vector<worker::Assemble>& ptx_files) {
  return active_ != nullptr && ready_standby() != nullptr && any_pending(ptx_files);
}

WorkerProcess& WorkerPool::acquire(const std::vector<worker::Assemble>& ptx_files) {
  for (start_workers();; idle()) {
    if (active_ == nullptr) active_ = ready_standby();
    // A worker never assembles while it measures, so that a crash has one possible cause.
    if (active_ == nullptr || active_->busy() || active_->assemblies() > 0) continue;
    if (!any_pending(ptx_files)) return *active_;
    if (ready_standby() == nullptr) hand_out_assemblies(*active_);
  }
}

WorkerProcess& WorkerPool::acquire_in_turn(const std::vector<worker::Assemble>& ptx_files) {
  for (;; attend()) {
    if (WorkerProcess& worker = acquire(ptx_files); turn_.ask()) return worker;
  }
}

void WorkerPool::hand_out_assemblies(WorkerProcess& worker) {
  static const std::size_t most = std::size_t{core_count()} + 2;
  while (worker.assemblies() < most) {
    const auto order = assembly_queue_.claim(&worker != active_ && worker.assemblies() < core_count() / 2);
    if (!order) return;
    worker.assemble(*order);
  }
}

void WorkerPool::attend() {
  if (WorkerProcess* standby = active_ != nullptr ? ready_standby() : nullptr) hand_out_assemblies(*standby);
  std::vector<pollfd> channels;
  for (const WorkerProcess& worker : workers_) channels.push_back({.fd = worker.fd(), .events = POLLIN});
  const auto poll = [&](int ms) { return ::poll(channels.data(), channels.size(), ms) > 0; };
  bool news = false;
  for (; !news && Clock::now() < eager_until_; std::this_thread::yield()) news = poll(0);
  if (!news) poll(kPollMs);
  auto channel = channels.begin();
  for (auto next = workers_.begin(); next != workers_.end();) {
    WorkerProcess& worker = *next++;
    if ((channel++)->revents != 0) worker.listen();
    if (&worker != on_job_ && (worker.gone() || worker.overdue())) drop_lost(worker);
  }
  options_.tick();
}

void WorkerPool::drop_lost(WorkerProcess& worker) {
  const bool started = worker.ready().has_value();
  const bool found_gpu = worker.found().has_value();
  const auto gave_up = worker.gave_up();
  const bool late = !worker.gone();
  const std::string death = late ? "it passed its deadline" : worker.reap().describe();
  retire(worker);
  const std::string why = gave_up ? gave_up->message : "the worker died: " + death;
  log::debug("lost a worker: {}", why);
  if (gave_up && !found_gpu && !warmed_) throw Error(gave_up->code, why);
  if (started && !gave_up) return;
  if (!workers_.empty()) {
    // There is no room for another context: the GPU takes one process at a time, or its memory is spoken for.
    standbys_ = workers_.size() - 1;
  } else if (late || ++failed_starts_ >= (faults_spread_ ? kMostFailedStartsAfterSpread : kMostFailedStarts)) {
    throw MachineError("cannot use GPU {}: {}", options_.ordinal, why);
  } else {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

ExitStatus WorkerPool::retire(WorkerProcess& worker) {
  if (active_ == &worker) active_ = nullptr;
  if (on_job_ == &worker) on_job_ = nullptr;
  const ExitStatus status = worker.reap();
  workers_.remove_if([&](const WorkerProcess& other) { return &other == &worker; });
  return status;
}

void WorkerPool::replace_worker() {
  if (active_ == nullptr) return;
  if (faults_spread_) return start_cold();
  if (standbys_ > 0 && active_->ready()->device.memory_bytes >= kMemoryForMoreStandbys) {
    standbys_ = needs::kMostWorkers - 1;
  }
  retire(*active_);
}

void WorkerPool::start_cold() {
  for (WorkerProcess& worker : workers_) worker.kill();
  while (!workers_.empty()) retire(workers_.front());
  standbys_ = std::min<std::size_t>(standbys_, 1);
}

worker::Outcome WorkerPool::run(worker::Job job, const std::vector<worker::Assemble>& ptx_files) {
  for (bool is_last = false;; is_last = true) {
    WorkerProcess& worker = acquire_in_turn(ptx_files);
    job.follows_programs |= turn_.follows_programs();
    job.own_workers = static_cast<std::uint32_t>(workers_.size()) + options_.idle_processes;
    const Clock::time_point start = Clock::now();
    std::optional<worker::Outcome> outcome = attempt(job, worker, is_last);
    if (!outcome) continue;
    Verdict& verdict = outcome->verdict;
    verdict.gpu_seconds = seconds_since(start);
    follows_fault_ = verdict.status == Status::kFault || verdict.status == Status::kTimeout;
    // Others may have had the GPU for most of that time. Under MPS, the fault may have been theirs.
    const bool may_be_others = verdict.status == Status::kTimeout ? gpu_is_shared_ : follows_fault_ && faults_spread_;
    if (may_be_others) verdict.cause = Cause::kMachine;
    return std::move(*outcome);
  }
}

std::optional<worker::Activity> WorkerPool::await_outcome(WorkerProcess& worker) {
  on_job_ = &worker;
  eager_until_ = after(worker::kEagerS);
  std::optional<worker::Activity> late;
  try {
    while (worker.busy() && !worker.gone() && !late) {
      attend();
      late = worker.overdue();
      if (late) worker.listen();
    }
  } catch (...) {
    retire(worker);
    throw;
  }
  on_job_ = nullptr;
  failed_starts_ = 0;
  return late;
}

worker::Outcome WorkerPool::accept(worker::Outcome outcome) {
  const Verdict& verdict = outcome.verdict;
  if (outcome.pace_ms > 0) {
    fastest_pace_ms_ = std::min(fastest_pace_ms_, outcome.pace_ms);
    slowest_pace_ms_ = std::max(slowest_pace_ms_, outcome.pace_ms);
  }
  if (!verdict.times_ms.empty()) gpu_is_shared_ = std::ranges::count(verdict.flags, kSharedFlag) > 0;
  if (verdict.status == Status::kFault || verdict.status == Status::kTimeout) replace_worker();
  return outcome;
}

std::optional<worker::Outcome> WorkerPool::attempt(const worker::Job& job, WorkerProcess& worker, bool is_last) {
  ran_unsafe_ = ran_unsafe_ || job.candidate.unsafe_candidate;
  worker.set_up(job.problem, setups_.at(job.problem));
  worker.begin(job);
  const std::optional<worker::Activity> late = await_outcome(worker);
  if (!worker.busy()) return accept(worker.take_outcome());
  if (const auto& gave_up = worker.gave_up()) {
    if (is_last || gave_up->code != ExitCode::kMachine) throw Error(gave_up->code, gave_up->message);
    log::debug("a worker gave up: {}", gave_up->message);
    faults_spread_ = faults_spread_ || follows_fault_;
    start_cold();
    return std::nullopt;
  }
  const bool died = worker.gone();
  const bool stopped = !died && worker.was_stopped();
  const ExitStatus death = worker.reap();
  replace_worker();
  const bool killed = died && death.killed_from_outside();
  if ((killed || stopped) && !is_last) return std::nullopt;
  if (killed) {
    return failure(
        job, Status::kFault, Cause::kMachine,
        fmt::format("the worker was killed twice, with {}, perhaps for lack of host memory", death.describe()));
  }
  if (died) return failure(job, Status::kFault, Cause::kKernel, "the worker died: " + death.describe());
  if (stopped)
    return failure(job, Status::kTimeout, Cause::kMachine,
                   "the worker was stopped by a signal, and missed its deadline");
  if (late == worker::Activity::kRunning) {
    return failure(job, Status::kTimeout, Cause::kKernel,
                   fmt::format("a launch did not finish within the limit of {} s", timeouts_s_.at(job.problem)));
  }
  return failure(job, Status::kTimeout, Cause::kMachine,
                 fmt::format("the worker was stuck for {} s while {}; PTXTUNE_SETUP_TIMEOUT sets that limit",
                             worker::setup_timeout_s(), describe(late.value())));
}

}  // namespace ptxtune::supervisor
