#include "supervisor/worker_process.hpp"

#include <sys/socket.h>
#include <sys/time.h>

#include <algorithm>

#include "base/allocator.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "protocol/needs.hpp"

namespace ptxtune::supervisor {
namespace {

Seconds reaping_patience() { return Seconds(std::clamp(worker::setup_timeout_s(), 2.0, needs::kLongestReapingS)); }

Command with_descriptors(Command command, const Fd& socket, const Fd& heartbeat_file) {
  // Standard output is for results, so what a kernel prints goes with the logs.
  command.descriptors.insert({{STDOUT_FILENO, STDERR_FILENO},
                              {worker::kChannelFd, socket.get()},
                              {worker::kHeartbeatFd, heartbeat_file.get()}});
  return command;
}

}  // namespace

WorkerProcess::WorkerProcess(std::uint32_t ordinal, const fs::path& cubin_folder, int reference_fd,
                             AssemblyQueue& assembly_queue)
    : WorkerProcess({.argv = {executable_path(), "--worker", std::to_string(ordinal), cubin_folder},
                     .environment = with_huge_pages({}),
                     .descriptors = {{worker::kReferenceFd, reference_fd}}},
                    socket_pair(), memory_file("heartbeat"), assembly_queue) {}

WorkerProcess::WorkerProcess(Command command, std::pair<Fd, Fd> sockets, const Fd& heartbeat_file,
                             AssemblyQueue& assembly_queue)
    : assembly_queue_(assembly_queue),
      heartbeat_(heartbeat_file.get()),
      channel_(std::move(sockets.first)),
      process_(with_descriptors(std::move(command), sockets.second, heartbeat_file)) {
  heartbeat_.begin(worker::Activity::kStarting, std::max(worker::setup_timeout_s(), 10.0));
  // A worker that stops reading must not block the supervisor: the send fails, and the deadline does the rest.
  const timeval patience{.tv_sec = static_cast<time_t>(reaping_patience().count())};
  ::setsockopt(fd(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

WorkerProcess::~WorkerProcess() {
  for (const worker::Assemble& order : assembling_) assembly_queue_.finish(order);
  try {
    reap();
  } catch (const Error& error) {
    log::write(log::Level::kWarning, error.what());
  }
}

void WorkerProcess::set_up(std::size_t problem, const std::string& encoded_setup) {
  if (problems_.insert(problem).second) channel_.send(encoded_setup);
}

void WorkerProcess::forget_problems() {
  if (!std::exchange(problems_, {}).empty()) begin(worker::Forget{});
}

void WorkerProcess::begin(const worker::Request& request) {
  const auto* warm_up = std::get_if<worker::WarmUp>(&request);
  heartbeat_.begin(worker::Activity::kLoading, worker::setup_timeout_s() + (warm_up != nullptr ? warm_up->seconds : 0));
  busy_ = true;
  last_look_ = Clock::now();
  channel_.send(worker::encode(request));
}

void WorkerProcess::assemble(const worker::Assemble& order) {
  if (assembling_.empty()) last_assembly_ = Clock::now();
  assembling_.insert(order);
  channel_.send(worker::encode(worker::Request(order)));
}

void WorkerProcess::listen() {
  try {
    while (const auto message = channel_.try_receive()) {
      worker::Reply reply = worker::decode_reply(*message);
      if (auto* outcome = std::get_if<worker::Outcome>(&reply)) {
        outcome_ = std::move(*outcome);
        busy_ = false;
      } else if (const auto* assembled = std::get_if<worker::Assembled>(&reply)) {
        assembling_.erase(assembled->order);
        assembly_queue_.finish(assembled->order);
        last_assembly_ = Clock::now();
      } else if (auto* found = std::get_if<worker::Found>(&reply)) {
        found_ = std::move(*found);
      } else if (auto* ready = std::get_if<worker::Ready>(&reply)) {
        ready_ = std::move(*ready);
      } else {
        gave_up_ = std::get<worker::GaveUp>(std::move(reply));
      }
    }
  } catch (const Error& error) {
    gave_up_ = worker::GaveUp{ExitCode::kMachine, error.what()};
  }
}

std::optional<worker::Activity> WorkerProcess::overdue() {
  constexpr std::chrono::milliseconds kLongestUsualGap{250};
  const bool stuck = !assembling_.empty() && seconds_since(last_assembly_) > worker::setup_timeout_s();
  const auto late = busy_ || !ready_ ? heartbeat_.overdue()
                    : stuck          ? std::optional(worker::Activity::kLoading)
                                     : std::nullopt;
  const Clock::time_point now = Clock::now();
  const Clock::duration gap = now - std::exchange(last_look_, now);
  if (gap < kLongestUsualGap) return late;
  // This process stood still, as in a suspended job or a paused machine. Most likely the worker did too.
  heartbeat_.postpone(gap);
  last_assembly_ += gap;
  return std::nullopt;
}

void WorkerProcess::dismiss() {
  ::shutdown(fd(), SHUT_WR);
  if (ready_ && !busy_) process_.wait_for(reaping_patience());
}

ExitStatus WorkerProcess::reap() {
  // One that has closed its channel is about to show how it died, which a kill would hide.
  if (channel_.closed()) process_.wait_for(Seconds(1));
  kill();
  if (const auto status = process_.wait_for(reaping_patience())) return *status;
  process_.abandon();
  throw MachineError("worker process {} is still there {} s after SIGKILL; the GPU or its driver is stuck",
                     process_.pid(), reaping_patience().count());
}

}  // namespace ptxtune::supervisor
