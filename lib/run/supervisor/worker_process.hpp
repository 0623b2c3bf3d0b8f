#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/channel.hpp"
#include "base/process.hpp"
#include "protocol/heartbeat.hpp"
#include "protocol/worker_messages.hpp"
#include "supervisor/assembly_queue.hpp"

namespace ptxtune::supervisor {

/// A worker as the supervisor sees it: what it has said so far, and whether it is late or gone.
class WorkerProcess {
 public:
  WorkerProcess(std::uint32_t ordinal, const std::filesystem::path& cubin_folder, int reference_fd,
                AssemblyQueue& assembly_queue);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// Sends the problem's plan unless this worker has it.
  void set_up(std::size_t problem, const std::string& encoded_setup);
  /// Busy until it has, if it has any.
  void forget_problems();
  /// Sends a Job or a WarmUp; the worker is busy until the outcome has arrived.
  void begin(const worker::Request& request);
  void assemble(const worker::Assemble& order);
  /// Reads what has arrived, without waiting.
  void listen();

  [[nodiscard]] int fd() const { return channel_.fd(); }
  [[nodiscard]] const std::optional<worker::Found>& found() const { return found_; }
  [[nodiscard]] const std::optional<worker::Ready>& ready() const { return ready_; }
  [[nodiscard]] const std::optional<worker::GaveUp>& gave_up() const { return gave_up_; }
  [[nodiscard]] bool busy() const { return busy_; }
  [[nodiscard]] std::size_t assemblies() const { return assembling_.size(); }
  worker::Outcome take_outcome() { return std::move(outcome_); }

  [[nodiscard]] bool gone() const { return channel_.closed() || gave_up_.has_value(); }
  /// What it was doing when its deadline passed. Call it often: time in which nobody did is not held against it.
  [[nodiscard]] std::optional<worker::Activity> overdue();
  [[nodiscard]] bool was_stopped() const { return process_.was_stopped(); }

  void kill() { process_.signal(SIGKILL); }
  /// Lets it exit by itself, so that a profiler attached to it can finish.
  void dismiss();
  /// Kills it and waits until it, and so its kernel, is gone. Throws MachineError when it cannot be reaped.
  ExitStatus reap();

 private:
  WorkerProcess(Command command, std::pair<Fd, Fd> sockets, const Fd& heartbeat_file, AssemblyQueue& assembly_queue);

  AssemblyQueue& assembly_queue_;
  worker::Heartbeat heartbeat_;
  Channel channel_;
  Process process_;
  std::optional<worker::Found> found_;
  std::optional<worker::Ready> ready_;
  std::optional<worker::GaveUp> gave_up_;
  worker::Outcome outcome_;
  std::set<std::size_t> problems_;
  bool busy_ = false;
  std::set<worker::Assemble> assembling_;
  Clock::time_point last_assembly_;
  Clock::time_point last_look_ = Clock::now();
};

}  // namespace ptxtune::supervisor
